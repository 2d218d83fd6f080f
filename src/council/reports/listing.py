"""The artifact as numbered lines, with each finding at its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from council.artifacts.diff import Row, parse_diff
from council.core.findings import Finding

_SHOWN_WHOLE = 3000
_CONTEXT = 6


@dataclass
class SourceLine:
    kind: str
    number: int | None
    text: str
    findings: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class FileListing:
    path: str
    lines: list[SourceLine]


def listings(text: str, is_diff: bool, name: str, findings: Sequence[Finding]) -> list[FileListing]:
    """Of a long artifact, only the lines around the findings."""
    if is_diff:
        files = [(file.path, file.rows) for file in parse_diff(text)]
    else:
        numbered = enumerate(text.removesuffix("\n").split("\n"), 1)
        files = [(name, [Row("kept", line, number) for number, line in numbered])]
    is_long = sum(len(rows) for _, rows in files) > _SHOWN_WHOLE
    shown = []
    for path, rows in files:
        here = [f for f in findings if f.path == path or (f.path is None and not is_diff)]
        lines = _annotated(rows, here)
        if not is_long or here:
            shown.append(FileListing(path, list(_around_findings(lines)) if is_long else lines))
    return shown


def _annotated(rows: Sequence[Row], findings: Sequence[Finding]) -> list[SourceLine]:
    is_header = ("diff --git ", "index ", "--- ", "+++ ")
    rows = [row for row in rows if not (row.kind == "other" and row.raw.startswith(is_header))]
    lines = [
        SourceLine(row.kind, row.line if row.kind in ("added", "kept") else None, row.raw)
        for row in rows
    ]
    # A removed row has the number of the row after it, which comes later and so takes its place.
    by_number = {row.line: line for row, line in zip(rows, lines, strict=True) if row.line}
    for finding in findings:
        if finding.line in by_number:
            by_number[finding.line].findings.append(finding)
    return lines


def _around_findings(lines: Sequence[SourceLine]) -> Iterator[SourceLine]:
    marked = (at for at, line in enumerate(lines) if line.findings)
    kept = {near for at in marked for near in range(at - _CONTEXT, at + _CONTEXT + 1)}
    for at, line in enumerate(lines):
        if at in kept:
            yield line
        elif at == 0 or at - 1 in kept:
            yield SourceLine("hunk", None, "⋯")
