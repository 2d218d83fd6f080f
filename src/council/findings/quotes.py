"""Checking seats' quotes against the artifact and the repository."""

import os
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path

from council.artifacts.diff import Row, RowKind, parse_diff
from council.core.artifact import MAX_ARTIFACT_BYTES, Artifact, Document
from council.core.findings import Claim
from council.core.secrets import mask
from council.system.git import GitError, git
from council.system.text import decode

_MARKER = re.compile(r"^ *(?:[-+]{1,2}|\d+[ :|]+[-+]?)", re.MULTILINE)
_ELLIPSIS = re.compile(r"\.\.\.|…")
_SHORTEST_QUOTE = 3
_MOST_OCCURRENCES = 200
_SIDES: tuple[tuple[RowKind, ...], ...] = (
    ("added", "kept"),
    ("removed", "kept"),
    ("added", "removed", "kept"),
)


@dataclass(frozen=True)
class Location:
    path: str | None
    line: int | None
    code: str
    """The whole lines that hold the quote."""
    current: bool
    """False for text that a diff removes."""


class _Text:
    """Lines, searchable with all white space taken out."""

    def __init__(self, path: str | None, lines: Iterable[tuple[int, str]], current: bool = True):
        self.path, self._current, self._unread = path, current, lines

    @cached_property
    def _lines(self) -> list[tuple[int, str]]:
        return list(self._unread)

    @cached_property
    def _index(self) -> tuple[str, list[int]]:
        squeezed = [_squeezed(text) for _, text in self._lines]
        return "".join(squeezed), list(accumulate(map(len, squeezed)))

    def find(self, fragments: Sequence[str], near: int | None) -> Location | None:
        haystack, ends = self._index
        if fragments[0] not in haystack:
            return None
        spans = [
            (bisect_right(ends, start), bisect_right(ends, start + len(fragments[0]) - 1))
            for start in islice(_occurrences(haystack, fragments[0]), _MOST_OCCURRENCES)
            if all(haystack.find(later, start) >= 0 for later in fragments[1:])
        ]
        if not spans:
            return None
        first, last = min(spans, key=lambda span: abs(self._lines[span[0]][0] - (near or 0)))
        code = "\n".join(text for _, text in self._lines[first : last + 1])
        return Location(self.path, self._lines[first][0] or None, code, self._current)


