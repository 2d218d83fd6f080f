"""Noticing that a work tree has changed."""

import os
from pathlib import Path

from council.system.git import git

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


def changed_paths(before: TreeState, after: TreeState) -> list[str]:
    return sorted({path for path, _ in before ^ after})


def _stamp(path: Path) -> str:
    try:
        status = path.lstat()
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns}"
