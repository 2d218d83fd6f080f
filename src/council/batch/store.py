"""A repository with no branch and no file, for reviews that must not see the real one."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from council.artifacts.objects import scratch_index
from council.system.git import git, git_path, git_text

# The same tree and message then make the same commit, by which a rerun knows what is done.
_NOBODY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "council"), ("EMAIL", "council@invalid"), ("DATE", "@0 +0000"))
}


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def made_in(cls, folder: Path, hashing: str) -> "Store":
        folder.mkdir(parents=True, exist_ok=True)
        git("init", "--quiet", "--template=", f"--object-format={hashing}", cwd=folder)
        return cls(folder)

    def borrow_objects(self, repository: Path) -> None:
        """They are read where they are. Nothing is ever written there."""
        objects = os.fsencode(git_path(repository, "objects").resolve())
        (self.root / ".git/objects/info/alternates").write_bytes(objects + b"\n")

    def tree_with(self, tree: str, texts: Mapping[str, str]) -> str:
        """That tree, with other text in some of its files."""
        with scratch_index(self.root, tree) as index:
            for path, text in texts.items():
                mode = index.git("ls-files", "--stage", "--", f":(literal){path}")[:6].decode()
                blob = index.git("hash-object", "-w", "--stdin", stdin=text.encode()).decode()
                index.git("update-index", "--cacheinfo", mode, blob.strip(), path)
            return index.write_tree()

    def commit(self, tree: str, message: str = "", parent: str | None = None) -> str:
        asked = ("commit-tree", "--no-gpg-sign", *(("-p", parent) if parent else ()), tree)
        return git(*asked, cwd=self.root, stdin=message.encode(), env=_NOBODY).decode().strip()


def hashing_of(repository: Path) -> str:
    return git_text("rev-parse", "--show-object-format", cwd=repository)
