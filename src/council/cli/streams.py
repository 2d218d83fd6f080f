"""Standard output and error that cannot end a run.

A reader may go away (`| head`), a stream may be closed from the start (`2>&-`), and a disk may be
full. Calls are being paid for all the while, so the run goes on, and is kept.
"""

import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class TolerantFile(io.FileIO):
    """After a write fails, it keeps the reason and discards the rest."""

    failure: OSError | None = None

    def write(self, data: "ReadableBuffer", /) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
        return memoryview(data).nbytes


def protect_streams() -> TolerantFile:
    """Replaces both streams, and gives the file beneath standard output."""
    # A closed one's number would go to the next file that is opened, and its text with it.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    output, errors = TolerantFile(1, "w", closefd=False), TolerantFile(2, "w", closefd=False)
    sys.stdout, sys.stderr = _as_text(output, sys.stdout), _as_text(errors, sys.stderr)
    return output


def _as_text(file: TolerantFile, original: TextIO | None) -> TextIO:
    encoding = original.encoding if original else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(file), encoding, "replace", line_buffering=True)
