"""The two loops."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Exit, Option

from council.cli.flags import CouncilFlags, Detach, DryRun, OutputFlags
from council.errors import CouncilError

if TYPE_CHECKING:
    from council.flows.convene import Wishes
    from council.flows.loops.charter import Order
    from council.store.runs import Run


@dataclass(frozen=True)
class LoopFlags:
    words: Annotated[
        list[str] | None, Argument(metavar="TASK", help="The task, or - for standard input.")
    ] = None
    council: Annotated[bool, Option("--council", help="Have the five perspectives review.")] = False
    auto_council: Annotated[
        bool, Option("--auto-council", help="The same, if `council trigger` says so.")
    ] = False
    planner: Annotated[
        str | None, Option(metavar="AGENT", help="Who writes the plan or the stories.")
    ] = None
    max_iterations: Annotated[int | None, Option(metavar="N", help="Default: 5.")] = None

    @property
    def task(self) -> str:
        from council.artifacts.sources import words_or_stdin

        return words_or_stdin(" ".join(self.words or ()))


def ralplan(
    loop: LoopFlags,
    flags: CouncilFlags,
    output: OutputFlags,
    deliberate: Annotated[
        bool, Option("--deliberate", help="Add a pre-mortem and a test plan.")
    ] = False,
    interactive: Annotated[
        bool, Option("--interactive", help="Then approve it yourself, or ask for changes.")
    ] = False,
    dry_run: DryRun = False,
    detach: Detach = False,
) -> None:
    """Plan until the reviewers approve. Changes no source file."""
    from council.cli.running import see_through
    from council.flows.loops.charter import Order
    from council.flows.supervise import Limits

    if interactive and detach:
        raise CouncilError("--interactive needs this terminal, so it cannot go with --detach")
    order = Order("ralplan", loop.task, loop.council, loop.auto_council, deliberate=deliberate)
    wishes = flags.wishes(planner=loop.planner, max_iterations=loop.max_iterations)
    run = _open(order, wishes, output, dry_run)
    if interactive:
        _confer(run, output)
    see_through(run, output, detach, Limits())


def ralph(
    loop: LoopFlags,
    flags: CouncilFlags,
    output: OutputFlags,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A plan to carry out.")] = None,
    executor: Annotated[
        str | None, Option(metavar="AGENT", help="An agent CLI or a command.")
    ] = None,
    worktree: Annotated[bool, Option("--worktree", help="Work in a separate folder.")] = False,
    dry_run: DryRun = False,
    detach: Detach = False,
) -> None:
    """Implement until the reviewers approve.

    Works on a new branch, runs the checks itself, and never pushes.
    """
    from council.cli.running import see_through
    from council.flows.loops.charter import Order
    from council.flows.supervise import Limits

    order = Order("ralph", loop.task, loop.council, loop.auto_council, plan=plan, worktree=worktree)
    wishes = flags.wishes(
        planner=loop.planner, executor=executor, max_iterations=loop.max_iterations
    )
    see_through(_open(order, wishes, output, dry_run), output, detach, Limits())


def _open(order: "Order", wishes: "Wishes", output: OutputFlags, dry_run: bool) -> "Run":
    from council.cli.output import print_preview
    from council.flows.loops.charter import draw_up_charter, file_charter
    from council.flows.loops.start import preview_loop

    charter = draw_up_charter(order, wishes)
    if dry_run:
        print_preview(preview_loop(charter), output)
        raise Exit
    return file_charter(charter)


def _confer(run: "Run", output: OutputFlags) -> NoReturn:
    import anyio

    from council.cli.output import conclude, progress
    from council.flows.loops.ralplan import ask_for_changes, give_approval
    from council.flows.loops.start import conduct_loop
    from council.flows.supervise import Limits

    while True:
        with progress() as listener:
            outcome = anyio.run(conduct_loop, run, listener, Limits())
        if outcome.status != "approved" or not outcome.plan:
            conclude(outcome, output)
        print(f"\n{Path(outcome.plan).read_text(encoding='utf-8')}", file=sys.stderr)
        answer = _answer("Type `approve`, or the changes that you want. Enter leaves it pending")
        if answer.lower() in ("a", "approve", "approved", "y", "yes", "ok"):
            conclude(give_approval(run, outcome), output)
        if answer.lower() in ("", "n", "no", "q", "quit"):
            conclude(outcome, output)
        ask_for_changes(run, outcome, answer)


def _answer(question: str) -> str:
    print(f"{question}: ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()
