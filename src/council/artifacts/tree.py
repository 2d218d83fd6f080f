"""The tree under review, read from git's objects. Nothing outside it can be reached from here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from council.artifacts.notebooks import is_notebook
from council.artifacts.objects import for_reading, read_blobs, tree_of
from council.artifacts.paths import is_in_run_folder
from council.artifacts.readable import text_or_reason
from council.core.artifact import MAX_ARTIFACT_BYTES
from council.core.secrets import mask
from council.system.git import GitError, git
from council.system.text import to_text

_REGULAR_FILES = (b"100644", b"100755")
_GREP_ROW = re.compile(rb"[^:]*:([^\0]*)\0(\d+)\0(.*)\n")
_REGEX_SYNTAX = re.compile(r"[\\.\[(){*+?|^$]")


@dataclass(frozen=True)
class Match:
    path: str
    line: int
    terms: tuple[str, ...] = field(default=(), compare=False)
    """Those that the line holds."""


class Tree:
    """Regular text files only, with credentials masked.

    `tree_id` may also be a commit's. With none, or one that git no longer has, the tree is empty.
    """

    def __init__(self, root: Path, tree_id: str | None) -> None:
        self.root, self.id = root, tree_id
        self._texts: dict[str, str | None] = {}

    @cached_property
    def _blobs(self) -> dict[str, tuple[str, int]]:
        """The id and size of each file."""
        if not (tree := tree_of(self.root, self.id)):
            return {}
        listed = git("ls-tree", "-rlz", "--full-tree", tree, cwd=self.root, env=for_reading())
        blobs = {}
        for entry in filter(None, listed.split(b"\0")):
            facts, _, name = entry.partition(b"\t")
            mode, _, blob, size = facts.split()
            path = to_text(name)
            fits = size.isdigit() and int(size) <= MAX_ARTIFACT_BYTES
            is_private = is_in_run_folder(path) or ".git" in path.casefold().split("/")
            if mode in _REGULAR_FILES and fits and not is_private:
                blobs[path] = (blob.decode(), int(size))
        return blobs

    @property
    def paths(self) -> list[str]:
        return list(self._blobs)

    def __contains__(self, path: str) -> bool:
        return path in self._blobs

    def size(self, path: str) -> int:
        return self._blobs[path][1]

    def read(self, path: str) -> str | None:
        """None if there is no such file, or it is not text."""
        return self.read_many([path]).get(path)

    def read_many(self, paths: Sequence[str]) -> dict[str, str]:
        """Those that can be read. A notebook is given as the source of its cells."""
        wanted = [path for path in dict.fromkeys(paths) if path in self and path not in self._texts]
        contents = dict(read_blobs(self.root, dict(self._blobs[path] for path in wanted)))
        for path in wanted:
            data = contents.get(self._blobs[path][0])
            text = None if data is None else text_or_reason(path, data)
            self._texts[path] = mask(text, path)[0] if isinstance(text, str) else None
        return {path: text for path in paths if (text := self._texts.get(path)) is not None}

    def search(
        self, terms: Sequence[str], whole_words: bool = False, within: Sequence[str] = ()
    ) -> list[Match]:
        """The lines that hold any of these plain texts, in one pass. `read` gives their words.

        `within` names the files or folders to search; by default, all.
        """
        # To git, a line break starts another term, and an empty term matches every line.
        terms = [term for term in terms if term.strip() and not {"\n", "\0"} & set(term)]
        if not (self.id and terms):
            return []
        flags = ["-oIEnz", "--no-color", "--no-column", "--full-name", "--no-recurse-submodules"]
        # git takes one alternation several times faster than a pattern for each term.
        pattern = "|".join(_REGEX_SYNTAX.sub(r"\\\g<0>", term) for term in terms)
        try:
            found = git(
                *("grep", *flags, *(["-w"] * whole_words), "-f", "-", self.id, "--"),
                *(f":(top,literal){path}" for path in within),
                cwd=self.root,
                stdin=pattern.encode(errors="replace"),
                env=for_reading(),
            )
        except GitError:  # Which is also how git says that nothing matches.
            return []
        rows: dict[tuple[bytes, bytes], list[str]] = {}
        for name, at, term in _GREP_ROW.findall(found):
            rows.setdefault((name, at), []).append(to_text(term))
        matches = [Match(to_text(name), int(at), tuple(held)) for (name, at), held in rows.items()]
        notebooks = [match.path for match in matches if is_notebook(match.path)]
        in_cells = [
            Match(path, number)
            for path, text in self.read_many(notebooks).items()
            for number, line in enumerate(text.split("\n"), 1)
            if any(term in line for term in terms)
        ]
        return [m for m in matches if m.path in self and not is_notebook(m.path)] + in_cells
