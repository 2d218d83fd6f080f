"""What council must know about an agent CLI."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from council.agents.failures import Wording
from council.agents.protocol import FailureKind, Request
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.core.usage import Usage
from council.system.environment import BASIC_VARIABLES
from council.system.process import Finished
from council.system.text import decode

HOST_VARIABLES = ("CLAUDE", "CODEX_", "GEMINI_", "OPENCODE", "HERMES_", "ANTHROPIC_", "OPENAI_")
"""How the variables begin that belong to one agent CLI, which may be the one running council."""
_SHORTEST_SILENCE_SECONDS = 20
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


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
    login_problem: str | None = None
    """What is wrong with its login, where there is more to say than that it has none."""


@dataclass(frozen=True)
class CliCall:
    request: Request
    executable: str
    spec: AgentSpec
    scratch: Path
    """The CLI's own temporary folder, which is removed afterwards."""
    hidden: tuple[Path, ...]
    sandboxed: bool
    is_patient: bool
    """Whether the model may be silent until the deadline."""

    @property
    def writes(self) -> bool:
        return self.request.stage == "implement"

    @property
    def tree(self) -> Path | None:
        """The files that its tools work on. A reviewer gets the copy of the tree under review."""
        return (None if self.writes else self.request.checkout) or self.request.repository

    @property
    def longest_silence(self) -> float:
        """The seconds after which a model that sends nothing is given up, to be asked again."""
        share = 1 if self.is_patient else 1 / 4
        return max(self.request.timeout * share, _SHORTEST_SILENCE_SECONDS)


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    stdin: str
    variables: Mapping[str, str] = field(default_factory=dict)
    in_tree: bool = False
    """Otherwise it starts in an empty folder, where no hook or plugin of the repository is."""
    confined: bool = True
    """Whether its own controls stop writes, and reads of the hidden folders."""
    time_limit: float | None = None
    """For a CLI that would wait for ever on a silent model: when to stop it and ask again."""


@dataclass(frozen=True)
class CliOutput:
    """What a CLI's output says. Its exit status alone proves nothing."""

    text: str = ""
    error: str | None = None
    failure: FailureKind | None = None
    """What kind of error it is, where the CLI's own codes say."""
    status: int | None = None
    retry_after: float | None = None
    model: str | None = None
    usage: Usage = field(default_factory=lambda: Usage(calls=1))


@dataclass(frozen=True)
class Profile:
    name: str
    install: str
    upgrade: str
    login: str
    home: Callable[[], Path]
    """Where it keeps its login and its transcripts."""
    account: Callable[[str | None], Account]
    launch: Callable[[CliCall], Launch]
    read: Callable[[Finished, CliCall], CliOutput]
    interactive: Callable[[AgentSpec], list[str]]
    """Its arguments in a pane. They let it write in the folder where it starts."""
    oldest: str
    """The oldest version that takes council's flags and keeps a reviewer confined."""
    family: str = UNKNOWN_FAMILY
    needs_model: bool = False
    reads_files: Callable[[], bool] = lambda: False
    """Whether, on this machine, a reviewer has working tools on the tree under review."""
    warning: Callable[[], str | None] = lambda: None
    """What the person should know about how it will work on this machine."""
    says_logged_out: Callable[[str, Account], bool] = lambda executable, account: True
    """Asks the CLI itself, when its files show no login."""
    login_expired: Callable[[], bool] = lambda: False
    """Whether its next run will spend a refresh token, if it does not guard that by itself."""
    borrows_logins: bool = False
    """Whether it can use another CLI's login, so that their homes must not be hidden from it."""
    wording: Wording = field(default_factory=dict)
    """Its own error messages, for the failures to which it gives no code."""
    should_stop: Callable[[str], bool] | None = None
    """Whether a line of its output shows that it has begun retries best left to council."""
    max_prompt_bytes: Callable[[str], int] = lambda executable: 400_000


def option(flag: str, value: object) -> list[str]:
    """The flag with its value, or nothing if there is no value."""
    return [f"{flag}={value}"] if value else []


def variable(name: str, value: object) -> dict[str, str]:
    """The variable with its value, or nothing if there is no value."""
    return {name: str(value)} if value else {}


def inherited(*names: str) -> dict[str, str]:
    """Those of council's own variables with these names. A final `*` matches any ending."""
    prefixes = tuple(name[:-1] for name in names if name.endswith("*"))
    return {k: v for k, v in os.environ.items() if v and (k in names or k.startswith(prefixes))}


def basic_variables() -> dict[str, str]:
    """Of NODE_OPTIONS only the choice of certificates is kept: `--require` could load the tree."""
    options = os.environ.get("NODE_OPTIONS", "").split()
    kept = " ".join(word for word in options if re.fullmatch(r"--use-[\w-]+", word))
    return inherited(*BASIC_VARIABLES) | variable("NODE_OPTIONS", kept)


def folder(named_by: str, default: str) -> Path:
    return Path(os.environ.get(named_by) or Path.home() / default)


def settings_text(path: Path) -> str:
    """A CLI's own settings. If they cannot be read, the CLI will be the one to say so."""
    try:
        return decode(path.read_bytes()) or ""
    except OSError:
        return ""


def json_settings(path: Path) -> dict[str, Any]:
    """A CLI's own JSON settings, which may hold comments."""
    return json_object(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", settings_text(path)))


def table(settings: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    """The table under those keys; empty if the person's file has none, or something else there."""
    found: Any = settings
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if isinstance(found, dict) else {}


def text_setting(settings: Mapping[str, Any], key: str) -> str | None:
    return value if isinstance(value := settings.get(key), str) else None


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
