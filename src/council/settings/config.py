"""The settings of a council, resolved from the flags and the settings files."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails

from council.core.artifact import Artifact
from council.core.record import Record
from council.core.text import suggestion
from council.errors import CouncilError
from council.settings.agent_entry import AgentEntry, with_header_sources
from council.settings.options import LoopOptions, ReviewOptions, Texts
from council.settings.repository import REPOSITORY_FILE, repository_text, trusted
from council.system.text import read_text
from council.trigger import TriggerRule

Layer = Mapping[str, Any]
"""The settings that one source gives, by name. Those that it leaves out are absent."""


class PerspectiveEntry(Record):
    model_config = ConfigDict(extra="forbid")

    prompt: str = Field(pattern=r"\S")
    """The method that the seat follows."""
    plan: str = ""
    """The questions that it asks of a plan or another file."""
    diff: str = ""
    """The questions that it asks of a change."""
    decision: str = ""
    """The questions that it asks of a proposal or a choice."""


@with_config(extra="forbid")
@dataclass(frozen=True, kw_only=True)
class Settings(ReviewOptions, LoopOptions):
    """The options, and what only a settings file can say."""

    version: Literal[1] = 1
    """The version of the file's format, which is 1."""
    leave_out: Texts | None = None
    """gitignore patterns for files that seats do not read. They replace the built-in list."""
    agents: dict[str, AgentEntry] = field(default_factory=dict)
    # The [perspectives.NAME] tables.
    definitions: dict[str, PerspectiveEntry] = field(default_factory=dict)
    trigger: dict[str, TriggerRule] = field(default_factory=dict)


_TABLES: dict[str, type[Record]] = {
    "agents": AgentEntry,
    "definitions": PerspectiveEntry,
    "trigger": TriggerRule,
}

# What was set for five seats gives way to `quick`, unless it is set together with it.
_OF_A_FULL_COUNCIL = ("chair", "threshold", "min_families")


def _without_nulls(given: Any) -> Any:
    return {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given


StoredSettings = Annotated[Settings, BeforeValidator(_without_nulls)]
"""In a run's record. Version 1 wrote null for every default."""


def user_file() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder, "council", "config.toml")


def load_settings(
    root: Path,
    flags: Layer | None = None,
    explicit: Path | None = None,
    artifact: Artifact | None = None,
    earlier: Settings | None = None,
) -> Settings:
    """Flags beat `explicit`, then an `earlier` run's, the repository's file and the user's."""
    user = _parse(read_text(user_file()), str(user_file())) if user_file().exists() else {}
    repository = _parse(repository_text(root, artifact), str(root / REPOSITORY_FILE))
    layers = [
        user,
        trusted(repository, user, user_file()),
        _without_nulls(vars(earlier)) if earlier else {},
        _parse(read_text(explicit), str(explicit)) if explicit else {},
        flags or {},
    ]
    merged: dict[str, Any] = {}
    for layer in layers:
        if layer.get("quick"):
            merged = {key: value for key, value in merged.items() if key not in _OF_A_FULL_COUNCIL}
        for key, value in layer.items():
            merged[key] = {**merged.get(key, {}), **value} if key in _TABLES else value
    return Settings(**merged)


def checked(given: Mapping[str, object], source: str | None = None) -> Layer:
    """Settings from the file `source` or from flags, with any mistake in the person's terms."""
    given = _without_nulls(dict(given))
    try:
        settings = _validator().validate_python(given) if given else Settings()
    except ValidationError as error:
        said = _explain(error.errors()[0], is_flag=source is None)
        raise CouncilError(f"{source}: {said}" if source else said) from error
    return {name: getattr(settings, name) for name in given}


@cache
def _validator() -> TypeAdapter[Settings]:
    return TypeAdapter(Settings)


def _explain(problem: ErrorDetails, is_flag: bool) -> str:
    steps = [str(step) for step in problem["loc"]]
    key = ".".join(steps).replace("definitions.", "perspectives.")
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        table = _TABLES.get(steps[0])
        known = table.model_fields if table else [each.name for each in fields(Settings)]
        hint = suggestion(steps[-1], [name for name in known if name != "definitions"])
        return f"unknown key '{key}'. {hint}"
    name = "--" + steps[0].replace("_", "-") if is_flag else key
    return f"{name}: {problem['msg'].removeprefix('Value error, ')}"


def _parse(text: str, source: str) -> Layer:
    try:
        given = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CouncilError(f"{source} is not valid TOML: {error}") from error
    if isinstance(given.get("perspectives"), dict):
        given["definitions"] = given.pop("perspectives")
        # TOML cannot hold both a list and tables under one key.
        given["perspectives"] = given["definitions"].pop("seated", None)
    layer = checked(given, source)
    if "agents" not in layer:
        return layer
    return {**layer, "agents": with_header_sources(layer["agents"], Path(source))}
