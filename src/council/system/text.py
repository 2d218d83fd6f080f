"""Reading users' files as text."""

from pathlib import Path

from charset_normalizer import from_bytes

from council.errors import CouncilError

# With every code page on offer, one accent in a short file is as likely to be read as Arabic.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def decode(data: bytes) -> str | None:
    """The text with Unix line ends, or None if the bytes are not text."""
    match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    return None if match is None or "\0" in str(match) else str(match).replace("\r\n", "\n")


def text_of(data: bytes, name: str) -> str:
    text = decode(data)
    if text is None:
        raise CouncilError(f"{name} is binary, or in an unknown encoding. Give it as UTF-8 text")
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
