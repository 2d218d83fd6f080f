"""The commands that hold many councils."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from council.cli.flags import AsJson, CouncilFlags

if TYPE_CHECKING:
    from council.batch.jobs import Batch
    from council.batch.scoring import Evaluation

Estimate = Annotated[
    bool, Option("--dry-run", help="List the artifacts with their cost. Call nothing.")
]


@dataclass(frozen=True)
class ParallelismFlags:
    jobs: Annotated[int, Option(metavar="N", min=1, max=256, help="Councils at once.")] = 4
    calls_at_once: Annotated[
        int | None, Option("--concurrency", metavar="N", min=1, help="Calls at once to each agent.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None


def batch(
    flags: CouncilFlags,
    parallelism: ParallelismFlags,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE", help="The files to review.")
    ] = None,
    commits: Annotated[
        str | None, Option("--commits", "--range", metavar="A..B", help="Each commit of a range.")
    ] = None,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
    exit_zero: Annotated[
        bool, Option("--exit-zero", help="Exit 0 unless one failed or was BLOCKED.")
    ] = False,
    dry_run: Estimate = False,
) -> None:
    """Review many files or commits. Prints a line of JSON for each.

    A rerun skips what is done. --max-cost is for the whole batch. Exits with the worst verdict.
    """
    import anyio
    from pydantic_core import to_json

    from council.batch.jobs import BatchLine, Summary, plan_batch
    from council.batch.run import Parallelism, run_batch
    from council.cli.output import progress
    from council.reports.wording import spending

    planned, summary = plan_batch(files or (), commits, flags.invocation()), Summary()
    if dry_run:
        _estimate(planned)

    def emit(line: BatchLine) -> None:
        summary.add(line)
        print(to_json(line, ensure_ascii=True).decode(), flush=True)

    with progress() as listener:
        anyio.run(run_batch, planned, Parallelism(**vars(parallelism)), emit, listener)
    outcomes = ", ".join(f"{number} {name}" for name, number in summary.outcomes.most_common())
    print(f"{outcomes}; {summary.skipped} already done. {spending(summary.usage)}", file=sys.stderr)
    raise Exit(0 if exit_zero and summary.exit_code < 12 else summary.exit_code)


def evaluate(
    flags: CouncilFlags,
    parallelism: ParallelismFlags,
    cases: Annotated[
        int, Option(metavar="N", min=1, help="Bug fixes to try. Each takes two councils.")
    ] = 10,
    max_lines: Annotated[int, Option(metavar="N", min=1, help="Skip fixes that change more.")] = 40,
    as_json: AsJson = False,
    dry_run: Estimate = False,
) -> None:
    """Measure your seats on this repository's own past bugs."""
    import anyio

    from council.batch.evaluation import plan_evaluation, run_evaluation
    from council.batch.run import Parallelism
    from council.cli.output import print_json, progress

    plan = plan_evaluation(flags.invocation(), cases, max_lines)
    if dry_run:
        _estimate(plan.batch)
    with progress() as listener:
        evaluation = anyio.run(run_evaluation, plan, Parallelism(**vars(parallelism)), listener)
    if as_json:
        print_json(evaluation)
    else:
        _print_evaluation(evaluation)
    raise Exit(12 if evaluation.errors else 0)


def _estimate(planned: "Batch") -> None:
    from council.cli.output import say
    from council.errors import CouncilError
    from council.reviews.preview import preview

    for job in planned.jobs:
        try:
            item = planned.item(job)
            say(f"{job.name}: {preview(item.prompts(item.council(None))).estimate}")
        except CouncilError as error:
            say(f"{job.name}: {error}")
    raise Exit


def _print_evaluation(evaluation: "Evaluation") -> None:
    from council.cli.output import print_table, say
    from council.core.text import count, dollars

    rows = [
        (
            score.name,
            *map(str, (score.defects_found, score.false_approvals, score.false_objections)),
            count(score.calls, "call") if score.cost_usd is None else dollars(score.cost_usd),
        )
        for score in (*evaluation.seats, evaluation.council)
    ]
    print_table(("", "Defects found", "False approvals", "False objections", "Cost"), rows)
    bugs, real = len(evaluation.commits), len(evaluation.regressions)
    say(f"From {count(bugs, 'past bug')}: {real} as committed, {bugs - real} by reversing the fix.")
    say("In brackets: 95% intervals.")
    if cheaper := evaluation.cheaper:
        say(f"On these cases, one round of {cheaper.name} would have done as well.")
    else:
        say("No smaller panel did as well.")
    for error in evaluation.errors:
        say(f"! Not counted: {error}")
