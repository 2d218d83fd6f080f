"""Making untrusted text safe to show."""

import difflib
import re
from collections.abc import Collection

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Control characters but tab and newline, direction overrides, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without anything that a terminal would obey."""
    return _UNPRINTABLE.sub("", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str, limit: int | None = None) -> str:
    """Printable text on a single line, cut between words to `limit` characters if one is given."""
    line = " ".join(printable(text).split())
    if limit is None or len(line) <= limit:
        return line
    whole_words = line[:limit].rpartition(" ")[0]
    # A long path, or a script that has no spaces, is better cut than dropped.
    return (whole_words if len(whole_words) >= limit // 2 else line[: limit - 1]) + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def size(text: str) -> int:
    """Prompts are budgeted in bytes: tokens differ from model to model."""
    return len(text.encode())


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def suggestion(word: str, known: Collection[str]) -> str:
    """What to say of a name that is not known."""
    near = difflib.get_close_matches(word, known, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(known)}"


def clip(text: str, most_bytes: int | None) -> str:
    """At most about that much, cut at the end of a line or else of a word, and saying so."""
    if most_bytes is None or size(text) <= most_bytes:
        return text
    head = text.encode()[:most_bytes].decode(errors="ignore")
    whole = head.rpartition("\n")[0] or head.rpartition(" ")[0] or head
    return f"{whole}\n[The rest did not fit.]"
