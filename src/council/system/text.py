"""Reading users' files as text."""

import logging
import os
import re
from pathlib import Path

from council.errors import CouncilError

_ENCODINGS = ("utf-8", "cp1252", "latin-1")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# It warns of a file that holds nothing but a byte order mark.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def to_text(data: bytes) -> str:
    """By its byte order mark, or else as the first of _ENCODINGS that it is valid in."""
    if data.isascii():  # The same result, without an import that takes a tenth of a second.
        return data.decode()
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""


def decode(data: bytes) -> str | None:
    """The text with Unix line ends, or None if the bytes are not text."""
    text = to_text(data)
    if _is_binary(text):
        return None
    # A lone carriage return ends a line only in a file that has no other line end.
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def _is_binary(text: str) -> bool:
    """A stray NUL does not make source code binary. Control characters throughout do."""
    sample = text[:8000] + text[8000:][-8000:]
    allowed = max(len(sample) // 200, len(sample) >= 10)
    return "\0" in text and len(_CONTROL.findall(sample)) > allowed


def name_of(path: str | Path) -> str:
    """A file's name as text, since its bytes need not be UTF-8."""
    return to_text(os.fsencode(path))


def text_of(data: bytes, name: str) -> str:
    text = decode(data)
    if text is None:
        raise CouncilError(f"{name} is binary, or UTF-16 with no byte order mark. Give it as UTF-8")
    return text


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            return within(file.read(limit + 1), limit, str(path))
    except FileNotFoundError as error:
        raise CouncilError(f"{path} does not exist. Check the path") from error
    except IsADirectoryError as error:
        raise CouncilError(f"{path} is a folder. Name a file in it") from error
    except OSError as error:
        raise CouncilError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path, limit: int = 5 * 1024 * 1024) -> str:
    return text_of(read_bytes(path, limit), str(path))


def within(data: bytes, limit: int, name: str) -> bytes:
    if len(data) > limit:
        raise CouncilError(f"{name} is over the limit of {limit >> 20} MB. Review it in pieces")
    return data
