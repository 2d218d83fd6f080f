"""Finding JSON objects in text, with the slips that models make.

Trailing and missing commas, comments, other quotation marks, bare words, stray backslashes and
unescaped quotes are all read. A missing end is never supplied, as JSON repair libraries would:
an object that is cut off says so. The time taken is linear in the text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Fields = dict[str, Any]

_DEEPEST = 32
_MOST_UNESCAPED_QUOTES = 24
_OPENING = re.compile(r"""\{(?=\s*+(?:["'“]|/[/*]|#\s|\w++\s*+:))""")
_GAP = re.compile(r"(?:[\s\ufeff]++|(?://|#\s)[^\n]*+|/\*(?:(?!\*/|/\*).)*+\*/)*+", re.DOTALL)
_KEY = re.compile(
    r"""(?:"((?:[^"\\\n]|\\.){0,200}+)"|['“]([^'“”\n]{0,200}+)['”]|(\w{1,80}+))\s*+:"""
)
_BARE_WORD = re.compile(r"[\w.+-]++")
_LITERALS = {"true": True, "false": False, "null": None, "none": None, "undefined": None}
_UP_TO_QUOTE = {
    '"': re.compile(r'(?:[^"\\]++|\\.)*+"', re.DOTALL),
    "'": re.compile(r"(?:[^'\\\n]++|\\.)*+'"),
    "“": re.compile(r"(?:[^“”\\\n]++|\\.)*+[“”]"),
}
# A quotation mark ends its string only where the JSON could go on.
_ENDS_ANY = r"[ \t]*+[\r\n]|\s*+(?:\Z|:|/[/*]|#\s)"
_ENDS_ITEM = re.compile(rf"{_ENDS_ANY}|\s*+[,\]]")
_ENDS_MEMBER = re.compile(rf"""{_ENDS_ANY}|\s*+(?:\}}|,\s*+(?:\Z|["'“}}/#]|\w++\s*+:))""")
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|([nrtbf"'/\\]))""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


@dataclass(frozen=True)
class JsonObject:
    start: int
    end: int
    fields: Fields
    """Keys are in lower case. A key that is repeated has a list of all its values."""
    is_whole: bool
    """If not, it is cut off or malformed, and `fields` holds what came before the fault."""


class _MalformedError(Exception):
    pass


def objects_in(text: str) -> Iterator[JsonObject]:
    """The outermost objects, in order."""
    position = 0
    while opening := _OPENING.search(text, position):
        reader, fields, is_whole = _Reader(text, opening.end()), Fields(), True
        try:
            reader.read_members(fields, depth=1)
        except _MalformedError:
            is_whole = False
        position = reader.position if is_whole else reader.resume_at
        yield JsonObject(opening.start(), position, fields, is_whole)


class _Reader:
    """Containers are filled in place, so that a fault keeps all that was read before it."""

    def __init__(self, text: str, position: int) -> None:
        self._text, self.position = text, position
        self._open_string: int | None = None
        self._saw_comma = False

    @property
    def resume_at(self) -> int:
        """A string just before a fault may have been left open, and swallowed the next object."""
        return self._open_string or self.position

    def read_members(self, fields: Fields, depth: int) -> None:
        while not self._is_closed_by("}"):
            key = _KEY.match(self._text, self.position)
            # With no comma before it, a bare word is prose that follows an abandoned object.
            if key is None or (key[3] and fields and not self._saw_comma):
                raise _MalformedError
            self.position, self._open_string = key.end(), None
            values: list[Any] = []
            try:
                self._read_value(values, _ENDS_MEMBER, depth)
            finally:
                name = _unescaped(key[1] or key[2] or key[3] or "").strip().lower()
                _add(fields, name, values[0] if values else None)

    def _read_value(self, into: list[Any], ends_string: re.Pattern[str], depth: int) -> None:
        first = self._peek()
        if first in _UP_TO_QUOTE:
            self._read_string(into, ends_string)
        elif first in ("{", "[") and depth < _DEEPEST:
            self.position, self._open_string = self.position + 1, None
            into.append({} if first == "{" else [])
            if first == "{":
                self.read_members(into[-1], depth + 1)
            else:
                while not self._is_closed_by("]"):
                    self._read_value(into[-1], _ENDS_ITEM, depth + 1)
        elif word := _BARE_WORD.match(self._text, self.position):
            self.position, self._open_string = word.end(), None
            into.append(_LITERALS.get(word[0].lower(), word[0]))
        else:
            raise _MalformedError

    def _read_string(self, into: list[Any], ends_string: re.Pattern[str]) -> None:
        up_to_quote = _UP_TO_QUOTE[self._text[self.position]]
        start = end = self._open_string = self.position + 1
        for _ in range(_MOST_UNESCAPED_QUOTES):
            piece = up_to_quote.match(self._text, end)
            if piece is None:
                break
            end = piece.end()
            if ends_string.match(self._text, end):
                self.position = end
                into.append(_unescaped(self._text[start : end - 1]))
                return
        into.append(_unescaped(self._text[start : start + 1000].partition("\n")[0]))
        raise _MalformedError

    def _is_closed_by(self, bracket: str) -> bool:
        """Steps over the commas before the next element, or else over the closing bracket."""
        self._saw_comma = self._peek() == ","
        while self._peek() == ",":
            self.position += 1
        if self._peek() != bracket:
            return False
        self.position, self._open_string = self.position + 1, None
        return True

    def _peek(self) -> str:
        if gap := _GAP.match(self._text, self.position):
            self.position = gap.end()
        return self._text[self.position : self.position + 1]


def _add(fields: Fields, key: str, value: Any) -> None:
    """If the last value won, a repeated key could hide an objection or its findings."""
    earlier = fields.get(key)
    if earlier is None:
        fields[key] = value
    elif value is not None and value != earlier:
        fields[key] = earlier if isinstance(earlier, list) else [earlier]
        fields[key] += value if isinstance(value, list) else [value]


def _unescaped(body: str) -> str:
    text = _ESCAPE.sub(lambda e: chr(int(e[1], 16)) if e[1] else _ESCAPED.get(e[2], e[2]), body)
    # Through UTF-16, which joins surrogate pairs and replaces halves of them.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
