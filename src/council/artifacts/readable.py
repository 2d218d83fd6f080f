"""A file's bytes as the text that seats read, or the reason why there is none."""

from dataclasses import dataclass

from council.artifacts.notebooks import cells_of
from council.core.artifact import MAX_ARTIFACT_BYTES
from council.system.text import decode

BINARY = "binary"
TOO_LARGE = f"over {MAX_ARTIFACT_BYTES >> 20} MB"


@dataclass(frozen=True)
class Unreadable:
    reason: str
    is_script: bool = False
    """It opens with `#!`, so it is code whatever its name."""


def text_or_reason(path: str, data: bytes) -> str | Unreadable:
    """A notebook is given as its cells, unless it is damaged."""
    text = decode(data)
    if text is None:
        return Unreadable(BINARY, is_script=data.startswith(b"#!"))
    return cells_of(path, text) or text
