"""Noticing that a seat's file changed after it was finished."""

import contextlib
import hashlib

from council.store.manifest import seat_file
from council.store.runs import Run

_FOLDER = ".finished"


def has_changed(run: Run, number: int, seat: str, text: str | None) -> bool:
    """`text` is the finished review, or None. The first one seen is the one that counts."""
    name = f"{_FOLDER}/{seat_file(number, seat)}.sha256"
    digest = text and hashlib.sha256(text.encode()).hexdigest()
    if (run.dir / name).exists():
        return (run.dir / name).read_text() != digest
    if digest:
        with contextlib.suppress(OSError):  # A read-only folder can still be inspected.
            run.write(name, digest)
    return False


def withdraw(run: Run, number: int, seat: str) -> None:
    """Take a file back, before its round is reopened."""
    run.remove(f"{_FOLDER}/{seat_file(number, seat)}.sha256", seat_file(number, seat))
