"""What the prose of a reply says about its vote. Prose can withhold an approval, never give one."""

import re

from council.core.reply_words import OBJECTING_WORDS
from council.core.text import printable

_FLAGS = re.IGNORECASE | re.MULTILINE
_WORK = r"(?:this|the) (?:change|plan|patch|diff|pr|pull request|proposal|commit|artifact)"
_OBJECTING = OBJECTING_WORDS.replace(" ", "[ _-]")
_PLAIN_OBJECTION = re.compile(
    r"(?<![\"'“])(?<!if )(?<!would )(?<!should )(?<!do )"
    r"\b(?:I|we)(?:'m|'ll| (?:am|will|must|have to|still|now|also|therefore|do|\w{3,12}ly)){0,3}"
    r" \**(?:object(?:ing)?\b(?! (?:only )?(?:if|when)\b| to (?:F\d|option|finding|nothing|none))"
    rf"|(?:reject|block|oppose)(?:ing)?(?: {_WORK}|(?: this| it)?\**(?:[.:!]|$))"
    r"|request(?:ing)? changes|vote (?:to )?\**(?:object|reject|against|no\b)"
    r"|(?:cannot|can't|can not|do not|don't|won't|will not) (?:approve|sign off))"
    r"|(?<!blind )(?<!first )(?<!earlier )(?<!initial )(?<!previous )(?<!original )(?<!1 )"
    r"\b(?:vote|verdict|final (?:answer|decision))(?:[\"'*]{0,3} ?[:=>]| is| to)[\s\"'*:]{0,8}"
    rf"(?:{_OBJECTING})\b(?! ?\|)"
    rf"|^[#*> ]{{0,8}}(?:object|reject(?:ed)?|request[ _]changes|changes requested)[*.! ]{{0,8}}$"
    rf"|\b(?:{_WORK}|this) (?:must|should|can) ?not be (?:merged|approved|shipped)"
    r"|(?:^|(?<=[.!:;] ))\**(?:do not|don't) (?:merge|ship)(?: this| it| yet)?\**(?:[.:!,]|$)",
    _FLAGS,
)
_LIKELY_OBJECTION = re.compile(
    r"^[-#*>\[\d. ]{0,8}(?:objection|object|reject(?:ed)?|blocker|critical|nack)\b"
    r"|\b(?:must|needs? to|has to) be (?:fixed|changed|addressed)|\bneeds (?:changes|work)\b"
    r"|\bnot (?:ready|safe) (?:to|for)\b|\b(?:must|should|can) ?not (?:be )?(?:merge|ship)"
    r"|(?<!not )\b(?:is|as) a blocker\b|\brequesting changes\b|\bchanges requested\b",
    _FLAGS,
)
_QUOTED = re.compile(r"(?<!`)`[^`\n]{1,300}+`|^ {0,3}>.*", re.MULTILINE)
_MARKUP = re.compile(r"```|~~~|</\w{1,30}>|<\|\w{1,30}\|>|<!-- council:done [^<>]{0,200}>")
_COURTESY = re.compile(
    r"\b(?:let me know|feel free|happy to|hope th\w+)\b(?: if(?: you need)?)?", _FLAGS
)
_CLOSING = re.compile(
    r"\b(?:thanks?|cheers|regards|approv\w+|lgtm|good|fine|solid|sound|nice|great|clean|ready|"
    r"safe|done|complete|end of|(?:my|the|final) (?:review|answer|assessment|verdict|vote)|"
    r"tokens? used|usage|cost|session|elapsed)\b",
    _FLAGS,
)
_ALL_CLEAR = re.compile(
    r"\b(?:no|nothing) (?:\w+ )?(?:issues?|concerns?|blockers?|blocks|blocking|objections?|"
    r"findings?|problems?|defects?|questions?|changes?|else|further|more)\b",
    _FLAGS,
)
_SECOND_THOUGHT = re.compile(
    r"\b(?:but|however|although|though|except|wait|actually|not|no|never|cannot|must|should|"
    r"needs?|if|once|after|before|unless|until|pending|provided|assuming|would|was|draft|example|"
    r"ignore|disregard|scratch|instead|far from|(?:object|reject|block|withdr|retract|"
    r"chang(?:ed|ing)|revis|wrong|leak|bug|fail|broke|break|crash|miss|vulnerab|inject)\w*)\b|"
    r"n['\u2019]t\b|[{?]|\A,",
    _FLAGS,
)
_LONGEST_CLOSING = 400
_NOT_FINAL = re.compile(
    r"\b(?:(?<!the )(?<!this )draft|tentative\w*|provisional\w*|preliminary|example|e\.g|"
    r"would (?:look|be|read|say|write|reply|answer))\b[^.!?]*+\Z",
    re.IGNORECASE,
)
_ERROR_OPENING = re.compile(
    r"[\W\d]{0,12}(?:!?doctype|html|head\b|\?xml|traceback|fatal:|usage:|http/|"
    r"(?:\w{1,30} ?)?(?:error|exception)\W{0,2}[:(\d]|you(?:'ve| have) (?:hit|reached|exceeded)|"
    r"(?:(?:I'm )?sorry, )?(?:but )?I(?: can't| cannot|(?:'m| am) unable to) (?:help|assist))",
    re.IGNORECASE,
)
_ERROR_NOTICE = re.compile(
    r"\b(?:bad gateway|gateway time-?out|service unavailable|internal server error|overloaded|"
    r"too many requests|(?:usage|rate) limit (?:reached|exceeded)|quota exceeded|try again|"
    r"unauthorized|forbidden|not logged in|please (?:log ?in|run)|invalid api key|credit balance|"
    r"something went wrong|an error occurred|connection (?:refused|reset|error)|timed out)\b",
    re.IGNORECASE,
)
_MOST_WORDS_IN_A_NOTICE = 12


