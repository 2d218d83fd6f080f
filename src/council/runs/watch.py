"""Looking in on runs from outside."""

import time
from pathlib import Path

from council.agents.file_exchange import Turn, pending_turn
from council.core.loop_result import LoopResult
from council.core.record import Record
from council.core.result import Result
from council.errors import CancelledError, CouncilError
from council.runs.control import LOG_FILE
from council.runs.folder import Run, RunState, list_runs, open_run
from council.runs.manifest import read_manifest

_POLL_SECONDS = 0.1
_LOG_LINES = 8


class RunProgress(Record):
    """A run that has not ended."""

    run_id: str
    dir: str
    state: RunState
    progress: list[str]
    turn: Turn | None
    """What the calling agent must answer, when it holds a seat."""
    next: str


class RunSummary(Record):
    run_id: str
    dir: str
    kind: str = "review"
    title: str = ""
    state: str
    verdict: str | None = None
    """A council's verdict, or a loop's status."""
    heading: str | None = None
    """What people are shown in its place: the same, but ANSWER for an open question."""
    calls: int | None = None
    cost_usd: float | None = None
    """None until the run has ended, or if the price of a call is not known."""


def progress_of(run: Run) -> RunProgress:
    turn, again = pending_turn(run.id), f"council wait {run.id}"
    step = f"{run.id} is in the background. For its result: {again}"
    return RunProgress(
        run_id=run.id,
        dir=str(run.dir),
        state=run.state,
        progress=_log_tail(run),
        turn=turn,
        next=f"{turn.instruction} (then run: {again})" if turn else step,
    )


def wait(run: Run, seconds: float) -> RunProgress | Result | LoopResult:
    """Until the run ends, it is the caller's turn, or the time is up."""
    deadline = time.monotonic() + seconds
    while run.state == "running":
        if pending_turn(run.id) or time.monotonic() >= deadline:
            return progress_of(run)
        time.sleep(_POLL_SECONDS)
    return outcome_of(run)


def outcome_of(run: Run) -> Result | LoopResult:
    if run.state == "running":
        raise CouncilError(f"{run.id} is still running. For its result: council wait {run.id}")
    if outcome := run.outcome:
        return outcome
    if run.header is None:
        raise CouncilError(f"{run.id} has no result yet. See: council status --dir {run.dir}")
    if run.cancel_requested:
        raise CancelledError(f"{run.id} was cancelled. To go on: council resume {run.id}")
    why = "".join(f" ({line})" for line in _log_tail(run)[-1:])
    raise CouncilError(f"{run.id} stopped before its end{why}. To go on: council resume {run.id}")


def run_summaries(root: Path) -> list[RunSummary]:
    """The latest first."""
    return [_summary(run) for run in reversed(list_runs(root))]


def _summary(found: Run) -> RunSummary:
    summary = RunSummary(run_id=found.id, dir=str(found.dir), state="damaged")
    try:
        run = open_run(found.dir)
        header, outcome = run.header, run.outcome
        return summary.copy_with(
            kind=header.kind if header else "review",
            title=header.title if header else read_manifest(run).artifact,
            state=run.state,
            verdict=outcome.verdict if isinstance(outcome, Result) else outcome and outcome.status,
            heading=outcome.heading if isinstance(outcome, Result) else outcome and outcome.status,
            calls=outcome and outcome.usage.calls,
            cost_usd=outcome and outcome.usage.cost_usd,
        )
    except CouncilError as error:
        return summary.copy_with(title=str(error))


def _log_tail(run: Run) -> list[str]:
    log = run.dir / LOG_FILE
    return (
        log.read_text("utf-8", errors="replace").splitlines()[-_LOG_LINES:] if log.exists() else []
    )
