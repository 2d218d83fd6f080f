"""The commands that work until the reviewers approve."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Exit, Option

from council.cli.flags import CouncilFlags, Detach, DryRun, OutputFlags, RunName, flag
from council.errors import CouncilError

if TYPE_CHECKING:
    from council.loops.spec import LoopSpec
    from council.runs.folder import Run


@dataclass(frozen=True)
class LoopFlags:
    words: Annotated[
        list[str] | None, Argument(metavar="TASK", help="The task, or - for standard input.")
    ] = None
    council: Annotated[bool, Option("--council", help="Have the five perspectives review.")] = False
    auto_council: Annotated[
        bool, Option("--auto-council", help="The same, if `council trigger` says so.")
    ] = False
    planner: Annotated[str | None, flag("planner")] = None
    max_iterations: Annotated[int | None, flag("max_iterations")] = None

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
    from council.cli.running import run_to_end
    from council.loops.start import LoopRequest, build_loop_spec
    from council.runs.control import Limits

    if interactive and detach:
        raise CouncilError("--interactive needs this terminal, so it cannot go with --detach")
    request = LoopRequest(
        "ralplan", loop.task, loop.council, loop.auto_council, deliberate=deliberate
    )
    invocation = flags.invocation(planner=loop.planner, max_iterations=loop.max_iterations)
    run = _open(build_loop_spec(request, invocation), output, dry_run)
    if interactive:
        _ask_for_approval(run, output)
    run_to_end(run, output, detach, Limits())


def ralph(
    loop: LoopFlags,
    flags: CouncilFlags,
    output: OutputFlags,
    plan: Annotated[Path | None, Option(metavar="FILE", help="A plan to carry out.")] = None,
    executor: Annotated[str | None, flag("executor")] = None,
    worktree: Annotated[bool, Option("--worktree", help="Work in a separate folder.")] = False,
    base: Annotated[
        str | None, Option(metavar="REV", help="Have all changes since REV reviewed.")
    ] = None,
    dry_run: DryRun = False,
    detach: Detach = False,
) -> None:
    """Implement until the reviewers approve.

    Works on a new branch, runs the checks itself, and never pushes.
    """
    from council.cli.running import run_to_end
    from council.loops.start import LoopRequest, build_loop_spec
    from council.runs.control import Limits

    request = LoopRequest(
        "ralph", loop.task, loop.council, loop.auto_council, plan=plan, worktree=worktree, base=base
    )
    invocation = flags.invocation(
        planner=loop.planner, executor=executor, max_iterations=loop.max_iterations
    )
    run_to_end(
        _open(build_loop_spec(request, invocation), output, dry_run), output, detach, Limits()
    )


def fix(
    flags: CouncilFlags,
    output: OutputFlags,
    run: RunName = None,
    findings: Annotated[
        list[str] | None,
        Option("--finding", metavar="ID", help="Repeatable. Default: all open ones above minor."),
    ] = None,
    executor: Annotated[str | None, flag("executor")] = None,
    max_iterations: Annotated[int | None, flag("max_iterations")] = None,
    dry_run: DryRun = False,
    detach: Detach = False,
) -> None:
    """Have a review's findings fixed, until the change is approved.

    Commits on the current branch, with the review's own council and checks. Never pushes.
    """
    from council.cli.running import run_to_end
    from council.loops.fix import build_fix_spec
    from council.runs.control import Limits

    invocation = flags.invocation(executor=executor, max_iterations=max_iterations)
    spec = build_fix_spec(run, findings or (), invocation)
    run_to_end(_open(spec, output, dry_run), output, detach, Limits())


def _open(spec: "LoopSpec", output: OutputFlags, dry_run: bool) -> "Run":
    from council.cli.output import print_preview
    from council.loops.run import preview_loop
    from council.loops.start import create_loop_run

    if dry_run:
        print_preview(preview_loop(spec), output)
        raise Exit
    return create_loop_run(spec)


def _ask_for_approval(run: "Run", output: OutputFlags) -> NoReturn:
    import anyio

    from council.cli.output import conclude, progress
    from council.loops.ralplan import ask_for_changes, give_approval
    from council.loops.run import run_loop
    from council.runs.control import Limits

    while True:
        with progress() as listener:
            outcome = anyio.run(run_loop, run, listener, Limits())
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
