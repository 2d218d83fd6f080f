"""Everything that a reader must know before relying on a verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence

from council.core.artifact import LeftOut
from council.core.result import Result, SeatResult
from council.core.text import count

_MOST_NAMED = 5
_MOST_REASONS = 8


def caveats(result: Result) -> list[str]:
    problems = [problem for problem in result.problems if problem != result.reason]
    left_out = not_reviewed(result.artifact.left_out)
    return [*problems, *_absences(result.seats), *left_out, *result.warnings]


def not_reviewed(files: Sequence[LeftOut]) -> Iterator[str]:
    """A few lines, even for thousands of files. The JSON names every one."""
    by_reason: dict[str, list[str]] = {}
    for file in files:
        by_reason.setdefault(file.reason, []).append(file.path)
    groups = sorted(by_reason.items(), key=lambda group: -len(group[1]))
    for reason, paths in groups[:_MOST_REASONS]:
        yield f"not reviewed: {_briefly(paths)} ({reason})"
    if rest := [path for _, paths in groups[_MOST_REASONS:] for path in paths]:
        yield f"not reviewed: {_briefly(rest)} (for reasons that the JSON gives)"


def _briefly(paths: Sequence[str]) -> str:
    if len(paths) <= _MOST_NAMED:
        return ", ".join(paths)
    tops = Counter("".join(path.partition("/")[:2]) for path in paths).most_common(_MOST_NAMED)
    named = [f"{number:,} in {top}" if top.endswith("/") else top for top, number in tops]
    if others := len(paths) - sum(number for _, number in tops):
        named.append(f"and {others:,} more")
    return f"{count(len(paths), 'file')}: {', '.join(named)}"


def _absences(seats: Sequence[SeatResult]) -> Iterator[str]:
    for seat in seats:
        yield from (f"{seat.name} was reseated: {old.agent}: {old.reason}" for old in seat.replaced)
        if seat.missing:
            yield f"{seat.name} is missing: {seat.missing}"
        elif seat.missed_round_2:
            yield f"{seat.name} missed round 2, so its blind vote stands: {seat.missed_round_2}"
