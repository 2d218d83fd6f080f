"""Writing an artifact as seats read it, in as many parts as their budget needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from textwrap import shorten
from typing import NamedTuple

from council.artifacts.diff import FileDiff, Row, parse_diff, with_readable_names
from council.core.artifact import Artifact, Part
from council.core.text import one_line, size

_HEADING = re.compile(r"#{1,6} \S|(?:class|def|async def|function|func|fn|export) ")
_LARGEST_OUTLINE = 16_000
_LONGEST_LABEL = 80


class _Piece(NamedTuple):
    label: str
    text: str


def split(artifact: Artifact, budget: int) -> list[Part]:
    """Parts whose text and outline together take at most `budget` bytes. Nothing is dropped."""
    outline_room = min(budget // 6, _LARGEST_OUTLINE)
    room = budget - outline_room
    pieces: Iterator[_Piece]
    if artifact.kind == "diff":
        files = parse_diff(artifact.text)
        whole = "".join(_numbered(row) for file in files for row in file.rows)
        pieces = (piece for file in files for piece in _file_pieces(file, room))
    else:
        lines = artifact.text.removesuffix("\n").split("\n")
        # A question is council's own wording, in which no line is cited.
        form = "{1}\n" if artifact.kind == "question" else "{0:>4} {1}\n"
        rows = [form.format(number, line) for number, line in enumerate(lines, 1)]
        whole, pieces = "".join(rows), _sections(lines, rows, room)
    if size(whole) <= budget:
        return [Part(text=whole.removesuffix("\n"))]
    groups = list(_packed(pieces, room))
    outline = _outline(groups, outline_room)
    return [Part(text=_joined(group).removesuffix("\n"), outline=outline) for group in groups]


def _numbered(row: Row) -> str:
    if row.kind in ("added", "kept"):
        return f"{row.line:>4} {row.raw}\n"
    if row.kind == "removed":
        return f"{'':>4} {row.raw}\n"
    return f"{with_readable_names(row.raw)}\n"


def _file_pieces(file: FileDiff, room: int) -> Iterator[_Piece]:
    """The file whole; else its hunks; else its lines. Each later piece says whose it is."""
    label = _short_path(file.path) or "introduction"
    rows = [_numbered(row) for row in file.rows]
    if size(whole := "".join(rows)) <= room:
        yield _Piece(label, whole)
        return
    reminder = f"({label}, continued)\n"
    room -= size(reminder)
    starts = [at for at, row in enumerate(file.rows) if row.kind == "hunk"][1:]
    hunks = (rows[start:end] for start, end in pairwise([0, *starts, len(rows)]))
    pieces = (_Piece(label, text) for hunk in hunks for text in _runs(hunk, room))
    for number, group in enumerate(_packed(pieces, room)):
        yield _Piece(label, (reminder if number else "") + _joined(group))


def _short_path(path: str) -> str:
    """Without its first folders, if it is long."""
    path = one_line(path)
    if len(path) <= _LONGEST_LABEL:
        return path
    _, slash, rest = path[-_LONGEST_LABEL:].partition("/")
    return f"…/{rest}" if slash else f"…{path[-_LONGEST_LABEL:]}"


def _sections(lines: Sequence[str], rows: Sequence[str], room: int) -> Iterator[_Piece]:
    """`rows` are the lines as seats read them."""
    starts = [at for at, line in enumerate(lines) if at and _HEADING.match(line)]
    for start, end in pairwise([0, *starts, len(lines)]):
        heading = shorten(one_line(lines[start][:200]), _LONGEST_LABEL, placeholder="…")
        label = f"{heading} (line {start + 1})"
        yield from (_Piece(label, run) for run in _runs(rows[start:end], room))


def _runs(lines: Sequence[str], room: int) -> Iterator[str]:
    """The lines, joined in runs that fit. Only a line that is too long by itself is broken."""
    pieces = (_Piece("", chunk) for line in lines for chunk in _chunks(line, room))
    return map(_joined, _packed(pieces, room))


def _chunks(line: str, room: int) -> Iterator[str]:
    start = 0
    while start < len(line):
        chunk = line[start : start + room].encode()[:room].decode(errors="ignore")
        yield chunk
        start += len(chunk)


def _packed(pieces: Iterable[_Piece], room: int) -> Iterator[list[_Piece]]:
    group: list[_Piece] = []
    used = 0
    for piece in pieces:
        needed = size(piece.text)
        if group and used + needed > room:
            yield group
            group, used = [], 0
        group.append(piece)
        used += needed
    if group:
        yield group


def _joined(group: Iterable[_Piece]) -> str:
    return "".join(piece.text for piece in group)


def _outline(groups: Sequence[Sequence[_Piece]], room: int) -> str:
    """Every name if there is room, else where each part starts and ends."""
    names = [list(dict.fromkeys(piece.label for piece in group)) for group in groups]
    in_full = [", ".join(part) for part in names]
    in_brief = [f"{part[0]} to {part[-1]}" if part[1:] else part[0] for part in names]
    for entries in (in_full, in_brief):
        outline = "\n".join(f"Part {number}: {entry}" for number, entry in enumerate(entries, 1))
        if size(outline) <= room:
            return outline
    summary = f"{len(groups)} parts, from {names[0][0]} to {names[-1][-1]}"
    return summary if size(summary) <= room else f"{len(groups)} parts"
