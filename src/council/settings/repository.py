"""A repository's council.toml: which version of it holds, and what it may not say."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from council.artifacts.base_files import read_at_base
from council.core.artifact import Artifact
from council.errors import CouncilError
from council.settings.agent_entry import USER_ONLY
from council.settings.options import LoopOptions, declarations

REPOSITORY_FILE = "council.toml"


def repository_text(root: Path, artifact: Artifact | None) -> str:
    """A change cannot loosen its own review: the base's version holds."""
    return read_at_base(root, artifact, REPOSITORY_FILE)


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
