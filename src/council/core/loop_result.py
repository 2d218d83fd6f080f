"""The record of a loop: its `result.json`, and what `--json` prints."""

from pathlib import Path
from typing import Literal

from council.core.findings import Finding, Measurement
from council.core.record import Record
from council.core.result import Verdict
from council.core.usage import Usage

LoopKind = Literal["ralplan", "ralph", "fix"]
LoopStatus = Literal["approved", "exhausted", "stalled", "blocked", "cancelled"]


class Story(Record):
    title: str
    acceptance: list[str]
    unchecked: list[str] = []
    """The criteria that no check is expected to test."""
    done: bool = False
    """The executor has worked on it. Whether it is met is for the reviewers to say."""


class Iteration(Record):
    number: int
    outcome: str
    verdict: Verdict | None = None
    council: str | None = None
    """The folder of its review, relative to the loop's."""
    opened: list[str] = []
    closed: list[str] = []
    """The titles of findings that first appeared in this iteration, and of those that went."""
    plan_bytes: int | None = None
    commit: str | None = None


class LoopResult(Record):
    schema_version: Literal[1] = 1
    kind: LoopKind
    run_id: str
    dir: str
    task: str
    status: LoopStatus
    reason: str
    iterations: int
    plan: str | None = None
    approval: Literal["pending", "given"] | None = None
    """The person's own approval of a plan that the reviewers approved."""
    branch: str | None = None
    worktree: str | None = None
    merge: str | None = None
    """The command that merges approved work, if it is on a branch of its own."""
    stories: list[Story] = []
    checks: list[Measurement] = []
    failed_before: list[str] = []
    """The checks that failed before any work was done."""
    open_findings: list[Finding] = []
    history: list[Iteration] = []
    warnings: list[str] = []
    usage: Usage = Usage()

    @property
    def last_council(self) -> str | None:
        """The folder of its latest review, if it has had one."""
        return next((each.council for each in reversed(self.history) if each.council), None)

    @property
    def resumable(self) -> bool:
        return self.status in ("blocked", "cancelled")

    @property
    def exit_code(self) -> int:
        return {"approved": 0, "blocked": 12}.get(self.status, 10)

    def moved_to(self, folder: Path) -> "LoopResult":
        plan = self.plan and str(folder / Path(self.plan).name)
        return self.copy_with(dir=str(folder), plan=plan)
