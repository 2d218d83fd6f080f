"""What `--dry-run` prints."""

from typing import Literal

from council.core.artifact import LeftOut
from council.core.record import Record
from council.core.text import count, dollars


class PlannedSeat(Record):
    name: str
    agent: str
    family: str
    model: str | None
    task: str
    """Its prompt is a prefix followed by this."""


class Preview(Record):
    dry_run: Literal[True] = True
    artifact: str
    seats: list[PlannedSeat]
    chair: str | None
    threshold: int
    min_families: int
    prefixes: list[str]
    """One for each part of the artifact."""
    most_calls: int
    input_tokens: int
    cost_usd: float | None
    left_out: list[LeftOut]
    warnings: list[str]
    related: list[str] = []
    """The places of the related code that is in the prompts, as "path:first-last"."""
    related_bytes: int = 0
    lookups: int = 0
    """How many more calls each seat may ask for in a round. The estimate leaves them out."""

    @property
    def estimate(self) -> str:
        cost = "unknown" if self.cost_usd is None else f"{dollars(self.cost_usd)} before caching"
        return (
            f"{count(len(self.prefixes), 'part')}, up to {count(self.most_calls, 'call')}, about "
            f"{self.input_tokens:,} input tokens. Estimated cost: {cost}"
        )
