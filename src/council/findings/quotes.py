"""Checking what seats quote and cite against the artifact and the tree under review."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from council.artifacts.diff import Row, RowKind, parse_diff
from council.artifacts.tree import Tree
from council.core.artifact import MAX_ARTIFACT_BYTES, Artifact, Document, Excerpt
from council.core.findings import MOST_EXCERPTS, Claim
from council.core.secrets import mask
from council.errors import CouncilError
from council.findings.quote_search import Location, SearchableText, longest_line, readings
from council.system.text import read_text

_SIDES: tuple[tuple[RowKind, ...], ...] = (
    ("added", "kept"),
    ("removed", "kept"),
    ("added", "removed", "kept"),
    ("other", "hunk"),
)
_LINES_AROUND = 3
_LONGEST_LINE = 240
# Shorter text is in too many files to show which one was meant.
_SHORTEST_SEARCH = 12
_MOST_FILES_SEARCHED = 200


class QuoteFinder:
    def __init__(self, artifact: Artifact, context: Sequence[Document], root: Path) -> None:
        self.artifact, self.root, self._context = artifact, root.resolve(), context
        self._tree = Tree(self.root, artifact.tree or artifact.head)
        self._files: dict[str, SearchableText | None] = {}

    def check_all(self, claims: Sequence[Claim]) -> list[Claim]:
        """Each with its evidence, the place where its quote really is, and the code it cites."""
        claims = [self._with_known_paths(claim) for claim in claims]
        self._tree.read_many([path for claim in claims for path in _paths_in(claim)])
        claims = [self._checked(claim, _paths_in(claim)) for claim in claims]
        lost = [claim.quote or "" for claim in claims if claim.evidence == "not_found"]
        holders = self._files_holding(lost)
        return [
            self._with_excerpts(self._checked(c, holders) if c.evidence == "not_found" else c)
            for c in claims
        ]

    def locate(
        self, quote: str, path: str | None, near: int | None, elsewhere: Sequence[str] = ()
    ) -> Location | None:
        """In the file at `path`, or else in the artifact, the context or the files `elsewhere`."""
        ways = readings(quote)
        for text in self._places_to_look(path, elsewhere):
            for fragments in ways:
                if found := text.find(fragments, near):
                    return found
        return None

    def knows(self, path: str) -> bool:
        """Whether the artifact holds or mentions that file, or the repository has it."""
        return path in self._material or path in self.artifact.text or bool(self._file(path))

    def is_in_tree(self, path: str | None) -> bool:
        return path is not None and path in self._tree

    def _checked(self, claim: Claim, elsewhere: Sequence[str]) -> Claim:
        if not (claim.quote or "").strip():
            return claim.copy_with(quote=None)
        found = self.locate(claim.quote or "", claim.path, claim.line, elsewhere)
        if found is None:
            return claim.copy_with(evidence="not_found")
        if found.path is None and (self.is_in_tree(claim.path) or self.artifact.kind == "question"):
            # A line of a question or of a commit message is no line of the file that was named.
            return claim.copy_with(line=claim.line if claim.path else None, evidence="quoted")
        return claim.copy_with(path=found.path or claim.path, line=found.line, evidence="quoted")

    def _with_excerpts(self, claim: Claim) -> Claim:
        """A place that is not in the tree is left out."""
        places = dict.fromkeys((place.path, place.line) for place in claim.see)
        excerpts = [found for path, line in places if (found := self._excerpt(path, line))]
        return claim.copy_with(see=excerpts[:MOST_EXCERPTS])

    def _excerpt(self, path: str, line: int) -> Excerpt | None:
        text = self._tree.read(path)
        lines = text.removesuffix("\n").split("\n") if text else []
        if line > len(lines):
            return None
        first = max(line - _LINES_AROUND, 1)
        shown = (
            text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
            for text in lines[first - 1 : line + _LINES_AROUND]
        )
        return Excerpt(path=path, line=line, text="\n".join(shown), lines_before=line - first)

    def _places_to_look(
        self, path: str | None, elsewhere: Sequence[str]
    ) -> Iterator[SearchableText]:
        if path:
            yield from self._material.get(path, [])
            yield from filter(None, [self._file(path)])
        for texts in self._material.values():
            yield from texts
        yield from filter(None, map(self._file, elsewhere))

    @cached_property
    def _material(self) -> dict[str | None, list[SearchableText]]:
        artifact = self.artifact
        texts = [] if artifact.kind == "diff" else [_whole(artifact.path, artifact.text)]
        for file in parse_diff(artifact.text) if artifact.kind == "diff" else []:
            texts += [
                SearchableText(file.path or None, _rows_of(file.rows, side), "removed" not in side)
                for side in _SIDES
            ]
        texts += [_whole(document.name, document.text) for document in self._context]
        texts.append(SearchableText(None, [(0, artifact.intent)], current=False))
        material: dict[str | None, list[SearchableText]] = {}
        for text in texts:
            material.setdefault(text.path, []).append(text)
        return material

    def _with_known_paths(self, claim: Claim) -> Claim:
        see = [place.copy_with(path=self._known_path(place.path) or "") for place in claim.see]
        return claim.copy_with(path=self._known_path(claim.path), see=see)

    def _known_path(self, path: str | None) -> str | None:
        """Seats write `b/app.py`, `./app.py`, `app.py:12`, absolute paths and bare file names."""
        if not path or path in self._material:
            return path or None
        name = re.sub(r":\d[\d:-]*$", "", path.strip()).removeprefix(f"{self.root}/")
        name = name.removeprefix("./")
        # An absolute path may lead into the copy of the tree that an agent was given.
        folders = name.count("/") if name.startswith("/") else int(name[:2] in ("a/", "b/"))
        for skipped in range(min(folders, 50) + 1):
            shorter = name.split("/", skipped)[-1]
            if shorter in self._material or shorter in self._tree:
                return shorter
        if self._file(name):
            return name
        for known in (self._material, self._tree.paths):
            longer = [other for other in known if other and other.endswith(f"/{name}")]
            if len(longer) == 1:
                return longer[0]
        return name or None

    def _file(self, path: str) -> SearchableText | None:
        if path not in self._files:
            text = self._tree.read(path) if self._tree.id else self._read_from_folder(path)
            self._files[path] = _whole(path, text) if text else None
        return self._files[path]

    def _read_from_folder(self, path: str) -> str | None:
        """Outside git there is no tree. What is read here confirms a quote, and is never sent."""
        try:
            file = (self.root / path).resolve()
            if {".git", ".council"} & set(file.relative_to(self.root).parts) or not file.is_file():
                return None
            return mask(read_text(file, MAX_ARTIFACT_BYTES), path)[0]
        except (OSError, ValueError, RuntimeError, CouncilError):
            return None

    def _files_holding(self, quotes: Iterable[str]) -> list[str]:
        """One search serves all the quotes, since each would read the whole tree."""
        lines = {longest_line(quote)[:500] for quote in quotes}
        terms = sorted(line for line in lines if len(line) >= _SHORTEST_SEARCH)
        hits = Counter(match.path for match in self._tree.search(terms))
        paths = [path for path, _ in hits.most_common(_MOST_FILES_SEARCHED)]
        return list(self._tree.read_many(paths))


def quotable_lines(text: str, is_diff: bool) -> tuple[str, ...]:
    """The lines of a part that a small model may choose its quote from."""
    row = re.compile(r"[ \d]{4,} [-+](.*)" if is_diff else r"(?: {0,3}\d+(?<=.{4}) )?(.*)")
    lines = [found[1] for line in text.splitlines() if (found := row.match(line))]
    stripped = (line.strip() for line in lines if is_diff or not line.startswith("#"))
    return tuple(dict.fromkeys(line for line in stripped if len(line) > 8))


def _rows_of(rows: Sequence[Row], kinds: Sequence[str]) -> Iterator[tuple[int, str]]:
    return ((row.line, row.text) for row in rows if row.kind in kinds)


def _whole(path: str | None, text: str) -> SearchableText:
    return SearchableText(path, enumerate(text.split("\n"), 1))


def _paths_in(claim: Claim) -> list[str]:
    return [path for path in (claim.path, *(place.path for place in claim.see)) if path]
