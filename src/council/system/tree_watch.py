"""Noticing that a work tree has changed."""

import os
from pathlib import Path

from council.system.git import GitError, git

TreeState = frozenset[tuple[str, str]]


def tree_state(repository: Path) -> TreeState:
    """The commit, and each path that differs from it with a mark of its content."""
    listing = git(
        *("status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=all"),
        cwd=repository,
    )
    state = set()
    for entry in os.fsdecode(listing).split("\0"):
        if entry.startswith("# branch.oid"):
            state.add(("HEAD", entry))
        elif fields := {"1": 8, "u": 10, "?": 1}.get(entry[:1]):
            path = entry.split(" ", fields)[-1]
            state.add((path, f"{entry} {_stamp(repository / path)}"))
    return frozenset(state)


class TreeWatch:
    """Outside git it sees no change."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen = self._look()

    def changes(self) -> list[str]:
        """The paths that have changed since the last look."""
        before, self._seen = self._seen, self._look()
        return sorted({path for path, _ in before ^ self._seen})

    def _look(self) -> TreeState:
        try:
            return tree_state(self._folder)
        except GitError:
            return frozenset()


def _stamp(path: Path) -> str:
    try:
        status = path.lstat()
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns}"
