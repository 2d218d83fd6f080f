"""A repository's council.toml: which version of it holds, and what it may not say."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from council.artifacts.diff import parse_diff
from council.core.artifact import Artifact
from council.errors import CouncilError
from council.settings.agent_entry import USER_ONLY
from council.settings.options import LoopOptions, declarations
from council.system.git import GitError, git
from council.system.text import read_text, text_of

REPOSITORY_FILE = "council.toml"


def repository_text(root: Path, artifact: Artifact | None) -> str:
    """A change cannot loosen its own review: if it touches the file, the base's version holds."""
    path = root / REPOSITORY_FILE
    # The file may be a link to another, which the change could edit instead.
    names = {REPOSITORY_FILE, os.path.relpath(path.resolve(), root).casefold()}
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
        return text_of(git("cat-file", "blob", name, cwd=root), REPOSITORY_FILE)
    except GitError:
        return ""


def trusted(
    repository: Mapping[str, Any], user: Mapping[str, Any], user_file: Path
) -> Mapping[str, Any]:
    """The repository's settings, unless one runs a program, reads a file or sends data away."""
    options, agents = declarations(LoopOptions).values(), repository.get("agents", {})
    refused = [o.name for o in options if not o.option.repository and repository.get(o.name)]
    refused += [
        f"agents.{name}.{key}"
        for name, entry in agents.items()
        for key in USER_ONLY
        if getattr(entry, key) or name in user.get("agents", {})
    ]
    named = [*repository.get("seats", ()), *map(repository.get, ("chair", "planner", "executor"))]
    refused += [n for n in named if n and n.rpartition("=")[2].strip().startswith("local:")]
    refused += [f"agents.{name}" for name, entry in agents.items() if entry.provider == "local"]
    if refused:
        raise CouncilError(
            f"the repository's {REPOSITORY_FILE} cannot set `{refused[0]}`: it may not name a "
            "command, a check, a URL, a key or a file, nor redefine your agents. Move that to "
            f"{user_file}, or to a file that you pass with --config"
        )
    return repository
