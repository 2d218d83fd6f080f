"""Bringing the fields of a reply from the forms that models write to the ones that were asked for.

None of these functions raises: a badly formed field must not cost the whole reply.
"""

import re
from collections.abc import Iterator
from typing import Any

from council.core.reply_words import severity_named, vote_named
from council.core.text import one_line

Fields = dict[str, Any]

_VOTE_KEYS = ("vote", "final_vote", "verdict", "decision")
_FINDINGS_KEYS = (
    "findings",
    "new_findings",
    "finding",
    "issues",
    "problems",
    "defects",
    "concerns",
    "blockers",
)
_SEVERITY_KEYS = ("severity", "priority", "level")
_TITLE_KEYS = ("title", "summary", "issue", "problem", "finding", "message", "name")
_DETAIL_KEYS = (
    "detail",
    "details",
    "description",
    "explanation",
    "reason",
    "body",
    "comment",
    "text",
)
_PATH_KEYS = ("path", "file", "filename", "file_path", "filepath", "location")
_LINE_KEYS = ("line", "lines", "line_number", "start_line", "line_start", "range")
_LONGEST_TITLE = 160
# Each name in an entry gets a copy of that entry, so an unlimited number would be quadratic.
_MOST_NAMES = 50
_NUMBER = re.compile(r"(?<!\d)\d{1,9}(?!\d)")
_FINDING_ID = re.compile(r"(?<![A-Z0-9])F[-# ]?0*(\d{1,9})(?!\d)")
_PATH_AND_LINES = re.compile(r"(.+?)(?::L?|#L)(\d{1,9}(?:[-:]L?\d{1,9})?)")
_LABELLED = re.compile(
    r"[\s*\[(]*+([\w -]{2,16}?)\**(?:[\]):]| [-\u2013\u2014] )[\s*:]*+(.+)", re.DOTALL
)
_NOTHING = re.compile(
    r"\W*+(?:none|n/a|nothing|"
    r"no (?:\w+ )?(?:findings|issues|defects|problems|blockers|concerns)(?: found)?)?\W*+",
    re.IGNORECASE,
)


def first_of(fields: Fields, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) not in (None, "", [])), None)


def as_list(written: object) -> list[Any]:
    items = written if isinstance(written, list | tuple) else [written]
    return [item for item in items if item is not None]


def as_text(written: object) -> str:
    if isinstance(written, dict):
        written = list(written.values())
    if isinstance(written, list):
        return "\n".join(as_text(item) for item in as_list(written))
    return str(written)


def as_texts(written: object) -> list[str]:
    return [text for text in map(as_text, as_list(written)) if not _NOTHING.fullmatch(text)]


def as_flag(written: object) -> bool:
    return str(written).strip().lower() in ("true", "yes", "1", "fixed", "resolved")


def as_line(written: object) -> int | None:
    """Models write 12, "L12", "12-14" and [12, 14]."""
    number = _NUMBER.search(str(written))
    return (int(number[0]) or None) if number else None


def as_finding_ids(written: object) -> list[str]:
    """Models write 1, "f1", "F1: card numbers" and "F1, F2"."""
    numbers: list[str] = []
    for text in as_texts(written):
        only_numbers = re.fullmatch(r"[\d\s,#]+", text)
        numbers += (_NUMBER if only_numbers else _FINDING_ID).findall(text.upper())
    return [f"F{number}" for number in dict.fromkeys(numbers)]


def as_finding_id(written: object) -> str:
    return next(iter(as_finding_ids(written)), str(written).strip().upper())


def as_letters(written: object) -> list[str]:
    """Models write ["B", "A"], ["Answer B", "Answer A"] and "B > A"."""
    items = re.split(r"[\n,>]", as_text(written))
    letters = (re.search(r"\b[A-Z]\b", item.upper()) for item in items)
    return list(dict.fromkeys(letter[0] for letter in letters if letter))


def written_vote(reply: Fields) -> Any:
    """What stands for the vote. An objection under a second name is not passed over."""
    votes = [reply[key] for key in _VOTE_KEYS if reply.get(key) is not None]
    votes[1:] = [vote for vote in votes[1:] if vote_named(vote) == "object"]
    return votes if len(votes) > 1 else next(iter(votes), None)


def written_findings(reply: Fields) -> list[Any]:
    return [found for key in _FINDINGS_KEYS for found in _findings(reply.get(key), key)]