class QuoteFinder:
    def __init__(self, artifact: Artifact, context: Sequence[Document], root: Path) -> None:
        self.artifact, self._context, self.root = artifact, context, root.resolve()
        self._files: dict[str, _Text | None] = {}

    def check_all(self, claims: Sequence[Claim]) -> list[Claim]:
        return [self.check(claim) for claim in claims]

    def check(self, claim: Claim) -> Claim:
        """The claim with its evidence, and with the place where its quote really is."""
        path = self._known_name(claim.path)
        if not (claim.quote or "").strip():
            return claim.copy_with(path=path, quote=None)
        found = self.locate(claim.quote or "", path, claim.line)
        if found is None:
            return claim.copy_with(path=path, evidence="not_found")
        return claim.copy_with(path=found.path or path, line=found.line, evidence="quoted")

    def locate(self, quote: str, path: str | None, near: int | None = None) -> Location | None:
        readings = _readings(quote)
        for text in self._places_to_look(quote, path):
            for fragments in readings:
                if found := text.find(fragments, near):
                    return found
        return None

    def knows(self, path: str) -> bool:
        """Whether the artifact holds or mentions that file, or the repository has it."""
        return path in self._material or path in self.artifact.text or bool(self._file(path))

    def _places_to_look(self, quote: str, path: str | None) -> Iterator[_Text]:
        if path:
            yield from self._material.get(path, [])
            yield from filter(None, [self._file(path)])
        for texts in self._material.values():
            yield from texts
        yield from filter(None, map(self._file, self._files_holding(quote)))

    @cached_property
    def _material(self) -> dict[str | None, list[_Text]]:
        material: dict[str | None, list[_Text]] = {}
        if self.artifact.kind != "diff":
            material[self.artifact.path] = [_whole(self.artifact.path, self.artifact.text)]
        else:
            for file in parse_diff(self.artifact.text):
                path = file.path or None
                for kinds in (*_SIDES, ("other", "hunk")):
                    lines = _rows_of(file.rows, kinds)
                    material.setdefault(path, []).append(_Text(path, lines, "removed" not in kinds))
        for document in self._context:
            material.setdefault(document.name, []).append(_whole(document.name, document.text))
        return material

    def _known_name(self, path: str | None) -> str | None:
        """Seats write `b/app.py`, `./app.py`, `app.py:12` and absolute paths."""
        if not path or path in self._material:
            return path or None
        name = re.sub(r":\d[\d:-]*$", "", path.strip()).removeprefix(f"{self.root}/")
        name = name.removeprefix("./")
        if name[:2] in ("a/", "b/") and name[2:] in self._material:
            return name[2:]
        longer = [known for known in self._material if known and known.endswith(f"/{name}")]
        return longer[0] if len(longer) == 1 and not self._file(name) else name or None

    def _file(self, path: str) -> _Text | None:
        if path not in self._files:
            text = decode(self._read(path))
            self._files[path] = _whole(path, mask(text, path)[0]) if text else None
        return self._files[path]

    def _read(self, path: str) -> bytes:
        """A path that a model wrote must not lead out of the repository, or into a run's record."""
        try:
            file = (self.root / path).resolve()
            if {".git", ".council"} & set(file.relative_to(self.root).parts):
                return b""
            if self.artifact.head or self.artifact.staged:
                return git("cat-file", "blob", f"{self.artifact.head or ''}:{path}", cwd=self.root)
            readable = file.is_file() and file.stat().st_size <= MAX_ARTIFACT_BYTES
            return file.read_bytes() if readable else b""
        except (OSError, ValueError, RuntimeError, GitError):
            return b""

    def _files_holding(self, quote: str) -> list[str]:
        line = max(_MARKER.sub("", quote).replace("\0", "").splitlines() or [""], key=len).strip()
        if len(line) < 12 or not (self.root / ".git").exists():
            return []
        try:
            listed = git("grep", "-lIFz", "--no-color", "-e", line[:500], cwd=self.root)
        except GitError:  # Which is also how git says that nothing matches.
            return []
        return os.fsdecode(listed).split("\0")[:-1][:5]


def quotable_lines(text: str, is_diff: bool) -> tuple[str, ...]:
    """The lines of a part that a small model may choose its quote from."""
    lines = text.splitlines()
    if is_diff:
        lines = [found[1] for line in lines if (found := re.match(r"[ \d]{4,} [-+](.*)", line))]
    stripped = (line.strip() for line in lines if is_diff or not line.startswith("#"))
    return tuple(dict.fromkeys(line for line in stripped if len(line) > 8))


def _rows_of(rows: Sequence[Row], kinds: Sequence[str]) -> Iterator[tuple[int, str]]:
    return ((row.line, row.text) for row in rows if row.kind in kinds)


def _whole(path: str | None, text: str) -> _Text:
    return _Text(path, enumerate(text.split("\n"), 1))


def _readings(quote: str) -> list[list[str]]:
    """The quote as written; without markers and numbers; and as pieces around ellipses."""
    plain = _MARKER.sub("", quote.strip("`"))
    ways = [[quote], [re.sub(r"(?m)^ *[-+]", "", quote)], [plain], _ELLIPSIS.split(plain)]
    squeezed = (tuple(filter(None, map(_squeezed, fragments))) for fragments in ways)
    return [list(way) for way in dict.fromkeys(squeezed) if way and len(way[0]) >= _SHORTEST_QUOTE]


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())


def _occurrences(haystack: str, needle: str) -> Iterator[int]:
    at = -1
    while (at := haystack.find(needle, at + 1)) >= 0:
        yield at
