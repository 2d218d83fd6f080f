"""Scoring the blocks of a tree by what ties them to the artifact."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from council.artifacts.tree import Tree
from council.context.languages import (
    is_generated,
    is_never_shown,
    is_prose,
    is_test,
    language,
    stem,
)
from council.context.names import CHANGED, NEARBY, Name, is_plain, without_comments
from council.context.outline import Block, Outline
from council.core.artifact import Excerpt

# These bound the work, whatever the size of the change and of the repository.
_MAX_NAMES = 150
_MAX_SEARCHED_FILES = 30_000
_MAX_FOLDER_DEPTH = 20
_MAX_OPENED_FILES = 40
_MAX_OPENED_BYTES = 700_000

_DEFINITION = 2.0
"""How many uses of a name its definition is worth."""
_SAME_FILE, _SAME_FOLDER, _OTHER_LANGUAGE, _TEST = 3.0, 1.3, 0.2, 0.5
_COINCIDENCE, _WIDESPREAD = 0.3, 8
"""What is left of the weight of a common word, or a library's, in a file that is not imported."""
_CROWDING = 0.7
"""A name found in n places gives each its weight over n to this power."""
_HEADING, _LENGTH = 300, 0.4
"""A block's score is divided by its length, with a heading's worth added, to this power."""
_LEAST_SCORE = 0.05
_MAX_LINE = 2000

Place = tuple[str, int]
"""A path, and the index of a block in that file's outline."""


@dataclass
class _Score:
    total: float = 0
    strongest: float = 0
    reason: str = ""


