"""The settings files, their order, and what a repository's file may not say."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field, ValidationError

from council.agents.spec import Price
from council.errors import CouncilError
from council.rules.artifact import Artifact
from council.rules.diff import parse_diff
from council.rules.record import Record
from council.rules.trigger import TriggerRule
from council.settings.options import Count, Options, Strict, Texts, suggestion
from council.system.git import GitError, git
from council.system.text import read_text, text_of

Checked = TypeVar("Checked", bound=Strict)

REPOSITORY_FILE = "council.toml"
# Each runs a program, reads a file outside the change, or sends it somewhere.
_USER_ONLY = ("check", "context", "reproduce", "panes")
_USER_ONLY_IN_AGENTS = ("command", "base_url", "api_key_env", "price")
_TABLES = ("agents", "definitions", "trigger")


class AgentEntry(Strict):
    command: Texts | None = Field(default=None, min_length=1)
    base_url: str | None = Field(default=None, pattern=r"^https?://[^\s/@]+(/\S*)?$")
    provider: str | None = None
    model: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    family: str | None = None
    max_prompt_bytes: Count | None = None
    concurrency: Count | None = None
    price: Price | None = None


class PerspectiveEntry(Strict):
    prompt: str = Field(pattern=r"\S")
    plan: str = ""
    diff: str = ""
    decision: str = ""


class Config(Options):
    version: Literal[1] = 1
    agents: dict[str, AgentEntry] = {}
    definitions: dict[str, PerspectiveEntry] = {}
    """The `[perspectives.NAME]` tables."""
    leave_out: Texts | None = None
    trigger: dict[str, TriggerRule] = {}


def user_file() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder, "council", "config.toml")


def load_config(
    root: Path,
    flags: Options,
    explicit: Path | None = None,
    artifact: Artifact | None = None,
    earlier: Config | None = None,
) -> Config:
    """Flags beat `explicit`, then an `earlier` run's, the repository's file and the user's."""
    user = _parse(read_text(user_file()), str(user_file())) if user_file().exists() else Config()
    repository = _parse(_repository_text(root, artifact), str(root / REPOSITORY_FILE))
    _refuse_untrusted(repository, user)
    named = _parse(read_text(explicit), str(explicit)) if explicit else Config()
    merged: dict[str, Any] = {}
    for layer in (user, repository, earlier or Config(), named, flags):
        for key, value in layer:
            if value is not None:
                merged[key] = {**merged.get(key, {}), **value} if key in _TABLES else value
    return Config.model_construct(**merged)


def checked(shape: type[Checked], fields: dict[str, Any], source: str | None = None) -> Checked:
    """Settings from the file `source` or from flags, with any mistake in the person's terms."""
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        steps = [str(step) for step in problem["loc"]]
        key = ".".join(steps).replace("definitions.", "perspectives.")
        if problem["type"] == "extra_forbidden":
            tables: dict[str, type[Record]] = {
                "agents": AgentEntry,
                "definitions": PerspectiveEntry,
                "trigger": TriggerRule,
            }
            known = [
                name for name in tables.get(steps[0], shape).model_fields if name != "definitions"
            ]
            said = f"unknown key '{key}'. {suggestion(steps[-1], known)}"
        else:
            said = f"{key if source else '--' + steps[0].replace('_', '-')}: {problem['msg']}"
        raise CouncilError(f"{source}: {said}" if source else said) from error


def _parse(text: str, source: str) -> Config:
    try:
        fields = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CouncilError(f"{source} is not valid TOML: {error}") from error
    if isinstance(fields.get("perspectives"), dict):
        fields["definitions"] = fields.pop("perspectives")
        # TOML cannot hold both a list and tables under one key.
        fields["perspectives"] = fields["definitions"].pop("seated", None)
    return checked(Config, fields, source)


def _repository_text(root: Path, artifact: Artifact | None) -> str:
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


def _refuse_untrusted(repository: Config, user: Config) -> None:
    said = [key for key in _USER_ONLY if getattr(repository, key)]
    said += [
        f"agents.{name}.{key}"
        for name, entry in repository.agents.items()
        for key in _USER_ONLY_IN_AGENTS
        if getattr(entry, key) or name in user.agents
    ]
    agents = [*(repository.seats or []), repository.chair, repository.planner, repository.executor]
    said += [
        name for name in agents if name and name.rpartition("=")[2].strip().startswith("local:")
    ]
    said += [
        f"agents.{name}" for name, entry in repository.agents.items() if entry.provider == "local"
    ]
    if said:
        raise CouncilError(
            f"the repository's {REPOSITORY_FILE} cannot set `{said[0]}`: it may not name a "
            "command, a check, a URL, a key or a file, nor redefine your agents. Move that to "
            f"{user_file()}, or to a file that you pass with --config"
        )
