"""Telling whether a loop is getting anywhere."""

import re
from collections.abc import Sequence

from council.core.findings import Measurement
from council.core.result import Result

_VARYING = re.compile(r"\d+\.\d+|\d+ ?m?s\b|0x[0-9a-f]+|\d\d:\d\d:\d\d|\S*/te?mp/\S+|\d{5,}")


def failure_signature(checks: Sequence[Measurement], crash: str | None) -> tuple[str, ...]:
    """Equal for the same failure, whatever its timings and temporary names. Empty for none."""
    failures = [f"{c.command} {c.exit_code} {c.output}" for c in checks if not c.passed]
    return tuple(_VARYING.sub("", text) for text in [*failures, *filter(None, [crash])])


def merit(result: Result) -> tuple[int, int, int]:
    """Orders the versions of a plan that was never approved."""
    severities = [finding.severity for finding in result.findings if not finding.dismissed]
    return result.tally.approve, -severities.count("blocker"), -severities.count("major")
