"""Tokens and money."""

from collections.abc import Iterable

from council.core.record import Record


class Usage(Record):
    """`input_tokens` includes `cached_tokens`. A cost that cannot be known is None."""

    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None


def total(usages: Iterable[Usage]) -> Usage:
    """The sum. One unknown cost makes it unknown: a part must not pass for the whole."""
    parts = [usage for usage in usages if usage.calls]
    costs = [part.cost_usd for part in parts if part.cost_usd is not None]
    return Usage(
        calls=sum(part.calls for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        cached_tokens=sum(part.cached_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        cost_usd=round(sum(costs), 6) if parts and len(costs) == len(parts) else None,
    )
