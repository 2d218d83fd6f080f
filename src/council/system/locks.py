"""Locks that the system releases when their holder dies."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


class LockedError(Exception):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Hold the lock, after waiting up to `patience` seconds for it."""
    deadline = time.monotonic() + patience
    with path.open("ab") as file:
        while not _take(file, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise LockedError(path)
            time.sleep(0.02)
        yield


def is_locked(path: Path) -> bool:
    """Looks without writing, so that a read-only folder can be inspected."""
    try:
        with path.open("rb") as file:
            return not _take(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _take(file: IO[bytes], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
