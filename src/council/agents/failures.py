"""Telling whether asking an agent again can help.

Each agent first reads its own error codes and fields. What they leave open is decided here, by
the HTTP status and last by the wording that providers share.
"""

import re
from collections.abc import Mapping

from council.agents.protocol import FailureKind

Wording = Mapping[FailureKind, str]
"""For each kind of failure, a pattern of the messages that mean it. The first to match wins."""

_COMMON_WORDING: Wording = {
    "quota": (
        r"(?<!not your )usage[ _-]limit|(hour|daily|weekly|monthly) limit|spend(ing)? cap"
        r"|(hit|reached) your (?!rate)[\w -]{0,24}limit|credit balance|payment required"
        r"|insufficient[_ ](quota|credits|funds|balance)|out of (quota|credits|extra usage)"
        r"|exceeded your (current )?quota|exhausted your [\w ]{0,12}quota|quota (is )?exhausted"
        r"|(?<!disk )quota exceeded"
    ),
    "auth": (
        r"unauthori[sz]ed|not logged in|please (run /?)?(log|sign) ?in|api key not valid"
        r"|authentication[ _](failed|error|required)|(invalid|incorrect)[ _](x-)?api[ _-]key"
    ),
    "transient": (
        r"rate[ _-]?limit|too many requests|overloaded|at capacity|temporarily|bad gateway"
        r"|temporary (error|failure)|service unavailable|gateway time-?out|request timed out"
        r"|connection (reset|refused|error|lost)|econnreset|econnrefused"
    ),
}
# A number is a status only where the text says so: "line 401" of a traceback is none.
_STATUS = re.compile(
    r"(?:^|\b(?:status|status[ _]?code|HTTP(?:/[\d.]+)?|error|code)\b[\"':= (]{1,4})([45]\d\d)\b",
    re.IGNORECASE,
)
_DELAY = re.compile(
    r"(?:retry|retrying|try again)[ -]?(?:in|after|delay)[\"': ]{1,4}(\d+(?:\.\d+)?) ?"
    r"(ms|s|sec|seconds?|m|min|minutes?)\b",
    re.IGNORECASE,
)
_PER_MINUTE = re.compile(r"per[ _-]?minute", re.IGNORECASE)
_PER_DAY = re.compile(r"per[ _-]?day|daily|limit: 0\b", re.IGNORECASE)
_LONGEST_PASSING_SECONDS = 300


def classify(message: str, status: int | None = None) -> FailureKind:
    """The kind of failure that an error message and its HTTP status, if known, describe."""
    status = status or status_in(message)
    if status == 401:
        return "auth"
    if status == 402:
        return "quota"
    if status and (status in (408, 409) or status >= 500):
        return "transient"
    # Providers send 429 both for a limit that passes and for one that does not, and they report
    # an empty account or a bad key under 400 and 403 too. Only the words tell these apart.
    said = match_wording(message, _COMMON_WORDING)
    if said == "quota":
        return "transient" if _passes_soon(message) else "quota"
    if status == 429:
        return "transient"
    return said if said and (status is None or said == "auth") else "failed"


def match_wording(message: str, wording: Wording) -> FailureKind | None:
    matches = (kind for kind, words in wording.items() if re.search(words, message, re.IGNORECASE))
    return next(matches, None)


def status_in(message: str) -> int | None:
    """The HTTP status that a message quotes."""
    found = _STATUS.search(message)
    return int(found[1]) if found else None


def retry_delay(message: str) -> float | None:
    """The seconds to wait that a message asks for, as in "Please retry in 12.5s"."""
    found = _DELAY.search(message)
    if not found:
        return None
    unit = found[2].lower()
    return float(found[1]) * (0.001 if unit == "ms" else 60 if unit.startswith("m") else 1)


def _passes_soon(message: str) -> bool:
    """Google words its per-minute limit like its daily one, and gives a delay with both."""
    if _PER_DAY.search(message):
        return False
    delay = retry_delay(message)
    return bool(_PER_MINUTE.search(message)) if delay is None else delay <= _LONGEST_PASSING_SECONDS
