"""Freezing the working tree, or the index, as a git tree."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from council.artifacts.objects import scratch_index
from council.artifacts.paths import is_in_run_folder
from council.artifacts.readable import TOO_LARGE
from council.core.artifact import MAX_ARTIFACT_BYTES
from council.errors import CouncilError
from council.system.git import GitError, git

MAX_UNTRACKED_FILES = 10_000
MAX_UNTRACKED_BYTES = 200 * 1024 * 1024


@dataclass(frozen=True)
class Snapshot:
    tree: str
    skipped: dict[str, str]
    """What the working tree holds and `tree` does not, each path with the reason."""
    restaged: tuple[str, ...]
    """The paths whose staged version is neither the committed one nor the one in `tree`."""


class _Status(NamedTuple):
    untracked: list[str]
    dirty_submodules: list[str]
    restaged: list[str]


def freeze_index(root: Path) -> str:
    with scratch_index(root) as index:
        try:
            return index.write_tree()
        except GitError as error:
            if index.git("ls-files", "--unmerged"):
                raise CouncilError(
                    "the index has conflicts. Resolve them and `git add`, or leave out --staged"
                ) from error
            raise


def freeze_working_tree(root: Path, needed: Callable[[str], bool] = lambda _: False) -> Snapshot:
    """Tracked files as they are now, and untracked ones that are not ignored.

    If there are too many untracked files, only the `needed` ones are taken.
    """
    status = _status(root)
    untracked = status.untracked
    if _is_too_much(root, untracked):
        untracked = list(filter(needed, untracked))
        if _is_too_much(root, untracked):
            raise CouncilError(
                f"there are {len(untracked):,} untracked files, and the limit is "
                f"{MAX_UNTRACKED_FILES:,} files or {MAX_UNTRACKED_BYTES >> 20} MB. Add the "
                "generated ones to .gitignore, or review with --staged"
            )
    skipped = {path: reason for path in untracked if (reason := _why_skipped(root, path))}
    taken = b"".join(os.fsencode(path) + b"\0" for path in untracked if path not in skipped)
    with scratch_index(root) as index:
        index.git("add", "--update", "--force")
        if taken:
            # Unlike `git add`, this does not match each file against every name that it is given.
            index.git(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=taken
            )
        tree = index.write_tree()
    skipped |= dict.fromkeys(status.dirty_submodules, "uncommitted changes inside a submodule")
    skipped = {path.removesuffix("/"): reason for path, reason in skipped.items()}
    return Snapshot(tree, skipped, tuple(status.restaged))


def is_working_tree(root: Path, tree: str) -> bool:
    try:
        return freeze_working_tree(root).tree == tree
    except GitError:  # A file cannot be read, so nothing shows that they are the same.
        return False


def _status(root: Path) -> _Status:
    listing = git(
        *("status", "--porcelain=v2", "-z", "--no-renames"),
        *("--untracked-files=all", "--ignore-submodules=none"),
        cwd=root,
    )
    status, deleted = _Status([], [], []), []
    for entry in os.fsdecode(listing).split("\0"):
        if entry.startswith("? ") and not is_in_run_folder(entry[2:]):
            status.untracked.append(entry[2:])
        elif entry.startswith("1 "):
            _, states, submodule, *_, path = entry.split(" ", 8)
            if submodule.startswith("S") and submodule[2:] != "..":
                status.dirty_submodules.append(path)
            elif "." not in states:
                status.restaged.append(path)
            elif states == "D.":
                deleted.append(path)
    status.restaged.extend(sorted(set(deleted) & set(status.untracked)))
    return status


def _is_too_much(root: Path, paths: list[str]) -> bool:
    return len(paths) > MAX_UNTRACKED_FILES or sum(_sizes(root, paths)) > MAX_UNTRACKED_BYTES


def _sizes(root: Path, paths: list[str]) -> Iterator[int]:
    return ((root / path).lstat().st_size for path in paths if not _why_skipped(root, path))


def _why_skipped(root: Path, path: str) -> str | None:
    if path.endswith("/"):
        return "another git repository"
    try:
        status = (root / path).lstat()
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    if stat.S_ISREG(status.st_mode) and not os.access(root / path, os.R_OK):
        return "cannot be read: Permission denied"
    return TOO_LARGE if status.st_size > MAX_ARTIFACT_BYTES else None
