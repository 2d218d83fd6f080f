"""An `[agents.NAME]` table of a settings file."""

from pydantic import ConfigDict, Field

from council.agents.spec import Price
from council.core.record import Record
from council.settings.options import Count, Texts

USER_ONLY = ("command", "base_url", "api_key_env", "price")
"""The keys that a repository's file may not set."""


class AgentEntry(Record):
    model_config = ConfigDict(extra="forbid")

    command: Texts | None = Field(default=None, min_length=1)
    base_url: str | None = Field(default=None, pattern=r"^https?://[^\s/@]+(/\S*)?$")
    provider: str | None = None
    model: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")
    family: str | None = None
    max_prompt_bytes: Count | None = None
    concurrency: Count | None = None
    price: Price | None = None
