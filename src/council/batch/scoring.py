"""How seats, a council and smaller panels did on changes whose defects are known."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

from council.batch.history import Fix
from council.core.findings import Claim
from council.core.quorum import default_threshold
from council.core.record import Record
from council.core.result import Result
from council.core.usage import total

_Z = 1.96
_NEAR_LINES = 3
_LARGEST_PANEL_TRIED = 5


class Rate(Record):
    count: int
    of: int
    low: float
    high: float
    """The 95% Wilson interval."""

    def __str__(self) -> str:
        return f"{self.count}/{self.of} ({self.low:.0%}-{self.high:.0%})"


class Score(Record):
    name: str
    seats: list[str]
    defects_found: Rate
    false_approvals: Rate
    false_objections: Rate
    unanswered: int
    calls: int
    cost_usd: float | None


class Evaluation(Record):
    schema_version: int = 1
    commits: list[str]
    """The fixes."""
    regressions: list[str] = []
    """The commits that some of them blame. The other fixes were reversed."""
    seats: list[Score]
    council: Score
    cheaper: Score | None
    """The cheapest panel whose blind votes did as well as the council on every measure."""
    errors: list[str]


@dataclass(frozen=True)
class Trial:
    result: Result
    defect: Collection[tuple[str, int]]
    """Empty for a clean change."""

    def is_found_by(self, seats: Collection[str], last_round: int) -> bool:
        return any(
            _points_at(claim, path, line)
            for finding in self.result.findings
            for claim in finding.members
            if claim.seat in seats and claim.round <= last_round and claim.severity != "minor"
            for path, line in self.defect
        )

    def approval_of(self, seats: Collection[str]) -> bool | None:
        votes = [seat.blind_vote for seat in self.result.seats if seat.name in seats]
        return votes.count("approve") >= default_threshold(len(seats)) if any(votes) else None

    @property
    def verdict_approves(self) -> bool | None:
        return None if self.result.verdict == "BLOCKED" else self.result.verdict == "APPROVE"


def _points_at(claim: Claim, path: str, line: int) -> bool:
    """A defect may be reported at the change, with the code that it breaks cited."""
    is_near = claim.path == path and claim.line and abs(claim.line - line) <= _NEAR_LINES
    return bool(is_near) or any(excerpt.holds(path, line) for excerpt in claim.see)


def rate(outcomes: Sequence[bool]) -> Rate:
    hits, of = sum(outcomes), len(outcomes)
    centre = (hits + _Z**2 / 2) / (of + _Z**2)
    spread = _Z * math.sqrt(hits * (of - hits) / max(of, 1) + _Z**2 / 4) / (of + _Z**2)
    return Rate(
        count=hits, of=of, low=round(abs(centre - spread), 3), high=round(centre + spread, 3)
    )


def evaluate(trials: Sequence[Trial], fixes: Sequence[Fix], errors: Sequence[str]) -> Evaluation:
    names = list(dict.fromkeys(seat.name for trial in trials for seat in trial.result.seats))
    council = _score("council", names, trials, whole=True)
    sizes = range(1, min(len(names), _LARGEST_PANEL_TRIED + 1))
    panels = (
        _score(" + ".join(seats), seats, trials)
        for size in sizes
        for seats in combinations(names, size)
    )
    equals = [panel for panel in panels if _does_as_well(panel, council)]
    return Evaluation(
        commits=[fix.commit for fix in fixes],
        regressions=[fix.blamed for fix in fixes if fix.blamed],
        seats=[_score(name, [name], trials) for name in names],
        council=council,
        cheaper=min(
            equals,
            key=lambda panel: (panel.cost_usd is None, panel.cost_usd or 0, panel.calls),
            default=None,
        ),
        errors=list(errors),
    )


def _score(name: str, seats: Sequence[str], trials: Sequence[Trial], whole: bool = False) -> Score:
    """Less than the whole council is judged by round 1 alone, where its seats heard no others."""
    approvals = [trial.verdict_approves if whole else trial.approval_of(seats) for trial in trials]
    answered = [
        (t, approved) for t, approved in zip(trials, approvals, strict=True) if approved is not None
    ]
    calls = (call for trial in trials for call in trial.result.calls)
    usage = total(
        call.usage for call in calls if whole or (call.seat in seats and call.stage == "review")
    )
    return Score(
        name=name,
        seats=list(seats),
        defects_found=rate(
            [t.is_found_by(seats, 2 if whole else 1) for t, _ in answered if t.defect]
        ),
        false_approvals=rate([approved for t, approved in answered if t.defect]),
        false_objections=rate([not approved for t, approved in answered if not t.defect]),
        unanswered=len(trials) - len(answered),
        calls=usage.calls,
        cost_usd=usage.cost_usd,
    )


def _does_as_well(panel: Score, council: Score) -> bool:
    return (
        council.defects_found.of > 0
        and panel.unanswered <= council.unanswered
        and panel.defects_found.count >= council.defects_found.count
        and panel.false_approvals.count <= council.false_approvals.count
        and panel.false_objections.count <= council.false_objections.count
    )
