"""Serving a seat's request for a file, some lines or a search, from the tree under review."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from council.artifacts.tree import Match, Tree
from council.core.artifact import Excerpt
from council.core.replies import Lookup
from council.core.text import count, one_line, printable, size

MOST_AT_ONCE = 12
_MOST_MATCHES = 100
_LONGEST_MATCH = 200
# Kept back from each result, for its heading and for the notice that it was cut.
_FRAME_BYTES = 160


@dataclass(frozen=True)
class Found:
    heading: str
    lines: Sequence[str] = ()
    """As the seat is shown them."""
    source: str = ""
    """The same lines as the tree has them."""
    first: int | None = None
    """The number of the first, if they are a file's."""

    def written(self, room: int) -> str:
        ends = accumulate(size(line) + 1 for line in self.lines)
        kept = sum(end <= room - size(self.heading) - _FRAME_BYTES for end in ends)
        shown = [f"## {self.heading}", *self.lines[:kept]]
        if left := len(self.lines) - kept:
            where = f"from line {self.first + kept}" if self.first else "with a narrower request"
            shown.append(f"({count(left, 'more line')} did not fit. Ask again {where}.)")
        return "\n".join(shown)

    @property
    def size(self) -> int:
        return size(self.heading) + sum(size(line) + 1 for line in self.lines) + _FRAME_BYTES


class Lookups:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._found: dict[Lookup, Found] = {}

    def find(self, wanted: Sequence[Lookup]) -> list[Found]:
        for lookup in wanted[:MOST_AT_ONCE]:
            if lookup not in self._found:
                self._found[lookup] = self._search(lookup) if lookup.search else self._read(lookup)
        found = [self._found[lookup] for lookup in dict.fromkeys(wanted[:MOST_AT_ONCE])]
        if len(wanted) > MOST_AT_ONCE:
            found.append(Found(f"Only the first {MOST_AT_ONCE} requests were served"))
        return found

    def _read(self, lookup: Lookup) -> Found:
        path = self._path(lookup.path or "")
        name, text = one_line(path, 200), self._tree.read(path)
        if text is None:
            if inside := self._listing(path):
                return Found(f"{name} is a folder", inside)
            base = posixpath.basename(path)
            near = [each for each in self._tree.paths if posixpath.basename(each) == base]
            return Found(
                f"{name} is not a text file in the tree under review",
                [f"There is: {one_line(each)}" for each in near[:10]],
            )
        lines = text.removesuffix("\n").split("\n")
        first, last = sorted(lookup.lines or (1, len(lines)))
        first, last = max(first, 1), min(last, len(lines))
        if first > last:
            return Found(f"{name} has only {count(len(lines), 'line')}")
        excerpt = Excerpt(path=path, line=first, text="\n".join(lines[first - 1 : last]))
        heading = f"{name}, lines {first} to {last} of {len(lines)}"
        return Found(heading, excerpt.numbered.split("\n"), excerpt.text, first)

    def _path(self, written: str) -> str:
        """Seats copy paths from a diff's headers too."""
        path = posixpath.normpath(written.strip())
        is_prefixed = path not in self._tree and path[:2] in ("a/", "b/") and path[2:] in self._tree
        return path[2:] if is_prefixed else path

    def _listing(self, folder: str) -> list[str]:
        start = "" if folder == "." else f"{folder}/"
        inside = (path.removeprefix(start) for path in self._tree.paths if path.startswith(start))
        return list(dict.fromkeys(one_line("".join(path.partition("/")[:2])) for path in inside))

    def _search(self, lookup: Lookup) -> Found:
        """With a path as well, only that file or folder is searched."""
        term = (lookup.search or "").lstrip("\n").partition("\n")[0].replace("\0", "")
        matches = self._tree.search([term])
        if (within := self._path(lookup.path or ".")) != ".":
            matches = [match for match in matches if f"{match.path}/".startswith(f"{within}/")]
        rows = self._matching_lines(_spread(matches), term)
        total = len(matches) if len(matches) > _MOST_MATCHES else len(rows)
        heading = f'Search for "{printable(term[:100])}": {count(total, "line")}'
        if total > len(rows):
            heading += f", of which {len(rows)} are shown"
        return Found(heading, rows, "\n".join(rows))

    def _matching_lines(self, matches: Sequence[Match], term: str) -> list[str]:
        texts = self._tree.read_many([match.path for match in matches])
        files = {path: text.split("\n") for path, text in texts.items()}
        rows = []
        for match in matches:
            line = "".join(files.get(match.path, [])[match.line - 1 : match.line])
            # Absent if it is inside a masked credential, which a search must not spell out.
            if (at := line.find(term)) >= 0:
                start = max(at - _LONGEST_MATCH // 2, 0) if len(line) > _LONGEST_MATCH else 0
                shown = line[start : start + _LONGEST_MATCH].strip()
                rows.append(f"{one_line(match.path)}:{match.line}: {shown}")
        return rows


def _spread(matches: Sequence[Match]) -> list[Match]:
    """As many as are shown, taken from every file before any file gives a second."""
    turns: dict[str, int] = {}
    ranked = []
    for at, match in enumerate(matches):
        turns[match.path] = turns.get(match.path, 0) + 1
        ranked.append((turns[match.path], at))
    return [matches[at] for at in sorted(at for _, at in sorted(ranked)[:_MOST_MATCHES])]


def written_out(results: Sequence[Found], room: int) -> str:
    """Short results are whole, and the long ones share what room is left."""
    texts = {}
    by_size = sorted(range(len(results)), key=lambda at: results[at].size)
    for done, at in enumerate(by_size):
        texts[at] = results[at].written(room // (len(results) - done))
        room -= size(texts[at]) + 2
    return "\n\n".join(texts[at] for at in range(len(results)))
