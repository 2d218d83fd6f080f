"""An `[agents.NAME]` table of a settings file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field

from council.agents.spec import Effort, HeaderSource, Price
from council.core.record import Record
from council.settings.options import Count, Texts

USER_ONLY = (
    *("command", "acp", "base_url", "api_key_env", "headers", "headers_from"),
    *("price", "effort", "max_output_tokens"),
)
"""The keys that a repository's file may not set: they run a program, send data or cost money."""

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


def with_header_sources(entries: Mapping[str, AgentEntry], file: Path) -> dict[str, AgentEntry]:
    """The entries of a settings file, where each that has headers also says which file that is."""
    return {
        name: entry.copy_with(headers_from=HeaderSource(file=file.absolute(), agent=name))
        if entry.headers
        else entry
        for name, entry in entries.items()
    }
