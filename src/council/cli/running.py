"""Running a review or a loop, in this terminal or in the background."""

from typing import NoReturn

import anyio
from typer import Exit

from council.cli.flags import Format, OutputFlags
from council.cli.output import conclude, print_json, print_preview, progress, say
from council.core.events import Listener
from council.core.loop_result import LoopResult
from council.core.result import Result
from council.reports.progress import PlainProgress
from council.reviews.engine import run_review
from council.reviews.preview import preview
from council.reviews.prompts import Prompts
from council.reviews.start import create_run
from council.runs import control
from council.runs.folder import Run
from council.runs.watch import RunProgress, progress_of, wait
from council.system.nesting import refuse_if_nested

STILL_RUNNING = 13
_UNTIL_OWN_TURN = 24 * 3600


def run_planned(prompts: Prompts, output: OutputFlags, dry_run: bool, detach: bool) -> Result:
    """Returns only if the review ran in this process."""
    if dry_run:
        print_preview(preview(prompts), output)
        raise Exit
    run = create_run(prompts, PlainProgress())
    detach_if_needed(run, output, detach)
    with progress() as listener:
        return anyio.run(run_review, run, listener)


def run_to_end(run: Run, output: OutputFlags, detach: bool, limits: control.Limits) -> NoReturn:
    detach_if_needed(run, output, detach, limits)
    with progress() as listener:
        outcome = anyio.run(_resume, run, listener, limits)
    conclude(outcome, output)


async def _resume(run: Run, listener: Listener, limits: control.Limits) -> Result | LoopResult:
    refuse_if_nested()
    run.refuse_if_tracked()
    if not run.is_loop:
        return await run_review(run, listener, limits)
    from council.loops.run import run_loop

    return await run_loop(run, listener, limits)


def detach_if_needed(
    run: Run, output: OutputFlags, detach: bool, limits: control.Limits | None = None
) -> None:
    """A caller that holds a seat must get its shell back, so its council is detached too."""
    if detach:
        control.detach(run, limits)
        _print_progress(progress_of(run), output)
        raise Exit
    if control.seats_caller(run):
        control.detach(run, limits)
        report_progress(wait(run, _UNTIL_OWN_TURN), output)


def report_progress(state: RunProgress | Result | LoopResult, output: OutputFlags) -> NoReturn:
    if not isinstance(state, RunProgress):
        conclude(state, output)
    _print_progress(state, output)
    raise Exit(STILL_RUNNING)


def _print_progress(state: RunProgress, output: OutputFlags) -> None:
    if output.chosen == Format.json:
        return print_json(state)
    for line in state.progress:
        say(line)
    return say(state.next)
