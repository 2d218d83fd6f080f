"""Seeing a run through, in this terminal or in the background."""

from typing import NoReturn

import anyio
from typer import Exit

from council.cli.flags import Format, OutputFlags
from council.cli.output import conclude, print_json, print_preview, progress, say
from council.flows import supervise
from council.flows.agenda import Agenda
from council.flows.convene import convene
from council.flows.preview import preview
from council.flows.watch import Standing, standing_of, wait
from council.reports.progress import PlainProgress
from council.rules.loop import LoopResult
from council.rules.result import Result
from council.store.runs import Run

STILL_RUNNING = 13
_UNTIL_OWN_TURN = 24 * 3600


def hold_council(agenda: Agenda, output: OutputFlags, dry_run: bool, detach: bool) -> Result:
    """Returns only if the council was held here."""
    if dry_run:
        print_preview(preview(agenda), output)
        raise Exit
    run = convene(agenda, PlainProgress())
    hand_over(run, output, detach)
    with progress() as listener:
        return anyio.run(supervise.conduct, run, listener)


def see_through(run: Run, output: OutputFlags, detach: bool, limits: supervise.Limits) -> NoReturn:
    hand_over(run, output, detach, limits)
    with progress() as listener:
        outcome = anyio.run(supervise.resume, run, listener, limits)
    conclude(outcome, output)


def hand_over(
    run: Run, output: OutputFlags, detach: bool, limits: supervise.Limits | None = None
) -> None:
    """A caller that holds a seat must get its shell back, so its council is detached too."""
    if detach:
        supervise.detach(run, limits)
        _print_standing(standing_of(run), output)
        raise Exit
    if supervise.seats_caller(run):
        supervise.detach(run, limits)
        report_standing(wait(run, _UNTIL_OWN_TURN), output)


def report_standing(standing: Standing | Result | LoopResult, output: OutputFlags) -> NoReturn:
    if not isinstance(standing, Standing):
        conclude(standing, output)
    _print_standing(standing, output)
    raise Exit(STILL_RUNNING)


def _print_standing(standing: Standing, output: OutputFlags) -> None:
    if output.chosen == Format.json:
        return print_json(standing)
    for line in standing.progress:
        say(line)
    return say(standing.next)
