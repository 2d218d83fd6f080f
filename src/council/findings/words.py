"""The words that tell one statement about code from another."""

import re
from functools import lru_cache

_NAME = re.compile(r"[^\W_]\w*")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[\u3040-\u9fff]|[^\W\d_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ing|ed|es|ly|e|(?<!s)s)$")
_FILLER = """a about after all also an and any are as at be because been before being both but by
can cannot could did do does doesn don due e each either eg etc even for from g had has have here
how i if in instead into is isn it its just like may might more must no nor not now of on one only
or other over rather s should since so some still such t than that the their them then there these
they this those through to too under up use used uses using via was we were what when where whether
which while who will with without would yet you bug cause causes causing defect finding issue lead
leading leads potential potentially possible problem"""
_STOP_WORDS = frozenset(_FILLER.split())


def words(text: str) -> list[str]:
    """Stems without filler. An identifier counts whole, and again by its pieces."""
    return [word for name in _NAME.findall(text) for word in _words_in(name)]


def identifiers(text: str) -> set[str]:
    """The names of several pieces, such as `load_user` and `loadUser`, as `words` gives them."""
    return {word for word in words(text) if "_" in word}


def prose_words(text: str) -> set[str]:
    """The words that stand by themselves: what is said, less the code that it is said of."""
    return {found[0] for name in _NAME.findall(text) if len(found := _words_in(name)) == 1}


@lru_cache(maxsize=20_000)
def _words_in(name: str) -> tuple[str, ...]:
    pieces = [piece.lower() for piece in _PIECE.findall(name)]
    stems = [_ENDING.sub("", piece) for piece in pieces if piece not in _STOP_WORDS]
    return ("_".join(pieces), *stems) if len(pieces) > 1 else tuple(stems)


COMMONPLACE = frozenset(
    words(
        """add allow always call case change check class code correct data ensure error exist expect
        fail failure field file function handle incorrect lack line logic make method missing need
        never new prevent provide result return risk set test unexpected user value variable
        wrong"""
    )
)
"""Words that any review uses, whatever its subject."""
