"""Telling, from what an agent said, whether asking again can help."""

import re

from council.agents.protocol import FailureKind

# In order: a quota notice often comes with status 429, and must not be retried.
_SIGNS: dict[FailureKind, re.Pattern[str]] = {
    "quota": re.compile(
        r"usage[ _-]limit|(hit|reached) your [\w -]{0,24}limit|(hour|daily|weekly|monthly) limit"
        r"|insufficient[_ ](quota|credits|funds)|out of (quota|credits|extra usage)|credit balance"
        r"|exceeded your (current )?quota|exhausted your [\w ]{0,12}quota|quota (is )?exhausted"
        r"|quota exceeded(?!.*per ?minute)|payment required",
        re.IGNORECASE | re.DOTALL,
    ),
    "auth": re.compile(
        r"\b401\b|unauthori[sz]ed|not logged in|please (run /?)?log ?in|authentication[ _]"
        r"(failed|error|required)|(invalid|incorrect)[ _](x-)?api[ _-]key|api key not valid"
        r"|set an auth method|invalid auth method|no inference provider",
        re.IGNORECASE,
    ),
    "transient": re.compile(
        r"\b(408|429|50[0234]|529)\b|rate[ _-]?limit|too many requests|overloaded|temporar(y|ily)"
        r"|service unavailable|bad gateway|connection (reset|refused|error)|econnreset",
        re.IGNORECASE,
    ),
}


def classify(message: str, status: int | None = None) -> FailureKind:
    """The kind of failure that an error message and its HTTP status, if known, describe."""
    said = next((kind for kind, sign in _SIGNS.items() if sign.search(message)), None)
    if said == "quota" or status == 402:
        return "quota"
    if status is None:
        return said or "failed"
    if status == 401 or said == "auth":
        return "auth"
    return "transient" if status in (408, 409, 429) or status >= 500 else "failed"
