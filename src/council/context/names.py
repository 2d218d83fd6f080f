"""The names that an artifact is about, weighted by how much their other uses matter."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from council.artifacts.diff import FileDiff
from council.context.languages import is_prose, is_test, stem
from council.context.outline import Outline

WORD = re.compile(r"\b[A-Za-z_]\w{2,79}\b", re.ASCII)
_COMMENT = re.compile(
    r"^\s*(?:\*|--)(?:\s.*|/|$)|(?:^|\s)(?://|/\*|#(?:\s|$)(?!\s*(?:define|undef|ifn?def)\b)).*"
)
_ASSIGNED = re.compile(r"\b(\w+)\s*(?:\[[^]]{0,80}\]\s*)?(?:[-+|&:]?=(?![=>~])|\+\+|--)")
_MEMBER_OR_CALL = re.compile(r"(?:\.|->|::|@)(\w+)|\b(\w+)\(")
_IN_BACKTICKS = re.compile(r"`([^`\n]{1,200})`")
_LOOKS_LIKE_CODE = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]")
_CALLED = re.compile(r"\b([A-Za-z_]\w{2,79})\(|::([A-Za-z_]\w{2,79})", re.ASCII)
_PATH_WITH_FOLDER = re.compile(r"(?<![\w.-])(?:[\w.-]{1,100}/){1,20}[\w-]{1,100}\.[a-z]{1,5}\b")
_MEMBER_OF_CLASS = re.compile(r"\b([A-Z][a-z]\w{1,60})[.#]([a-z_]\w{2,60})", re.ASCII)
_FLAG = re.compile(r"(?<![\w-])--([a-z]{2,30}(?:-[a-z0-9]{1,30}){1,6})")
_CAPITALISED = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,40}\b")
_KEYWORDS_TEXT = """
    abstract and any are assert async auto await bool boolean break byte case catch char class const
    constexpr continue crate def default defer define del double dyn elif else elsif end endif enum
    err except export extends extern false False final finally float fmt for foreach from fun func
    function goto ifdef ifndef impl implements import include inline instanceof int interface lambda
    len let long loop match mod module mut namespace new nil None not null NULL nullptr Option
    override package pass private protected pub public raise range readonly ref require rescue
    return self Self short size_t sizeof Some static std str string String struct super switch
    template that the then this throw throws trait true True try type typedef typename typeof
    undefined unless unsigned unwrap use using usize val var virtual void when where while with
    yield