class Ranking:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._outlines: dict[str, Outline | None] = {}
        self._scores: dict[Place, _Score] = defaultdict(_Score)
        self._shown: dict[str, set[int]] = {}

    def open(self, paths: Sequence[str]) -> dict[str, Outline]:
        """Those that are worth showing, in order, until the limit on parsing is reached."""
        wanted, room = list[str](), _MAX_OPENED_BYTES
        for path in paths:
            if len(wanted) == _MAX_OPENED_FILES:
                break
            is_new = path in self._tree and path not in self._outlines and not is_never_shown(path)
            if is_new and (self._tree.size(path) <= room or not wanted):
                wanted.append(path)
                room -= self._tree.size(path)
        for path, text in self._tree.read_many(wanted).items():
            self._outlines[path] = None if is_generated(text) else Outline(path, text)
        return {path: outline for path in paths if (outline := self._outlines.get(path))}

    def add(self, place: Place, score: float, reason: str) -> None:
        entry = self._scores[place]
        entry.total += score
        if score > entry.strongest:
            entry.strongest, entry.reason = score, reason

    def mark_shown(self, path: str, lines: set[int]) -> None:
        """The artifact holds these lines, so a block that has no others would add nothing."""
        self._shown.setdefault(path, set()).update(lines)

    def add_uses(self, names: Mapping[str, Name]) -> None:
        """Scores every block that defines or uses one of the names. A rare name counts most."""
        chosen = sorted(names, key=lambda name: (-names[name].weight, -len(name)))[:_MAX_NAMES]
        homes = sorted({name.path for name in names.values()})
        lines: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for is_local, within in ((True, homes), (False, self._scope(homes))):
            terms = [name for name in chosen if names[name].is_local == is_local]
            for match in self._tree.search(terms, whole_words=True, within=within):
                for term in match.terms:
                    lines[term][match.path].append(match.line)
        paths = {path for found in lines.values() for path in found}
        worth = {path: _worth(path, homes) for path in paths}
        uses = {
            name: {path: found for path, found in lines[name].items() if worth[path]}
            for name in chosen
        }
        promise: dict[str, float] = defaultdict(float)
        for name, files in uses.items():
            for path in files:
                share = worth[path] * _closeness(path, names[name].path) / len(files)
                promise[path] += names[name].weight * share
        self.open(sorted(promise, key=lambda path: -promise[path]))
        for name, files in uses.items():
            self._add_name(name, names[name], files, worth)

    def excerpts(self) -> list[Excerpt]:
        """Best first. Of two blocks with one score, the shorter is better."""
        ranked = []
        for (path, index), score in self._scores.items():
            outline = self._outlines[path]
            assert outline
            block, shown = outline.blocks[index], self._shown.get(path, set())
            lines = dict(enumerate(outline.lines[block.first - 1 : block.last], block.first))
            is_new = any(text.strip() and number not in shown for number, text in lines.items())
            if is_new and score.total >= _LEAST_SCORE and max(map(len, lines.values())) < _MAX_LINE:
                text = outline.text(block)
                reason = score.reason + _whereabouts(block)
                excerpt = Excerpt(path=path, line=block.first, text=text, reason=reason)
                ranked.append(
                    (-score.total / (len(text) + _HEADING) ** _LENGTH, path, index, excerpt)
                )
        return [excerpt for *_, excerpt in sorted(ranked)]

    def _add_name(
        self, word: str, name: Name, files: Mapping[str, list[int]], worth: Mapping[str, float]
    ) -> None:
        blocks = {
            path: _blocks_using(word, outline, lines)
            for path, lines in files.items()
            if (outline := self._outlines.get(path))
        }
        places = sum(len(blocks.get(path, "1")) * worth[path] for path in files)
        defining = {
            (path, index)
            for path, found in blocks.items()
            for index in found
            if word in self._outline(path).blocks[index].defines
        }
        # Files that were not opened are taken to define it as often as those that were.
        definitions = len(defining) * len(files) / max(len(blocks), 1)
        is_vague = len(files) > _WIDESPREAD and (is_plain(word) or not defining)
        for path, found in blocks.items():
            weight = name.weight * worth[path] * _closeness(path, name.path)
            if is_vague and name.weight < CHANGED and not self._is_linked(path, name.path):
                weight *= _COINCIDENCE
            # A name that is everywhere can still be telling within the changed file.
            crowd = (places * len(found)) ** 0.5 if path == name.path else places
            for index, line in found.items():
                if (path, index) in defining:
                    beside = sum(other == path for other, _ in defining)
                    rivals = beside if path == name.path else definitions
                    score = _DEFINITION * weight / max(rivals, len(files) / 20) ** _CROWDING
                    also = "also " * (name.weight >= CHANGED)
                    self.add((path, index), score, f"{also}defines {word}")
                elif name.weight > NEARBY or path == name.path or places < 10:
                    verb = _verb(word, path, self._outline(path).lines[line - 1 : line])
                    self.add((path, index), weight / max(crowd, 1) ** _CROWDING, f"{verb} {word}")

    def _is_linked(self, path: str, home: str) -> bool:
        """Whether the changed file names the other, as it would to import it."""
        outline = self._outlines.get(home)
        return path == home or not outline or stem(path) in outline.words

    def _outline(self, path: str) -> Outline:
        outline = self._outlines[path]
        assert outline
        return outline

    def _scope(self, homes: Sequence[str]) -> list[str]:
        """In a huge repository, the widest folders around the change that can be searched."""
        paths = self._tree.paths
        scope: list[str] = []
        for depth in range(1, _MAX_FOLDER_DEPTH):
            if len(paths) <= _MAX_SEARCHED_FILES or not any(homes):
                break
            scope = sorted({"/".join(home.split("/")[:depth]) for home in homes})
            paths = [path for path in paths if path.startswith(tuple(scope))]
        return scope


def _worth(path: str, homes: Sequence[str]) -> float:
    if is_never_shown(path):
        return 0
    if is_prose(path) and path not in homes:
        return 0.1
    return _TEST if is_test(path) else 1


def _closeness(path: str, home: str) -> float:
    if not home:
        return 1
    if path == home:
        return _SAME_FILE
    if language(path) != language(home):
        return _OTHER_LANGUAGE
    if is_test(path) and stem(home).casefold() in stem(path).casefold():
        return _SAME_FILE
    return _SAME_FOLDER if posixpath.dirname(path) == posixpath.dirname(home) else 1


def _blocks_using(word: str, outline: Outline, lines: Sequence[int]) -> dict[int, int]:
    """By its index, a line of each block. A plain word in a comment is only a word."""
    if is_plain(word):
        lines = [line for line in lines if word in without_comments(outline.lines[line - 1 : line])]
    return {outline.index_at(line): line for line in lines}


def _verb(word: str, path: str, lines: list[str]) -> str:
    if is_test(path):
        return "tests"
    return "calls" if any(f"{word}(" in line for line in lines) else "uses"


def _whereabouts(block: Block) -> str:
    """What the block's own lines do not say."""
    within = block.within
    name = within.name if block.first > within.first else ""
    place = ".".join(filter(None, (within.owner, name)))
    return f", in {place}" if place else ""
