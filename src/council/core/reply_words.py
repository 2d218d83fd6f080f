"""The words that models write for a vote, a severity or a stance, and what each one means."""

import re
from typing import Literal

Vote = Literal["approve", "object"]
Severity = Literal["blocker", "major", "minor"]
Position = Literal["agree", "dispute", "unsure"]

OBJECTING_WORDS = (
    r"object(?:s|ed|ing|ions?)?|reject(?:s|ed|ion)?|disapproved?|block(?:s|ed)?|den(?:y|ied)|"
    r"declined?|opposed?|veto|nack|fail(?:ed)?|revise|rework|iterate|no go|"
    r"request(?:s|ed|ing)? ?changes?|changes? ?(?:requested|required|needed)|"
    r"needs? ?(?:changes?|work|revisions?|fixes)|(?:do not|don't|cannot|not) (?:approved?|merge)"
)
# An approval must be the whole of the vote: anything more may be a condition.
_APPROVAL = re.compile(
    r"(?:i )?(?:approv(?:e|es|ed|al)|accept(?:ed)?|lgtm|looks good(?: to me)?|ship(?: it)?|yes|"
    r"no objections?|\+1)(?: with (?:minor )?(?:nits?|comments?|notes?|suggestions?))?"
)
_OBJECTION = re.compile(
    rf"(?:i |strong(?:ly)? )*+(?:{OBJECTING_WORDS})\b(?! ?[|/?]| or )|no$|false$"
)
_CONDITION = re.compile(
    r"\b(?:condition\w*|if|once|after|unless|pending|provided|subject|but|with)\b"
)
_SEVERITIES: dict[Severity, re.Pattern[str]] = {
    "blocker": re.compile(
        r"(?<!non )(?<!not )(?<!not a )\b(?:block(?:ers?|ing)?|crit(?:ical)?|fatal|severe|urgent|"
        r"catastrophic|show ?stopper|must fix|highest|very high|p0|s(?:ev)? ?0)\b"
    ),
    "major": re.compile(
        r"\b(?:major|high|medium|moderate|important|serious|significant|error|warning|p[12])\b"
    ),
    "minor": re.compile(
        r"\b(?:minor|low(?:est)?|nit(?:s|pick)?|trivial|info(?:rmational)?|suggestions?|style|note|"
        r"cosmetic|optional|non ?blocking|p[345])\b"
    ),
}
_AGREEMENT = re.compile(
    r"(?:i |partial(?:ly)? |partly )?(?:agree|confirm|accept|support|concur|valid|yes|true)"
)
_DISPUTE = re.compile(
    r"(?:i )?(?:disput|disagree|reject|refut|invalid|wrong|incorrect|withdr[ae]w|retract|false|no$)"
)


def vote_named(written: object) -> Vote | None:
    """None for a vote that is unknown, conditional or given both ways."""
    if isinstance(written, list):
        votes = {vote_named(each) for each in written}
        return votes.pop() if len(votes) == 1 else None
    words = _plain(written)
    if _APPROVAL.fullmatch(words):
        return "approve"
    return "object" if written == "-1" or _OBJECTION.match(words) else None


def withholds_approval(written: object) -> bool:
    """Whether a vote that cannot be counted sets a condition, or objects among other things."""
    if isinstance(written, list):
        return any(withholds_approval(each) for each in written)
    vote = vote_named(written)
    return vote == "object" or (vote is None and bool(_CONDITION.search(_plain(written))))


def severity_named(written: object) -> Severity | None:
    """The heaviest that it mentions."""
    words = _plain(written)
    return next((name for name, pattern in _SEVERITIES.items() if pattern.search(words)), None)


def position_named(written: object) -> Position:
    words = _plain(written)
    return "agree" if _AGREEMENT.match(words) else "dispute" if _DISPUTE.match(words) else "unsure"


def _plain(written: object) -> str:
    return " ".join(re.sub(r"[-_*`.!()✅👍❌]", " ", str(written)).lower().split())
