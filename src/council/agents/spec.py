"""An agent as data: enough to reach it again when a run is resumed, and never a key."""

from pathlib import Path
from typing import Literal

from council.core.record import Record

UNKNOWN_FAMILY = "unknown"

Effort = Literal["low", "medium", "high"]


class Price(Record):
    """US dollars for a million tokens."""

    input: float
    output: float


class HeaderSource(Record):
    """Where an agent's HTTP headers are written. They may be secret, so a run stores only this."""

    file: Path
    agent: str


class AgentSpec(Record):
    name: str
    """As the person wrote it: "codex", "openai:MODEL", or a name from the configuration."""
    kind: Literal["cli", "api", "command", "local", "pane", "self", "acp"]
    family: str = UNKNOWN_FAMILY
    provider: str | None = None
    """Which agent CLI, or which API. None with a `base_url`: OpenAI Chat Completions."""
    model: str | None = None
    command: tuple[str, ...] = ()
    base_url: str | None = None
    api_key_env: str | None = None
    headers_from: HeaderSource | None = None
    max_prompt_bytes: int = 400_000
    concurrency: int = 8
    """How many calls it takes at once. A call's deadline starts when its turn comes."""
    price: Price | None = None
    effort: Effort | None = None
    max_output_tokens: int | None = None
    compact: bool = False
    """A small model, which gets the short prompts."""
