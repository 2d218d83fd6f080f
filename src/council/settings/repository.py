"""A repository's council.toml: which version of it holds, and what it may not say."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from council.artifacts.base_files import read_at_base
from council.core.artifact import Artifact
from council.errors import CouncilError
from council.settings.agent_entry import user_only_keys
from council.settings.options import LoopOptions, ReviewOptions, declarations

REPOSITORY_FILE = "council.toml"
_DECLARED = declarations(ReviewOptions) | declarations(LoopOptions)


def repository_text(root: Path, artifact: Artifact | None) -> str:
    """A change cannot loosen its own review: the base's version holds."""
    return read_at_base(root, artifact, REPOSITORY_FILE)


def trusted(
    repository: Mapping[str, Any], user: Mapping[str, Any], user_file: Path
) -> Mapping[str, Any]:
    """The repository's settings, less any that would loosen the user's own."""
    if refusal := next(_refusals(repository, user), None):
        raise CouncilError(
            f"the repository's {REPOSITORY_FILE} cannot set {refusal}. Move that to {user_file}, "
            "or to a file that you pass with --config"
        )
    return {
        name: _stricter(name, user[name], value) if name in user else value
        for name, value in repository.items()
        if name not in _DECLARED or _DECLARED[name].option.repository
    }


def _stricter(name: str, user: Any, repository: Any) -> Any:
    if name == "leave_out":
        return user
    if name == "trigger":
        return repository | user
    choose = _DECLARED[name].option.stricter if name in _DECLARED else None
    return choose(user, repository) if choose else repository


def _refusals(repository: Mapping[str, Any], user: Mapping[str, Any]) -> Iterator[str]:
    yours = "only you may choose what is run, what it costs and where your code is sent"
    for name, declared in _DECLARED.items():
        if repository.get(name) and not declared.option.repository:
            yield f"`{name}`: that is for you alone to choose"
    for name, entry in repository.get("agents", {}).items():
        for key in [key for key, value in entry if value is not None]:
            if key in user_only_keys(name, entry):
                yield f"`agents.{name}.{key}`: {yours}"
            if name in user.get("agents", {}):
                yield f"`agents.{name}.{key}`: it may not redefine your agents"
        if name in user.get("agents", {}):
            yield f"`agents.{name}`: it may not redefine your agents"
    named = [*repository.get("seats", ()), *map(repository.get, ("chair", "planner", "executor"))]
    for agent in filter(None, named):
        if agent.rpartition("=")[2].strip().startswith("local:"):
            yield f"`{agent}`: {yours}"
