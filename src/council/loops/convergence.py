"""The rules that make a loop settle: what is still open, what is the same, what has grown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from council.core.findings import Finding, Measurement
from council.core.result import Result
from council.findings.similarity import SAME_DEFECT, Similarity

_VARYING = re.compile(r"\d+\.\d+|\d+ ?m?s\b|0x[0-9a-f]+|\d\d:\d\d:\d\d|\S*/te?mp/\S+|\d{5,}")
_PLAN_SLACK_BYTES = 8000


@dataclass(frozen=True)
class Movement:
    open: list[Finding]
    opened: list[Finding]
    closed: list[Finding]


def movement(earlier: Sequence[Finding], result: Result) -> Movement:
    """An earlier finding is closed when nobody raises it again or calls it unresolved."""
    now = [finding for finding in result.findings if not finding.dismissed]
    denied = {said.finding for seat in result.seats for said in seat.earlier if not said.resolved}
    # Lines have moved since, and a seat that repeats itself is not two seats that differ.
    before = [f.members[0].copy_with(seat="earlier", line=None) for f in earlier]
    similarity = Similarity([*before, *(finding.members[0] for finding in now)])
    repeats = {
        (old, new)
        for old in range(len(earlier))
        for new in range(len(now))
        if earlier[old].title == now[new].title
        or similarity.between(old, len(earlier) + new) >= SAME_DEFECT
    }
    gone = [(at, f) for at, f in enumerate(earlier) if not any(old == at for old, _ in repeats)]
    carried = [f.copy_with(id=f"E{at + 1}") for at, f in gone if f"E{at + 1}" in denied]
    return Movement(
        open=[*now, *carried],
        opened=[f for at, f in enumerate(now) if not any(new == at for _, new in repeats)],
        closed=[f for at, f in gone if f"E{at + 1}" not in denied],
    )


def failure_signature(checks: Sequence[Measurement], crash: str | None) -> tuple[str, ...]:
    """Equal for the same failure, whatever its timings and temporary names. Empty for none."""
    failures = [f"{c.command} {c.exit_code} {c.output}" for c in checks if not c.passed]
    return tuple(_VARYING.sub("", text) for text in [*failures, *filter(None, [crash])])


def plan_limit(first_bytes: int) -> int:
    return max(2 * first_bytes, first_bytes + _PLAN_SLACK_BYTES)


def merit(result: Result) -> tuple[int, int, int]:
    """Orders the versions of a plan that was never approved."""
    severities = [finding.severity for finding in result.findings if not finding.dismissed]
    return result.tally.approve, -severities.count("blocker"), -severities.count("major")
