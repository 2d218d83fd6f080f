"""Noticing that a seat's file changed after it was finished."""

import contextlib
import hashlib

from council.runs.folder import Run
from council.runs.manifest import finished_review, read_manifest, seat_file

_FOLDER = ".finished"


def record_checksums(run: Run) -> None:
    """Of each finished review that has none yet: the first version seen is the one that counts."""
    manifest = read_manifest(run)
    for number, seats in manifest.rounds.items():
        for seat in (seat for seat in seats if seat not in manifest.missing_in(number)):
            name = _checksum_file(number, seat)
            if not (run.dir / name).exists() and (text := finished_review(run, number, seat)):
                with contextlib.suppress(OSError):  # A read-only folder can still be inspected.
                    run.write(name, _checksum(text))


def has_changed(run: Run, number: int, seat: str, text: str | None) -> bool:
    """`text` is the finished review, or None if there is none now."""
    file = run.dir / _checksum_file(number, seat)
    return file.exists() and file.read_text() != (text and _checksum(text))


def withdraw(run: Run, number: int, seat: str) -> None:
    """Take a file back, before its round is reopened."""
    run.remove(_checksum_file(number, seat), seat_file(number, seat))


def _checksum_file(number: int, seat: str) -> str:
    return f"{_FOLDER}/{seat_file(number, seat)}.sha256"


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
