"""Files as they were before a change, so that it cannot set the terms of its own review."""

import os
from pathlib import Path

from council.artifacts.diff import parse_diff
from council.core.artifact import Artifact
from council.system.git import GitError, git
from council.system.text import read_text, text_of


def read_at_base(root: Path, artifact: Artifact | None, name: str) -> str:
    """The file as the change found it. Empty if there was none."""
    path = root / name
    # The file may be a link to another, which the change could edit instead.
    names = {name, os.path.relpath(path.resolve(), root).casefold()}
    is_diff = (
        artifact and artifact.kind == "diff" and any(n in artifact.text.casefold() for n in names)
    )
    for file in parse_diff(artifact.text) if artifact and is_diff else []:
        if names & {file.path.casefold(), file.old_path.casefold()}:
            base = artifact.base if artifact else None
            if base is None and file.old_blob is None:
                return (
                    _stored(root, f"HEAD:{file.old_path}") if file.lines("removed", "kept") else ""
                )
            return _stored(root, f"{base}:{file.old_path}" if base else file.old_blob or "")
    return read_text(path) if path.is_file() else ""


def _stored(root: Path, name: str) -> str:
    try:
        return text_of(git("cat-file", "blob", name, cwd=root), name)
    except GitError:
        return ""
