"""Figures that a model states and nothing backs."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

_UNITS = {
    "ns": r"ns|nanoseconds?",
    "us": r"[µμ]s|microseconds?",
    "ms": r"ms|msecs?|milliseconds?",
    "s": r"s|secs?|seconds?",
    "min": r"mins?|minutes?",
    "h": r"h|hrs?|hours?",
    "day": r"days?",
    "week": r"weeks?",
    "month": r"months?",
    "year": r"years?",
    "byte": r"bytes?",
    "kb": r"ki?b|kilobytes?",
    "mb": r"mi?b|megabytes?",
    "gb": r"gi?b|gigabytes?",
    "tb": r"ti?b|terabytes?",
    "bandwidth": r"[kmg]bps|[kmg]bit/s",
    "rate": r"rps|qps|tps|rpm|[a-z]+(?: ?/ ?| per )(?:s|sec|second|min|minute|h|hour|day|month)",
    "percent": r"%|percent|per cent",
    "times": r"x|×|times (?:faster|slower|more|larger|bigger|cheaper)",  # noqa: RUF001
    "money": r"usd|eur|gbp|dollars?|euros?|cents?",
}
_NUMBER = r"\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,9})?"
_SCALE = r"(?:k|m| thousand| million| billion)"
_FIGURE = re.compile(
    rf"(?<![\w.])(?:[$€£] ?(?P<price>{_NUMBER})(?P<price_scale>{_SCALE})?"
    rf"|(?P<number>{_NUMBER})(?P<scale>{_SCALE})??[ -]?"
    rf"(?:{'|'.join(f'(?P<{name}>{spelling})' for name, spelling in _UNITS.items())}))(?!\w)",
    re.IGNORECASE,
)
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "billion": 10**9}


def _quantity(figure: re.Match[str]) -> tuple[Decimal, str | None]:
    """What a figure means, so that "30s" backs "30 seconds"."""
    amount = Decimal((figure["price"] or figure["number"]).replace(",", ""))
    scale = (figure["price_scale"] or figure["scale"] or "").strip().lower()
    return amount * _SCALES.get(scale, 1), "money" if figure["price"] else figure.lastgroup


def unbacked(statements: Iterable[str], sources: Iterable[str]) -> list[str]:
    """The times, sizes, rates, prices and percentages in `statements` that no source holds."""
    stated = {found[0]: _quantity(found) for text in statements for found in _FIGURE.finditer(text)}
    if not stated:
        return []
    backed = {_quantity(found) for text in sources for found in _FIGURE.finditer(text)}
    return [figure for figure, quantity in stated.items() if quantity not in backed]


def mark_unverified(text: str, unverified: Collection[str]) -> str:
    """The text with "(unverified)" after each of those figures."""
    return _FIGURE.sub(
        lambda found: f"{found[0]} (unverified)" if found[0] in unverified else found[0], text
    )
