"""Unified diffs, row by row. No row is dropped: what is not understood is kept as `other`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from council.core.text import one_line

RowKind = Literal["other", "hunk", "added", "removed", "kept"]

_GIT_HEADER = re.compile(r"diff --(?:git|cc|combined) (.+)")
_HUNK = re.compile(r"(@@+) ((?:-\d+(?:,\d+)? )+)\+(\d+)(?:,(\d+))? \1")
_OPENS_A_FILE = re.compile(r"^(?:diff --(?:git|cc|combined) |--- .*\n\+\+\+ .*\n@@)", re.MULTILINE)
_OPENS_A_PATCH = re.compile(r"\s*(?:diff |--- |Index: |Only in |From \w{40}|commit \w{7})")
_BINARY = ("Binary files ", "GIT binary patch")


class Row(NamedTuple):
    kind: RowKind
    raw: str
    line: int = 0
    """In the new file. A removed row has the line that follows it."""
    markers: int = 0

    @property
    def text(self) -> str:
        return self.raw[self.markers :]


@dataclass
class FileDiff:
    """One file's change. What precedes the first file, such as a commit message, has no path."""

    path: str = ""
    old_path: str = ""
    old_blob: str | None = None
    binary: bool = False
    deleted: bool = False
    rows: list[Row] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(f"{row.raw}\n" for row in self.rows)

    def lines(self, *kinds: RowKind) -> list[str]:
        return [row.text for row in self.rows if row.kind in kinds]


def is_diff(text: str, name: str = "") -> bool:
    """A plan that merely shows a diff is not one."""
    declared = name.endswith((".diff", ".patch")) or _OPENS_A_PATCH.match(text)
    return bool(declared and _OPENS_A_FILE.search(text))


def parse_diff(text: str) -> list[FileDiff]:
    lines = text.removesuffix("\n").split("\n")
    files, at, in_header = [FileDiff()], 0, False
    while at < len(lines):
        line = lines[at]
        if header := _GIT_HEADER.match(line):
            path = _path_in_header(header[1])
            files.append(FileDiff(path, path))
            in_header = True
        elif line.startswith("--- ") and "".join(lines[at + 1 : at + 2]).startswith("+++ "):
            if not in_header:
                files.append(FileDiff())
                in_header = True
            _take_names(files[-1], line[4:], lines[at + 1][4:])
        elif files[-1].path and (hunk := _HUNK.match(line)):
            rows = [Row("hunk", line), *_hunk_rows(hunk, lines, at + 1)]
            files[-1].rows += rows
            at, in_header = at + len(rows), False
            continue
        elif in_header:
            _take_fact(files[-1], line)
        files[-1].rows.append(Row("other", line))
        at += 1
    return [file for file in files if file.rows]


def _hunk_rows(header: re.Match[str], lines: list[str], start: int) -> Iterator[Row]:
    """By the header's counts, since a removed `-- x` looks just like a file's header."""
    old_left = [int(span.partition(",")[2] or 1) for span in header[2].split()]
    number, new_left, width = max(int(header[3]), 1), int(header[4] or 1), len(old_left)
    for at in range(start, len(lines)):
        line = lines[at]
        markers = line[:width].ljust(width)
        if line.startswith("\\"):
            yield Row("other", line)
            continue
        if markers.strip(" +-") or (new_left <= 0 and max(old_left) <= 0):
            return
        removed = "-" in markers
        for parent, marker in enumerate(markers):
            old_left[parent] -= marker == ("-" if removed else " ")
        yield Row(
            "removed" if removed else "added" if "+" in markers else "kept", line, number, width
        )
        if not removed:
            number, new_left = number + 1, new_left - 1


def _take_fact(file: FileDiff, line: str) -> None:
    if line.startswith(("rename to ", "copy to ")):
        file.path = _unquoted(line.split(" ", 2)[2])
    elif line.startswith(("rename from ", "copy from ")):
        file.old_path = _unquoted(line.split(" ", 2)[2])
    elif blob := re.match(r"index ([0-9a-f]+)\.\.", line):
        file.old_blob = blob[1] if blob[1].strip("0") else None
    file.binary |= line.startswith(_BINARY)
    file.deleted |= line.startswith("deleted file mode")


def _take_names(file: FileDiff, old: str, new: str) -> None:
    old, new = (_unquoted(name.partition("\t")[0]) for name in (old, new))
    file.deleted |= new == "/dev/null"
    if not file.path:
        prefixed = old.startswith(("a/", "/dev/null")) and new.startswith(("b/", "/dev/null"))
        names = [name[2:] if prefixed else name for name in (old, new) if name != "/dev/null"]
        file.old_path, file.path = (names[0], names[-1]) if names else ("", "")


def _path_in_header(names: str) -> str:
    """Unless the file was renamed, which later lines say, the two names are of one length."""
    half = len(names) // 2
    old, new = _unquoted(names[:half]), _unquoted(names[half + 1 :])
    if old == new:
        return new
    if old[1:] == new[1:] and new[1:2] == "/":
        return new[2:]
    return names.rpartition(" b/")[2] if " b/" in names else _unquoted(names)


def with_readable_names(line: str) -> str:
    """git writes a name that is not ASCII as octal escapes, which no model could cite."""
    if not line.startswith(("diff --", "--- ", "+++ ", "rename ", "copy ")):
        return line
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda name: one_line(_unquoted(name[0])), line)


def _unquoted(name: str) -> str:
    if len(name) < 2 or not name[0] == name[-1] == '"':
        return name
    escaped = name[1:-1].encode().decode("unicode_escape", errors="replace")
    return escaped.encode("latin-1", errors="replace").decode(errors="replace")
