"""Unified diffs, row by row. No row is dropped: what is not understood is kept as `other`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from council.core.text import one_line
from council.system.text import to_text

RowKind = Literal["other", "hunk", "added", "removed", "kept"]

_GIT_HEADER = re.compile(r"diff --(?:git|cc|combined) (.+)")
_HUNK = re.compile(r"(@{2,65}) ((?:-\d{1,9}(?:,\d{1,9})? ){1,64})\+(\d{1,9})(?:,(\d{1,9}))? \1")
_OPENS_A_FILE = re.compile(r"^(?:diff --(?:git|cc|combined) |--- .*\n\+\+\+ .*\n@@)", re.MULTILINE)
_OPENS_A_PATCH = re.compile(r"\s*(?:diff |--- |Index: |Only in |From \w{40}|commit \w{7})")
_BINARY = ("Binary files ", "GIT binary patch")
_BINARY_DATA = re.compile(r"(?:(?:literal|delta) \d+|[A-Za-z](?:[!-~]{5}){1,13})?")
_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_UNIX_ROW = re.compile(rb"^[-+ ].*(?<!\r)\n(?!\\)", re.MULTILINE)
_ESCAPED = re.compile(rb"\\([0-3][0-7]{2}|.)")
_ESCAPES = {
    b"a": b"\a",
    b"b": b"\b",
    b"t": b"\t",
    b"n": b"\n",
    b"v": b"\v",
    b"f": b"\f",
    b"r": b"\r",
}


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
    new_blob: str | None = None
    binary: bool = False
    deleted: bool = False
    rows: list[Row] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(f"{row.raw}\n" for row in self.rows)

    @property
    def hunks(self) -> int:
        return sum(row.kind == "hunk" for row in self.rows)

    def lines(self, *kinds: RowKind) -> list[str]:
        return [row.text for row in self.rows if row.kind in kinds]


def is_diff(text: str, name: str = "") -> bool:
    """A plan that merely shows a diff is not one."""
    declared = name.endswith((".diff", ".patch")) or _OPENS_A_PATCH.match(text)
    return bool(declared and _OPENS_A_FILE.search(text))


def split_files(data: bytes) -> list[bytes]:
    return [piece for piece in _FILE_START.split(data) if piece]


def diff_text(data: bytes) -> str:
    """Line by line, since each file, and each side of a file, can have an encoding of its own."""
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    lines = b"".join(map(_with_unix_line_ends, split_files(data))).split(b"\n")
    return "\n".join(map(to_text, lines))


def _with_unix_line_ends(piece: bytes) -> bytes:
    """If a file's rows end in both ways, that may be the change, so it is kept."""
    rows = piece.partition(b"\n@@")[2].partition(b"\n")[2]
    kept = rows if b"\r\n" in rows and _UNIX_ROW.search(rows) else b""
    return piece.removesuffix(kept).replace(b"\r\n", b"\n") + kept


def git_header(path: str) -> str:
    return f"diff --git {quoted(f'a/{path}')} {quoted(f'b/{path}')}\n"


def stub(path: str, reason: str) -> str:
    """What stands for a file that is left out, so that seats still know of it."""
    return f"{git_header(path)}(This file is left out: {reason}.)\n"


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
            named = _named_file(line[4:], lines[at + 1][4:])
            if not (in_header and _is_same_file(files[-1], named)):
                files.append(named)
            files[-1].deleted |= named.deleted
            in_header = False
        elif line.startswith(_BINARY) and (in_header or line.endswith(" differ")):
            if not in_header:  # As `diff -r` reports one.
                path = line.removesuffix(" differ").rpartition(" and ")[2].removeprefix("b/")
                files.append(FileDiff(path, path))
            rows = [Row("other", row) for row in _binary_rows(lines, at)]
            files[-1].rows += rows
            files[-1].binary = True
            # Whatever follows is not this file's, and must not be left out with it.
            files.append(FileDiff())
            at, in_header = at + len(rows), False
            continue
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


def _binary_rows(lines: list[str], start: int) -> list[str]:
    end = start + 1
    if lines[start].startswith("GIT"):
        while end < len(lines) and _BINARY_DATA.fullmatch(lines[end]):
            end += 1
    return lines[start:end]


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
    elif blobs := re.match(r"index ([0-9a-f]+)\.\.([0-9a-f]+)", line):
        file.old_blob, file.new_blob = (
            blob if blob.strip("0") else None for blob in blobs.groups()
        )
    file.deleted |= line.startswith("deleted file mode")


def _named_file(old: str, new: str) -> FileDiff:
    """The file of a `---` line and a `+++` line."""
    old, new = (_unquoted(name.partition("\t")[0].rstrip("\r")) for name in (old, new))
    prefixed = old.startswith(("a/", "/dev/null")) and new.startswith(("b/", "/dev/null"))
    names = [name[2:] if prefixed else name for name in (old, new) if name != "/dev/null"] or [""]
    return FileDiff(path=names[-1], old_path=names[0], deleted=new == "/dev/null")


def _is_same_file(header: FileDiff, named: FileDiff) -> bool:
    """A git header that has no hunks, as for a new mode, may be followed by a plain diff."""
    return header.path.endswith(named.path) or named.path.endswith(f"/{header.path}")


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
    return re.sub(r'"(?:[^"\\]|\\.)*+"?', lambda name: one_line(_unquoted(name[0])), line)


def quoted(name: str) -> str:
    """A name as git writes it in a header."""
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03o}", name)
    return name if escaped == name else f'"{escaped}"'


def _unquoted(name: str) -> str:
    if len(name) < 2 or not name[0] == name[-1] == '"':
        return name
    return to_text(_ESCAPED.sub(_unescaped, name[1:-1].encode(errors="replace")))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8)]) if len(code) == 3 else _ESCAPES.get(code, code)
