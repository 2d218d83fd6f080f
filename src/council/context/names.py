"""The names that an artifact is about, weighted by how much their other uses matter."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from council.artifacts.diff import FileDiff
from council.context.languages import is_prose, is_test
from council.context.outline import Outline

WORD = re.compile(r"\b[A-Za-z_]\w{2,79}\b", re.ASCII)
_COMMENT = re.compile(r"^\s*(?:\*|--)(?:\s.*|/|$)|(?:^|\s)(?://|/\*|#(?:\s|$)).*")
_ASSIGNED = re.compile(r"\b(\w+)\s*(?:\[[^]]{0,80}\]\s*)?(?:[-+|&:]?=(?![=>~])|\+\+|--)")
_IN_BACKTICKS = re.compile(r"`([^`\n]{1,200})`")
_LOOKS_LIKE_CODE = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]")
_CALLED = re.compile(r"\b([A-Za-z_]\w{2,79})\(|::([A-Za-z_]\w{2,79})", re.ASCII)
_KEYWORDS_TEXT = """
    abstract and any are assert async auto await bool boolean break byte case catch char class const
    constexpr continue crate def default defer define del double dyn elif else elsif end endif enum
    err except export extends extern false False final finally float fmt for foreach from fun func
    function goto ifdef ifndef impl implements import include inline instanceof int interface lambda
    len let long loop match mod module mut namespace new nil None not null NULL nullptr Option
    override package pass private protected pub public raise range readonly ref require rescue
    return self Self short size_t sizeof Some static std str string String struct super switch
    template that the then this throw throws trait true True try type typedef typename typeof
    undefined unless unsigned use using val var virtual void when where while with yield
"""
_KEYWORDS = frozenset(_KEYWORDS_TEXT.split())

# How much it matters to see the other places that hold a name, by its part in the change.
CHANGED = 4.0
"""It is defined by, or around, a changed line."""
_ALTERED = 2.0
"""The change assigns to it, or starts or stops using it."""
USED = 1.0
NEARBY = 0.25
"""It is in the same function as a changed line."""


@dataclass(frozen=True)
class Name:
    weight: float
    path: str = ""
    """The changed file in which it matters most."""


def names_in_change(file: FileDiff, outline: Outline | None, changed: set[int]) -> dict[str, Name]:
    """`changed` holds the numbers of the changed lines, in the file that `outline` describes."""
    added, removed = _code(file.lines("added")), _code(file.lines("removed"))
    new, old = Counter(WORD.findall(added)), Counter(WORD.findall(removed))
    weights: dict[str, float] = {}

    def weigh(names: Iterable[str], weight: float) -> None:
        weights.update({name: max(weight, weights.get(name, 0)) for name in names})

    weigh([*new, *old], USED)
    weigh([*(new - old), *(old - new), *_ASSIGNED.findall(f"{added}\n{removed}")], _ALTERED)
    weigh(_removed_definitions(file), CHANGED)
    for index in sorted({outline.index_at(line) for line in changed}) if outline else ():
        assert outline
        block = outline.blocks[index]
        weigh(WORD.findall(_code(outline.lines[block.first - 1 : block.last])), NEARBY)
        weigh([block.within.owner], USED)
        weigh([block.within.name, *sorted(block.defines & {*new, *old})], CHANGED)
    share = 0.2 if is_prose(file.path) else 0.4 if is_test(file.path) else 1
    return {
        name: Name(weight * share, file.path)
        for name, weight in weights.items()
        if WORD.fullmatch(name) and name not in _KEYWORDS
    }


def names_in_text(text: str, is_source: bool) -> dict[str, Name]:
    """Of prose, only the words that are marked or shaped as code."""
    if is_source:
        found = WORD.findall(_code(text.split("\n")))
    else:
        found = WORD.findall(" ".join(_IN_BACKTICKS.findall(text)))
        found += [word for word in WORD.findall(text) if _LOOKS_LIKE_CODE.search(word)]
        found += [called or member for called, member in _CALLED.findall(text)]
    return {name: Name(USED) for name in found if name not in _KEYWORDS}


def _removed_definitions(file: FileDiff) -> list[str]:
    """What the old side of the hunks defines on a removed line. Its users may be left behind."""
    removed = file.lines("removed")
    if not removed:
        return []
    outline = Outline(file.old_path, "\n".join(removed[:2000]))
    return sorted(
        name
        for block in outline.blocks
        for name in block.defines
        if file.deleted or not any(name in line for line in file.lines("added", "kept")[:2000])
    )


def _code(lines: Iterable[str]) -> str:
    return "\n".join(_COMMENT.sub("", line[:500]) for line in lines)
