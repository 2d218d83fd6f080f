"""The record of a council: `result.json`, and what the library returns."""

from collections.abc import Sequence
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
    read: list[str] = []
    """The paths that the seat asked for."""
    rethink: bool = False
    """Of a plan: the seat says that the approach is wrong."""
    vote_note: str | None = None
    """Why the vote that counts is not simply what the seat last wrote."""

    @property
    def grounds(self) -> str:
        """For its final vote. The summary is from round 1, and would argue the other way."""
        if self.vote == self.blind_vote:
            return self.summary or ""
        over = f" over {', '.join(self.because)}" if self.because else ""
        return f"It changed its vote in round 2{over}."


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
    series: str | None = None
    base: str | None = None
    head: str | None = None
    tree: str | None = None


class OptionVotes(Record):
    option: str
    seats: list[str]


class Earlier(Record):
    """What became of a finding of the review that this one continues."""

    id: str
    title: str
    state: Literal["fixed", "open", "unanswered"]


class Answer(Record):
    """A seat's answer to an open question."""

    seat: str
    answer: str
    rank: int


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
    continues: str | None = None
    """The last review of the same branch, pull request or file."""
    earlier: list[Earlier] = []
    """Those that are `open` are in `findings` too, under the same id."""
    unanswered: list[Finding] = []
    """The `unanswered` ones in full, for the next review to ask about again."""
    last_finding: int = 0
    """The highest finding number used so far in the series."""
    fingerprint: str | None = None
    """The same when the artifact, its tree, the settings and the dismissals are."""
    answers: list[Answer] = []
    """Of an open question, best first."""
    recommendation: str | None = None
    """The chair's answer to an open question."""

    @property
    def heading(self) -> str:
        """The word that people see. An open question is answered, not approved."""
        return "ANSWER" if self.answers and self.verdict != "BLOCKED" else self.verdict

    @property
    def open_findings(self) -> list[Finding]:
        """What is still to be fixed, as far as anyone has said."""
        return [finding for finding in (*self.findings, *self.unanswered) if not finding.dismissed]

    @property
    def dismissed_grounds(self) -> list[Finding]:
        return dismissed_grounds(self.seats, self.findings)

    @property
    def resumable(self) -> bool:
        """Whether asking again those who gave no answer could change anything."""
        return self.verdict == "BLOCKED" or self.awaits_seats or self.over_budget

    @property
    def exit_code(self) -> int:
        """What the command exits with. An advisory APPROVE is not one to gate on."""
        advisory_approval = self.advisory and self.verdict == "APPROVE"
        return EXIT_CODES["ITERATE" if advisory_approval else self.verdict]


def dismissed_grounds(seats: Sequence[SeatResult], findings: Sequence[Finding]) -> list[Finding]:
    """The dismissed findings that seats object over, when they hold nothing else above minor."""
    objectors = {seat.name for seat in seats if seat.vote == "object"}
    held = [finding for finding in findings if objectors & set(finding.held_by)]
    if any(finding.severity != "minor" and not finding.dismissed for finding in held):
        return []
    return [finding for finding in held if finding.dismissed]
