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
    acp: Texts | None = Field(default=None, min_length=1)
    base_url: str | None = Field(default=None, pattern=r"^https?://[^\s/@]+(/\S*)?$")
    provider: str | None = None
    model: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    headers: dict[_HeaderName, _HeaderValue] | None = Field(default=None, exclude=True, repr=False)
    """Left out when the settings are stored with a run, because the values may be secret."""
    headers_from: HeaderSource | None = None
    """Filled in by council, so that a resumed run can read the headers again."""
    family: str | None = None
    max_prompt_bytes: Count | None = None
    max_output_tokens: Count | None = None
    effort: Effort | None = None
    concurrency: Count | None = None
    price: Price | None = None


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
