"""Findings, and the evidence for and against them."""

from typing import Literal

from council.core.artifact import Excerpt
from council.core.record import Record
from council.core.replies import Severity

Evidence = Literal["quoted", "not_found", "none"]
Status = Literal["agreed", "disputed", "open"]

MOST_EXCERPTS = 4
"""For one claim or finding."""


class Claim(Record):
    """What one seat said. Only the place is ever corrected, and only from the quote."""

    seat: str
    title: str
    family: str = "unknown"
    severity: Severity = "major"
    detail: str | None = None
    fix: str | None = None
    path: str | None = None
    line: int | None = None
    quote: str | None = None
    evidence: Evidence = "none"
    repro: str | None = None
    see: list[Excerpt] = []
    """The other code that it cites, as council read it from the tree."""
    round: int = 1
    part: int = 1


class Stance(Record):
    seat: str
    stance: Literal["agree", "dispute", "unsure"]
    reason: str
    severity: Severity | None = None
    """The weight that the seat would give it."""
    same_as: str | None = None
    """The id of a finding that the seat takes for the same defect."""


class Measurement(Record):
    """One run of a check or of a reproduction script."""

    command: str
    exit_code: int | None
    """None when it was stopped at a limit."""
    output: str
    seconds: float

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def ending(self) -> str:
        if self.exit_code is None:
            return "was stopped at its time limit"
        return "passed" if self.passed else f"failed with exit {self.exit_code}"


class Reproduction(Record):
    seat: str
    on_change: Measurement
    on_base: Measurement | None = None
    reproduced: bool
    explanation: str


class Finding(Record):
    """One defect, with every claim that was merged into it."""

    id: str
    severity: Severity
    title: str
    detail: str | None = None
    fix: str | None = None
    path: str | None = None
    line: int | None = None
    quote: str | None = None
    evidence: Evidence = "none"
    see: list[Excerpt] = []
    reproduced: bool = False
    dismissed: bool = False
    status: Status = "open"
    raised_by: list[str]
    members: list[Claim]
    """The first is the one whose words are shown."""
    merged: list[str] = []
    """The ids of the findings that were joined to this one in round 2."""
    stances: list[Stance] = []
    reproduction: Reproduction | None = None
    dismissal: str | None = None
    """The person's reason for dismissing it."""
    owner: str | None = None
    tradeoff: str | None = None

    @property
    def ids(self) -> list[str]:
        """Every id that names it: its own, then those of the findings that were joined to it."""
        return [self.id, *self.merged]

    @property
    def place(self) -> str:
        if self.path:
            return f"{self.path}:{self.line}" if self.line else self.path
        return f"line {self.line}" if self.line else ""

    @property
    def disputed_by(self) -> list[str]:
        """To call it a duplicate of what it was then joined to is not to dispute it."""
        agreeing = {stance.seat for stance in self.stances if stance.stance == "agree"}
        disputing = (
            stance.seat
            for stance in self.stances
            if stance.stance == "dispute" and not (self.merged and stance.same_as in self.ids)
        )
        return [seat for seat in dict.fromkeys(disputing) if seat not in agreeing]

    @property
    def held_by(self) -> list[str]:
        """The seats that raised it or came to agree, less those that conceded."""
        agreeing = [stance.seat for stance in self.stances if stance.stance == "agree"]
        supporters = dict.fromkeys([*self.raised_by, *agreeing])
        return [seat for seat in supporters if seat not in self.disputed_by]
