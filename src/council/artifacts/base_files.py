"""Files as they were before a change, so that it cannot set the terms of its own review."""

import os
from pathlib import Path

from council.artifacts.diff import FileDiff, parse_diff
from council.artifacts.objects import for_reading, read_file
from council.core.artifact import Artifact
from council.system.git import GitError, git, top_level
from council.system.text import read_text, text_of


def read_at_base(root: Path, artifact: Artifact | None, name: str) -> str:
    """The file as the change found it. Empty if there was none.

    A file that the change leaves alone is read from the working tree, where it may be untracked.
    For a pull request, the version on the branch that it targets holds.
    """
    if artifact and artifact.kind == "diff" and not artifact.whole_files:
        stored = _before_change(root, artifact, name)
        if stored is not None:
            return text_of(stored, name)
    return read_text(root / name) if (root / name).is_file() else ""


def _before_change(root: Path, artifact: Artifact, name: str) -> bytes | None:
    """None if the working tree's version holds."""
    before = artifact.target or artifact.tree_before or artifact.base
    if before and artifact.tree and top_level(root):
        # By the trees, since a narrowed diff does not name every file that has changed.
        old, new = (read_file(root, tree, name) for tree in (before, artifact.tree))
        if old != new or (artifact.target and old is not None):
            return old or b""
    file = _change_to(root, artifact, name)
    if file is None:
        return None
    if before:
        return read_file(root, before, name) or b""
    return _before_patch(root, file)


def _change_to(root: Path, artifact: Artifact, name: str) -> FileDiff | None:
    """The file may be a link to another, or on a disk that ignores case."""
    names = {name.casefold(), os.path.relpath(os.path.realpath(root / name), root).casefold()}
    text = artifact.text.casefold()
    named = parse_diff(artifact.text) if any(each in text for each in names) else []
    for file in named:
        if file.old_path.casefold() in names:
            return file
        if file.path.casefold() in names:  # It was renamed, so there was no such file before.
            return FileDiff(file.path)
    beside = {file.path.casefold() for file in artifact.left_out}
    return FileDiff(name) if names & beside else None


def _before_patch(root: Path, file: FileDiff) -> bytes:
    """For a patch that applies to no tree here."""
    is_new = not file.old_path or (file.hunks and not file.lines("removed", "kept"))
    wanted = file.old_blob or (None if is_new else f"HEAD:{file.old_path}")
    try:
        return git("cat-file", "blob", wanted, cwd=root, env=for_reading()) if wanted else b""
    except GitError:
        return b""