def plain_objection(prose: str) -> str | None:
    """The text from the line on which the writer says, in so many words, that they object."""
    return _from_line_of(_PLAIN_OBJECTION, prose)


def likely_objection(prose: str) -> str | None:
    """The same for words that objections use, but that an approval's reasoning may use too."""
    return _from_line_of(_LIKELY_OBJECTION, prose)


def is_closing_remark(text: str) -> bool:
    """Whether text that follows an approval surely leaves it standing.

    A retraction can be worded in any way and any language, so it is the harmless that is listed.
    """
    text = _MARKUP.sub("", printable(text)).strip()
    if len(text) > _LONGEST_CLOSING:
        return False
    text = _COURTESY.sub("thanks", _ALL_CLEAR.sub("fine", text))
    sentences = [part for part in re.split(r"[.!;]\s|\n", text) if re.search(r"[^\W\d_]", part)]
    return not _SECOND_THOUGHT.search(text) and all(map(_CLOSING.search, sentences))


def introduces_a_draft(text: str) -> bool:
    """Whether the text ends by calling what comes next a draft or an example."""
    lead_in = text[-200:].rstrip().removesuffix("json").rstrip("`\n\r ").rpartition("\n")[2]
    return bool(_NOT_FINAL.search(lead_in))


def is_junk(text: str) -> bool:
    """Whether it is an error page, a notice or a few stray characters, and no start of a review."""
    text = text.strip()
    words = re.findall(r"[^\W\d_]+", text)
    if _ERROR_OPENING.match(text):
        return True
    if len(words) <= _MOST_WORDS_IN_A_NOTICE and _ERROR_NOTICE.search(text):
        return True
    is_unspaced_script = sum(len(word) for word in words if not word.isascii()) > 3
    return len(words) < 2 and not is_unspaced_script and not text.startswith(("{", "```"))


def _from_line_of(pattern: re.Pattern[str], prose: str) -> str | None:
    unquoted = _QUOTED.sub(lambda quoted: " " * len(quoted[0]), prose).replace("\u2019", "'")
    found = pattern.search(unquoted.replace("\r", "\n"))
    return prose[prose.rfind("\n", 0, found.start()) + 1 :].strip() if found else None
