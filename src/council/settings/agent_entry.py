"""An `[agents.NAME]` table of a settings file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field

from council.agents.acp.catalog import ACP_AGENTS
from council.agents.api.catalog import PROVIDERS
from council.agents.cli.catalog import CLIS
from council.agents.spec import Effort, HeaderSource, Price
from council.core.record import Record
from council.settings.options import Count, Texts

SELF = "self"
BUILT_IN_AGENTS = (*CLIS, *ACP_AGENTS, *PROVIDERS, "local", SELF)
_USER_ONLY = (
    *("command", "acp", "base_url", "api_key_env", "headers", "headers_from"),
    *("price", "effort", "max_output_tokens"),
)

_HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+$")]
_HeaderValue = Annotated[str, Field(pattern=r"^[ -~]*$")]


class AgentEntry(Record):
    model_config = ConfigDict(extra="forbid")

    command: Texts | None = Field(default=None, min_length=1)
    """A program and its arguments. It reads the prompt on standard input and prints the reply."""
    acp: Texts | None = Field(default=None, min_length=1)
    """A program that speaks the Agent Client Protocol, and its arguments."""
    base_url: str | None = Field(default=None, pattern=r"^https?://[^\s/@]+(/\S*)?$")
    """The address of an API. With no `provider`, it must speak OpenAI's Chat Completions."""
    provider: str | None = None
    """The built-in agent that this one is a variant of, such as `claude` or `openai`."""
    model: str | None = None
    """The model's name, as its provider spells it."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    """The environment variable that holds the key."""
    headers: dict[_HeaderName, _HeaderValue] | None = Field(default=None, exclude=True, repr=False)
    """Extra HTTP headers. They may be secret, so they are not stored with a run."""
    # Filled in by council, so that a resumed run can read the headers again.
    headers_from: HeaderSource | None = None
    family: str | None = None
    """Its model family, where council cannot tell that from the model."""
    max_prompt_bytes: Count | None = None
    """The largest prompt that it takes. A larger artifact is split."""
    max_output_tokens: Count | None = None
    """The most that one reply may use, thinking included."""
    effort: Effort | None = None
    """How hard it thinks: `low`, `medium` or `high`."""
    concurrency: Count | None = None
    """How many calls it takes at once."""
    price: Price | None = None
    """US dollars for a million tokens, as in `{ input = 3, output = 15 }`."""


def user_only_keys(name: str, entry: AgentEntry) -> set[str]:
    """The keys that a repository's file may not set in that entry.

    They run a program, cost money, download a model, or change what a built-in name means.
    """
    keys, (kind, _, model) = set(_USER_ONLY), name.partition(":")
    provider = entry.provider or kind
    if provider.partition(":")[0] == "local":
        keys |= {"provider", "model"}
    if kind in BUILT_IN_AGENTS and provider != kind:
        keys.add("provider")
    if kind in BUILT_IN_AGENTS and model and entry.model != model:
        keys.add("model")
    return keys


def with_header_sources(entries: Mapping[str, AgentEntry], file: Path) -> dict[str, AgentEntry]:
    """The entries of a settings file, where each that has headers also says which file that is."""
    return {
        name: entry.copy_with(headers_from=HeaderSource(file=file.absolute(), agent=name))
        if entry.headers
        else entry
        for name, entry in entries.items()
    }
