"""Finding a quote in a text, whatever white space, line numbers or diff markers it came with."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice

# As prompts and look-ups number a line: `12 code`, `12: code`, `12 | code`, `app.py:12: code`.
_LINE_NUMBER = re.compile(r"(?m)^[ \t]*(?:[^\s:]+:(?=\d+:)|L)?\d+(?:[ \t:|│]+|$)")
_DIFF_MARKER = re.compile(r"(?m)^ *[-+]{1,2}")
_FENCE = re.compile(r"\A```\w*\n|\A`+|`+\Z")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_SHORTEST_QUOTE = 3
_MOST_OCCURRENCES = 200


@dataclass(frozen=True)
class Location:
    path: str | None
    line: int | None
    code: str
    """The whole lines that hold the quote."""
    current: bool
    """False for text that a diff removes."""


class SearchableText:
    """Numbered lines, searched with all white space taken out."""

    def __init__(self, path: str | None, lines: Iterable[tuple[int, str]], current: bool = True):
        self.path, self._current, self._unread = path, current, lines

    @cached_property
    def _lines(self) -> list[tuple[int, str]]:
        return list(self._unread)

    @cached_property
    def _index(self) -> tuple[str, list[int]]:
        squeezed = [_squeezed(text) for _, text in self._lines]
        return "".join(squeezed), list(accumulate(map(len, squeezed)))

    def find(self, fragments: Sequence[str], near: int | None) -> Location | None:
        """Where the first fragment is, if the others follow it. Of several, the nearest."""
        haystack, ends = self._index
        spans = [
            (bisect_right(ends, start), bisect_right(ends, start + len(fragments[0]) - 1))
            for start in islice(_occurrences(haystack, fragments[0]), _MOST_OCCURRENCES)
            if all(haystack.find(later, start) >= 0 for later in fragments[1:])
        ]
        if not spans:
            return None
        first, last = min(spans, key=lambda span: abs(self._lines[span[0]][0] - (near or 0)))
        code = "\n".join(text for _, text in self._lines[first : last + 1])
        return Location(self.path, self._lines[first][0] or None, code, self._current)


def readings(quote: str) -> list[list[str]]:
    """The fragments to look for: the quote as written, then with ever more taken off it."""
    unnumbered, plain = _LINE_NUMBER.sub("", quote), bare(quote)
    ways = [
        [quote],
        [re.sub(r"(?m)^ *[-+]", "", quote)],
        [unnumbered],
        [plain],
        _ELLIPSIS.split(unnumbered),
        _ELLIPSIS.split(plain),
    ]
    squeezed = (tuple(filter(None, map(_squeezed, fragments))) for fragments in ways)
    return [list(way) for way in dict.fromkeys(squeezed) if way and len(way[0]) >= _SHORTEST_QUOTE]


def bare(quote: str) -> str:
    """Without backticks, line numbers and diff markers."""
    return _DIFF_MARKER.sub("", _LINE_NUMBER.sub("", _FENCE.sub("", quote.strip("\n"))))


def longest_line(quote: str) -> str:
    """The part of a quote that is most worth searching a repository for."""
    lines = _ELLIPSIS.sub("\n", bare(quote).replace("\0", "")).splitlines()
    return max(map(str.strip, lines), key=len, default="")


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).split())


def _occurrences(haystack: str, needle: str) -> Iterator[int]:
    at = -1
    while (at := haystack.find(needle, at + 1)) >= 0:
        yield at