def _findings(written: object, label: str) -> Iterator[Any]:
    """`label` is the key that they were listed under, which may name their severity."""
    for item in as_list(written):
        if isinstance(item, list):
            yield from _findings(item, label)
        elif isinstance(item, str):
            if not _NOTHING.fullmatch(item):
                yield _finding_from_text(item, label)
        elif not isinstance(item, dict):
            if not isinstance(item, bool):
                yield item
        elif item.keys() & {*_SEVERITY_KEYS, *_TITLE_KEYS, *_DETAIL_KEYS, *_PATH_KEYS}:
            yield _finding_from_fields(item, label)
        else:
            for key, grouped in item.items():
                yield from _findings(grouped, key)


def _finding_from_text(text: str, label: str) -> Fields:
    labelled = _LABELLED.fullmatch(text)
    if labelled and severity_named(labelled[1]):
        label, text = labelled[1], labelled[2]
    return _finding_from_fields({"detail": text}, label)


def _finding_from_fields(fields: Fields, label: str) -> Fields:
    title, detail = (as_text(first_of(fields, *keys) or "") for keys in (_TITLE_KEYS, _DETAIL_KEYS))
    if not title.strip():
        known = (*_SEVERITY_KEYS, *_PATH_KEYS, *_LINE_KEYS)
        detail = detail or as_text([value for key, value in fields.items() if key not in known])
        title = one_line(detail, _LONGEST_TITLE) or "A finding that the seat did not describe"
    severity = severity_named(first_of(fields, *_SEVERITY_KEYS) or fields.get("type"))
    return {
        **place_fields(fields),
        "severity": severity or severity_named(label) or "major",
        "title": title,
        "detail": detail if detail not in ("", title) else None,
        "quote": first_of(fields, "quote", "snippet", "code"),
        "fix": first_of(fields, "fix", "suggested_fix", "suggestion", "recommendation"),
        "repro": fields.get("repro"),
        "see": [place for place in map(place_fields, as_list(fields.get("see"))) if place["path"]],
    }


def place_fields(written: object) -> Fields:
    """The `path` and `line` of an object that has them, or of "app.py:12"."""
    fields = written if isinstance(written, dict) else {"path": written}
    path = next(iter(as_list(first_of(fields, *_PATH_KEYS))), None)
    line = first_of(fields, *_LINE_KEYS)
    if isinstance(path, dict):
        path, line = first_of(path, *_PATH_KEYS), line or first_of(path, *_LINE_KEYS)
    if not isinstance(path, str):
        return {"path": None, "line": line}
    joined = _PATH_AND_LINES.fullmatch(path.strip())
    return {"path": joined[1] if joined else path, "line": line or (joined and joined[2])}


def as_lookups(written: object) -> list[Fields]:
    """One entry for each file and each search. A search with a path is of that path alone."""
    lookups: list[Fields] = []
    for item in as_list(written):
        fields = item if isinstance(item, dict) else {"path": item}
        searches = as_list(first_of(fields, "search", "grep", "query", "find", "pattern", "symbol"))
        within = fields.get("path") if searches and not fields.get("lines") else None
        within = within if isinstance(within, str) else None
        lookups += [{"search": term, "path": within} for term in searches if isinstance(term, str)]
        if within:
            continue
        for path in as_list(first_of(fields, *_PATH_KEYS, "paths", "files", "read"))[:_MOST_NAMES]:
            place = place_fields({**fields, "path": path})
            ends = [
                place["line"] or first_of(fields, "start", "from"),
                first_of(fields, "end_line", "line_end", "end", "to"),
            ]
            numbers = [max(int(number), 1) for number in _NUMBER.findall(str(ends))]
            if place["path"]:
                lines = (min(numbers), max(numbers)) if numbers else None
                lookups.append({"path": place["path"], "lines": lines})
    return lookups


def entries_by_finding(written: object, value_key: str) -> list[Any]:
    """Stances or resolutions, also where they come as {"F1": "agree"} or "F1: agree"."""
    entries: list[Any] = []
    for item in as_list(written):
        if isinstance(item, str):
            name, _, said = item.partition(":")
            item = {name: said} if said else {}
        if not isinstance(item, dict):
            entries += [] if isinstance(item, list | bool | int) else [item]
        elif names := first_of(item, "finding", "id", "finding_id", "findings"):
            entries += [{**item, "finding": name} for name in as_finding_ids(names)[:_MOST_NAMES]]
        else:
            for key, said in item.items():
                fields = said if isinstance(said, dict) else {value_key: said}
                entries += [{**fields, "finding": name} for name in as_finding_ids(key)]
    return entries
