"""From a past fix, two changes to review: one with a known defect, and its clean twin."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from council.artifacts.changes import between
from council.artifacts.diff import parse_diff
from council.artifacts.objects import read_file, scratch_index
from council.artifacts.paths import ROUTINE_FILES, SOURCE_FILES, matcher
from council.artifacts.revisions import commit_messages, first_parent
from council.artifacts.tree_diff import changed_paths
from council.batch.history import Fix, fixes_in
from council.batch.store import Store
from council.core.artifact import Artifact
from council.errors import CouncilError
from council.system.git import GitError, git
from council.system.text import decode, name_of

_COMMENT = re.compile(r"^\s*(#(?!\w|\[|!)|//|/\*|\*[ /]|--\s).*|\s+(#|//) [^'\"]*$")
_MOST_FILES = 2
_BLAMED_SIZE = 10
"""How many times longer than the longest fix a blamed commit may be."""

Sources = Mapping[str, Sequence[str]]
"""The lines of each file."""


@dataclass(frozen=True)
class Case:
    fix: Fix
    defective: Artifact
    clean: Artifact
    defect: frozenset[tuple[str, int]]
    """The lines, in the defective change's tree, that the fix changes or writes beside."""


@dataclass(frozen=True)
class CaseMaker:
    root: Path
    store: Store
    most_lines: int

    def cases(self, most: int) -> list[Case]:
        cases: list[Case] = []
        used: set[str] = set()
        for fix in fixes_in(self.root):
            commits = {fix.commit, fix.blamed or fix.commit}
            if used.isdisjoint(commits) and (case := self._case(fix)):
                cases.append(case)
                used |= commits
            if len(cases) == most:
                break
        if not cases:
            raise CouncilError(
                f"no commit here says that it fixes a bug and changes at most {self.most_lines} "
                "lines of source. Raise --max-lines, or fetch more history"
            )
        return cases

    def _case(self, fix: Fix) -> Case | None:
        paths = self._source_paths(f"{fix.commit}^", fix.commit)
        if not 0 < len(paths) <= _MOST_FILES:
            return None
        old, new = (self._read(at, paths) for at in (f"{fix.commit}^", fix.commit))
        if len(paths) != len(old) or len(paths) != len(new):
            return None
        broken, mended = _without_hints(old, new), _without_hints(new, old)
        if not 0 < _lines_changed(broken, mended) <= self.most_lines:
            return None
        try:
            if fix.blamed:
                return self._regression(fix, fix.blamed, old, new)
            before, after = self._trees_around(fix, broken, mended)
            defect = _places(broken, mended, broken)
            return Case(fix, self._change(after, before), self._change(before, after), defect)
        except CouncilError:  # The clone lacks part of that history, or the change is too large.
            return None

    def _regression(self, fix: Fix, blamed: str, old: Sources, new: Sources) -> Case | None:
        """The commit as it was made. Its twin is the same commit with the fix folded in."""
        parent = first_parent(self.root, blamed)
        defect = _places(old, new, self._read(blamed, list(old)))
        if not (parent and defect and self._source_paths(parent, blamed)):
            return None
        message = commit_messages(self.root, parent, blamed)
        base = f"{parent}^{{tree}}"
        defective = self._change(base, f"{blamed}^{{tree}}", message)
        size = sum(len(file.lines("added", "removed")) for file in parse_diff(defective.text))
        if size > _BLAMED_SIZE * self.most_lines:
            return None
        twin = self._with_fix(blamed, fix, list(old))
        if twin and self._source_paths(parent, twin):
            return Case(fix, defective, self._change(base, twin, message), defect)
        trees = self._trees_around(fix, _without_hints(old, new), _without_hints(new, old))
        return Case(fix, defective, self._change(*trees), defect)

    def _trees_around(self, fix: Fix, broken: Sources, mended: Sources) -> tuple[str, str]:
        """Both are as before the fix in every other file, so they lack its tests and its notes."""
        before, after = (
            self.store.tree_with(f"{fix.commit}^", {p: "\n".join(s) for p, s in sources.items()})
            for sources in (broken, mended)
        )
        return before, after

    def _with_fix(self, commit: str, fix: Fix, paths: Sequence[str]) -> str | None:
        """None if the code has changed too much between the two."""
        named = (f":(literal){path}" for path in paths)
        patch = git("diff-tree", "-p", f"{fix.commit}^", fix.commit, "--", *named, cwd=self.root)
        try:
            with scratch_index(self.store.root, commit) as index:
                index.git("apply", "--cached", "--whitespace=nowarn", "-C2", stdin=patch)
                return index.write_tree()
        except GitError:
            return None

    def _change(self, before: str, after: str, message: str = "") -> Artifact:
        """Its history is these two trees alone, and every change has the same name."""
        base = self.store.commit(before)
        return between(self.store.root, base, self.store.commit(after, message, base), "a change")

    def _source_paths(self, before: str, after: str) -> list[str]:
        is_source, is_routine = matcher(SOURCE_FILES), matcher(ROUTINE_FILES)
        changed = changed_paths(self.store.root, before, after)
        return [path for path in changed if is_source(path) and not is_routine(path)]

    def _read(self, commit: str, paths: Sequence[str]) -> Sources:
        found = {path: read_file(self.root, commit, path) for path in paths}
        return {path: text.split("\n") for path in paths if (text := decode(found[path] or b""))}


def _without_hints(sources: Sources, others: Sources) -> Sources:
    """A comment that came or went with the fix would give it away."""

    def kept(lines: Sequence[str], shared: set[str]) -> Iterator[str]:
        for line in lines:
            bare = line if line in shared else _COMMENT.sub("", line)
            if bare.strip() or not line.strip():
                yield bare

    return {path: list(kept(lines, set(others[path]))) for path, lines in sources.items()}


def _edits(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """The indexes of each run of old lines that goes, and of the new lines that replace it."""
    steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return [(range(a, b), range(c, d)) for kind, a, b, c, d in steps if kind != "equal"]


def _lines_changed(old: Sources, new: Sources) -> int:
    return sum(len(gone) + len(come) for path in old for gone, come in _edits(old[path], new[path]))


def _places(old: Sources, new: Sources, reviewed: Sources) -> frozenset[tuple[str, int]]:
    """Where the fix from `old` to `new` falls in `reviewed`, which may be an earlier version."""
    places = set()
    for path, lines in reviewed.items():
        edits = _edits(old[path], new[path])
        touched = [at for gone, _ in edits for at in gone or (gone.start - 1, gone.start)]
        for same in difflib.SequenceMatcher(None, old[path], lines).get_matching_blocks():
            offsets = (at - same.a for at in touched if 0 <= at - same.a < same.size)
            places |= {(name_of(path), same.b + offset + 1) for offset in offsets}
    return frozenset(places)