"""
_KEYWORDS = frozenset(_KEYWORDS_TEXT.split())

# How much it matters to see the other places that hold a name, by its part in the change.
CHANGED = 4.0
"""It is defined by, or around, a changed line."""
_ALTERED = 2.0
"""The change assigns to it, or starts or stops using it."""
_NAMED = 3.0
"""A plan or a question names it."""
USED = 1.0
NEARBY = 0.25
"""It is in the same function as a changed line."""


@dataclass(frozen=True)
class Name:
    weight: float
    path: str = ""
    """The changed file in which it matters most."""
    is_local: bool = False
    """Elsewhere, the same word would be another thing."""


def changed_code(file: FileDiff) -> set[int]:
    """The numbers of the changed lines, less those that are blank or only a comment."""
    rows = (row for row in file.rows if row.kind in ("added", "removed"))
    return {row.line for row in rows if without_comments([row.text]).strip()}


def names_in_change(file: FileDiff, outline: Outline | None, changed: set[int]) -> dict[str, Name]:
    """`changed` holds the numbers of the changed lines, in the file that `outline` describes."""
    if is_prose(file.path):
        named = names_in_prose("\n".join(file.lines("added", "removed")))
        return {word: Name(NEARBY) for word in named if named[word].weight == _NAMED}
    added, removed = without_comments(file.lines("added")), without_comments(file.lines("removed"))
    new, old = Counter(WORD.findall(added)), Counter(WORD.findall(removed))
    touched = {*new, *old}
    weights: dict[str, float] = {}

    def weigh(names: Iterable[str], weight: float) -> None:
        weights.update({name: max(weight, weights.get(name, 0)) for name in names})

    weigh([*new, *old], USED)
    weigh([*(new - old), *(old - new), *_ASSIGNED.findall(f"{added}\n{removed}")], _ALTERED)
    weigh(_removed_definitions(file), CHANGED)
    if file.deleted or stem(file.old_path) != stem(file.path):
        weigh([stem(file.old_path)], CHANGED)
    variables: set[str] = set()
    if outline:
        for block in (outline.blocks[at] for at in sorted(set(map(outline.index_at, changed)))):
            code = without_comments(outline.lines[block.first - 1 : block.last])
            weigh(WORD.findall(code), NEARBY)
            weigh([block.within.owner], USED)
            weigh([block.within.name, *sorted(block.defines & touched)], CHANGED)
        variables = _variables(outline, changed) - _members_and_calls(f"{added}\n{removed}")
    if is_test(file.path):  # Its plain words are mostly those of its descriptions and its data.
        weights = {name: weight for name, weight in weights.items() if not is_plain(name)}
    share = 0.25 if is_test(file.path) else 1
    return {
        name: Name(
            share * (NEARBY if name in variables else weight),
            file.path,
            is_local=name in variables or (weight == NEARBY and is_plain(name)),
        )
        for name, weight in weights.items()
        if WORD.fullmatch(name) and name not in _KEYWORDS
    }


def names_in_source(path: str, text: str) -> dict[str, Name]:
    """Of a file that is reviewed whole: what it defines, and what it takes from elsewhere."""
    code = without_comments(text.split("\n"))
    reached = _members_and_calls(code)
    weights = {name: USED for name in WORD.findall(code) if name in reached or not is_plain(name)}
    for block in Outline(path, text).blocks:
        weights |= dict.fromkeys(sorted(block.defines), _ALTERED)
    return _names(weights, path)


def names_in_prose(text: str) -> dict[str, Name]:
    """The words that are marked or shaped as code. A capital alone counts for less."""
    # The folders of a path are in every import, and say nothing of this text.
    text = _PATH_WITH_FOLDER.sub(" ", text)
    found = WORD.findall(" ".join(_IN_BACKTICKS.findall(text)))
    found += [word for word in WORD.findall(text) if _LOOKS_LIKE_CODE.search(word)]
    found += [called or member for called, member in _CALLED.findall(text)]
    capitalised = dict.fromkeys(_CAPITALISED.findall(text), NEARBY)
    members = _MEMBER_OF_CLASS.findall(text)
    found += [owner for owner, _ in members]
    # Callers write `cache.load` for `Cache.load`.
    phrases = [*_FLAG.findall(text), *(f"{owner.lower()}.{member}" for owner, member in members)]
    words = _names(capitalised | dict.fromkeys(found, _NAMED), "")
    return words | dict.fromkeys(phrases, Name(_NAMED))


def names_of_file(path: str, outline: Outline) -> dict[str, Name]:
    """How other code would refer to what a named file defines. A plain word needs its module."""
    defined = sorted(name for block in outline.blocks for name in block.defines)
    public = (name for name in defined if not name.startswith("_"))
    return {f"{stem(path)}.{name}" if is_plain(name) else name: Name(USED) for name in public}


def _names(weights: dict[str, float], path: str) -> dict[str, Name]:
    return {
        name: Name(weight, path)
        for name, weight in weights.items()
        if WORD.fullmatch(name) and name not in _KEYWORDS
    }


def _variables(outline: Outline, changed: set[int]) -> set[str]:
    """The plain words that the changed functions bind: their parameters and what they assign."""
    bound: set[str] = set()
    for within in {outline.blocks[outline.index_at(line)].within for line in changed}:
        if within.is_function:
            code = without_comments(outline.lines[within.first - 1 : within.last])
            bound.update(_ASSIGNED.findall(code), WORD.findall(code.partition(")")[0]))
    shared = (block.defines for block in outline.blocks if not block.within.owner)
    own = {outline.blocks[outline.index_at(line)].within.name for line in changed}
    return set(filter(is_plain, bound)).difference(own, *shared)


def _members_and_calls(code: str) -> set[str]:
    return {member or called for member, called in _MEMBER_OR_CALL.findall(code)}


def is_plain(name: str) -> bool:
    return name.isalpha() and name.islower()


def _removed_definitions(file: FileDiff) -> list[str]:
    """What the old side of the hunks defines on a removed line. Its users may be left behind."""
    removed = file.lines("removed")
    if not removed:
        return []
    outline = Outline(file.old_path, "\n".join(removed[:2000]))
    defined = {name for block in outline.blocks for name in block.defines}
    return sorted(defined.difference(WORD.findall(without_comments(file.lines("added", "kept")))))


def without_comments(lines: Iterable[str]) -> str:
    return "\n".join(_COMMENT.sub("", line[:500]) for line in lines)
