"""The tree under review, read from git's objects. Nothing outside it can be reached from here."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from council.core.artifact import MAX_ARTIFACT_BYTES
from council.core.secrets import mask
from council.system.git import GitError, git
from council.system.text import decode

_REGULAR_FILES = (b"100644", b"100755")


@dataclass(frozen=True)
class Match:
    path: str
    line: int


class Tree:
    """Regular text files only, with credentials masked. With no `tree_id` it is empty."""

    def __init__(self, root: Path, tree_id: str | None) -> None:
        self.root, self.id = root, tree_id
        self._texts: dict[str, str | None] = {}

    @cached_property
    def _blobs(self) -> dict[str, str]:
        listed = git("ls-tree", "-rlz", "--full-tree", self.id, cwd=self.root) if self.id else b""
        blobs = {}
        for entry in filter(None, listed.split(b"\0")):
            facts, _, name = entry.partition(b"\t")
            mode, _, blob, size = facts.split()
            is_readable = mode in _REGULAR_FILES and int(size) <= MAX_ARTIFACT_BYTES
            if is_readable and b".council" not in name.split(b"/"):
                blobs[os.fsdecode(name)] = blob.decode()
        return blobs

    @property
    def paths(self) -> list[str]:
        return list(self._blobs)

    def __contains__(self, path: str) -> bool:
        return path in self._blobs

    def read(self, path: str) -> str | None:
        """None if there is no such file, or it is not text."""
        return self.read_many([path]).get(path)

    def read_many(self, paths: Sequence[str]) -> dict[str, str]:
        """Those that can be read, in one call to git."""
        wanted = [path for path in dict.fromkeys(paths) if path in self and path not in self._texts]
        if wanted:
            names = "".join(f"{self._blobs[path]}\n" for path in wanted).encode()
            output, at = git("cat-file", "--batch", cwd=self.root, stdin=names), 0
            for path in wanted:
                start = output.index(b"\n", at) + 1
                end = start + int(output[at:start].split()[-1])
                text, at = decode(output[start:end]), end + 1
                self._texts[path] = text and mask(text, path)[0]
        return {path: text for path in paths if (text := self._texts.get(path)) is not None}

    def search(self, terms: Sequence[str], whole_words: bool = False) -> list[Match]:
        """The lines that hold any of these plain texts, in one pass. `read` gives their words."""
        if not (self.id and terms):
            return []
        flags = ["-Fnz", "--no-color", "--no-column", "--full-name", *(["-w"] * whole_words)]
        patterns = "".join(f"{term}\n" for term in terms).encode(errors="replace")
        try:
            found = git("grep", "-oI", *flags, "-f", "-", self.id, cwd=self.root, stdin=patterns)
        except GitError:  # Which is also how git says that nothing matches.
            return []
        rows = (os.fsdecode(row).split("\0") for row in found.split(b"\n") if row.count(b"\0") > 1)
        matches = (Match(row[0].partition(":")[2], int(row[1])) for row in rows)
        return [match for match in dict.fromkeys(matches) if match.path in self]
