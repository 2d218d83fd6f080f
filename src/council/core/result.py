"""The record of a council: `result.json`, and what the library returns."""

from datetime import datetime
from typing import Literal

from council.core.artifact import ArtifactKind, LeftOut
from council.core.findings import Finding, Measurement
from council.core.record import Record
from council.core.replies import Resolution, Stage, Vote
from council.core.usage import Usage

Verdict = Literal["APPROVE", "ITERATE", "REJECT", "BLOCKED"]
Isolation = Literal["enforced", "requested"]
"""Whether a seat was unable to write or to read other replies, or was only told not to."""

EXIT_CODES: dict[Verdict, int] = {"APPROVE": 0, "ITERATE": 10, "REJECT": 11, "BLOCKED": 12}


class Tally(Record):
    approve: int
    object: int
    missing: int
    threshold: int


class Replaced(Record):
    """An agent that failed in a seat before another took it."""

    agent: str
    reason: str


class SeatResult(Record):
    name: str
    agent: str
    family: str
    model: str | None = None
    blind_vote: Vote | None = None
    vote: Vote | None = None
    missing: str | None = None
    """Why the seat has no vote."""
    missed_round_2: str | None = None
    because: list[str] = []
    """The findings that the seat named for its round 2 vote."""
    choice: str | None = None
    summary: str | None = None
    questions: list[str] = []
    earlier: list[Resolution] = []
    lens: str | None = None
    isolation: Isolation | None = None
    replaced: list[Replaced] = []


class Decision(Record):
    question: str
    recommendation: str
    owner: str
    findings: list[str] = []


class Call(Record):
    """One request to an agent, answered or not."""

    stage: Stage
    seat: str
    agent: str
    started_at: datetime
    seconds: float
    usage: Usage
    error: str | None = None


class Subject(Record):
    """Which artifact was reviewed. Its frozen copy is in the run's folder."""

    kind: ArtifactKind
    name: str
    sha256: str
    parts: int = 1
    left_out: list[LeftOut] = []


class OptionVotes(Record):
    option: str
    seats: list[str]


class ProseReview(Record):
    """In a council chaired by hand, a finished review that carries no vote."""

    seat: str
    round: int
    text: str


class Result(Record):
    schema_version: Literal[1] = 1
    run_id: str
    dir: str
    verdict: Verdict
    reason: str
    advisory: bool = False
    tally: Tally
    seats: list[SeatResult]
    findings: list[Finding] = []
    """In rank order."""
    decisions: list[Decision] = []
    problems: list[str] = []
    warnings: list[str] = []
    usage: Usage = Usage()
    artifact: Subject
    created_at: datetime
    rounds: int = 1
    awaits_seats: bool = False
    """Only missing seats stand between this council and APPROVE."""
    over_budget: bool = False
    """`--max-cost` stopped a call. `council resume` with a higher limit makes it."""
    choice: str | None = None
    """The leading option of a question."""
    options: list[OptionVotes] = []
    chair: str | None = None
    summary: str | None = None
    """The chair's words. They explain the verdict and have no part in it."""
    checks: list[Measurement] = []
    unverified: list[str] = []
    """Figures in models' text that neither the artifact nor a check backs."""
    calls: list[Call] = []
    prose: list[ProseReview] = []
    follows: str | None = None
    """The run that this one follows up."""

    @property
    def resumable(self) -> bool:
        """Whether asking again those who gave no answer could change anything."""
        return self.verdict == "BLOCKED" or self.awaits_seats or self.over_budget

    @property
    def exit_code(self) -> int:
        """What the command exits with. An advisory APPROVE is not one to gate on."""
        advisory_approval = self.advisory and self.verdict == "APPROVE"
        return EXIT_CODES["ITERATE" if advisory_approval else self.verdict]
