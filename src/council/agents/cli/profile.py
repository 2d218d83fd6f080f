"""What council must know about an agent CLI."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from council.agents.protocol import Request
from council.agents.spec import UNKNOWN_FAMILY
from council.core.usage import Usage


@dataclass(frozen=True)
class Account:
    """How the person has set the CLI up, as far as its files say."""

    model: str | None = None
    logged_in: bool | None = None
    """None when it cannot be told without a call."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """What it needs beyond the basic environment."""
    billed_key: str | None = None
    """The variable whose key it will use, for want of a login."""


@dataclass(frozen=True)
class CliCall:
    request: Request
    executable: str
    model: str | None
    scratch: Path
    """The CLI's own temporary folder, which is removed afterwards."""
    hidden: tuple[Path, ...]
    sandboxed: bool

    @property
    def writes(self) -> bool:
        return self.request.stage == "implement"

    @property
    def tree(self) -> Path | None:
        """The files that its tools work on. A reviewer gets the copy of the tree under review."""
        return (None if self.writes else self.request.checkout) or self.request.repository

    def model_flag(self, flag: str) -> list[str]:
        return [f"{flag}={self.model}"] if self.model else []


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    stdin: str
    variables: Mapping[str, str] = field(default_factory=dict)
    in_tree: bool = False
    """Otherwise it starts in an empty folder, where no hook or plugin of the repository is."""
    confined: bool = True
    """Whether its own controls stop writes, and reads of the hidden folders."""


@dataclass(frozen=True)
class CliOutput:
    """What a CLI's output says. Its exit status alone proves nothing."""

    text: str = ""
    error: str | None = None
    status: int | None = None
    model: str | None = None
    usage: Usage = field(default_factory=lambda: Usage(calls=1))


@dataclass(frozen=True)
class Profile:
    name: str
    install: str
    login: str
    home: Callable[[], Path]
    """Where it keeps its login and its transcripts."""
    account: Callable[[str | None], Account]
    launch: Callable[[CliCall], Launch]
    read: Callable[[str, CliCall], CliOutput]
    interactive: Callable[[str | None], list[str]]
    """Its arguments in a pane, for a model. They let it write in the folder where it starts."""
    family: str = UNKNOWN_FAMILY
    needs_model: bool = False
    reads_files: Callable[[], bool] = lambda: False
    """Whether, on this machine, a reviewer has working tools on the tree under review."""
    hopeless: Callable[[str], bool] | None = None
    """Whether a line of its output shows that it will only retry in vain."""
    max_prompt_bytes: Callable[[str], int] = lambda executable: 400_000


def inherited(*names: str) -> dict[str, str]:
    """Those of council's own variables with these names. A final `*` matches any ending."""
    prefixes = tuple(name[:-1] for name in names if name.endswith("*"))
    return {k: v for k, v in os.environ.items() if v and (k in names or k.startswith(prefixes))}


def folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def settings_text(path: Path) -> str:
    """A CLI's own settings. If they cannot be read, the CLI will be the one to say so."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def json_object(text: str) -> dict[str, Any]:
    try:
        parsed = json.loads(text)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def events(output: str, kind: str, key: str = "type") -> Iterator[dict[str, Any]]:
    return (event for event in map(json_object, output.split("\n")) if event.get(key) == kind)


def last(output: str, kind: str, key: str = "type") -> dict[str, Any]:
    return [{}, *events(output, kind, key)][-1]


def provider_variables(provider: str) -> dict[str, str]:
    """For a CLI that serves many vendors: the key and address of the one in use, and no other."""
    prefix = provider.upper().replace("-", "_")
    google = ("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY")
    others = {"GOOGLE": google, "GEMINI": google, "AMAZON_BEDROCK": ("AWS_*",)}.get(prefix, ())
    return inherited(f"{prefix}_API_KEY", f"{prefix}_BASE_URL", *others)
