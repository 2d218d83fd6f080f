"""The branch on which `ralph` commits. Nothing here pushes."""

import os
from dataclasses import dataclass
from pathlib import Path

from council.errors import CouncilError
from council.system.git import GitError, git, git_text
from council.system.tree_watch import TreeState, tree_state

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "commit.gpgSign=false")
_NEVER_COMMITTED = {".council", "__pycache__", ".pytest_cache"}
_STAND_IN_AUTHOR = ("-c", "user.name=council", "-c", "user.email=council@localhost")


def uncommitted_paths(folder: Path, leftovers: TreeState = frozenset()) -> list[str]:
    """`litter` is what the checks left behind. It stays out until something else changes it."""
    entries = tree_state(folder) - leftovers
    kept = (
        path
        for path, mark in entries
        if not mark.startswith("#")
        and not (mark.startswith("?") and _NEVER_COMMITTED & set(Path(path).parts))
    )
    return sorted(kept)


@dataclass(frozen=True)
class Branch:
    name: str
    base: str
    repository: Path
    folder: Path
    """The repository's own work tree, or a separate one."""

    def enter(self) -> None:
        """Make it or go back to it, whichever is needed."""
        exists = bool(git("branch", "--list", self.name, cwd=self.repository))
        if not self.folder.exists():
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            (self.folder.parent / ".gitignore").write_text("*\n")
            start = [self.name] if exists else ["-b", self.name, self.base]
            git(
                *_NO_HOOKS,
                "worktree",
                "add",
                "--force",
                str(self.folder),
                *start,
                cwd=self.repository,
            )
        elif not self.is_current:
            if exists and uncommitted_paths(self.folder):
                raise CouncilError(
                    f"this run works on {self.name}. Commit or stash your changes first"
                )
            target = [self.name] if exists else ["--create", self.name, self.base]
            git(*_NO_HOOKS, "switch", *target, cwd=self.folder)

    @property
    def is_current(self) -> bool:
        return git_text("branch", "--show-current", cwd=self.folder) == self.name

    @property
    def head(self) -> str:
        return git_text("rev-parse", "HEAD", cwd=self.folder)

    def tree_of(self, commit: str) -> str:
        return git_text("rev-parse", f"{commit}^{{tree}}", cwd=self.folder)

    def commit(self, message: str, leftovers: TreeState) -> str:
        """Commit whatever has changed, and give the branch's tip."""
        if not self.is_current:
            raise CouncilError(f"the work tree has left {self.name}. Switch back to it")
        if paths := uncommitted_paths(self.folder, leftovers):
            listed = b"\0".join(os.fsencode(path.rstrip("/")) for path in paths)
            git(
                "update-index",
                "--add",
                "--remove",
                "--replace",
                "-z",
                "--stdin",
                cwd=self.folder,
                stdin=listed,
            )
            if git("diff", "--cached", "--name-only", cwd=self.folder):
                git(
                    *_NO_HOOKS,
                    *self._author,
                    "commit",
                    "--quiet",
                    "--message",
                    message,
                    cwd=self.folder,
                )
        return self.head

    @property
    def _author(self) -> tuple[str, ...]:
        try:
            git("var", "GIT_AUTHOR_IDENT", cwd=self.folder)
            git("var", "GIT_COMMITTER_IDENT", cwd=self.folder)
        except GitError:
            return _STAND_IN_AUTHOR
        return ()
