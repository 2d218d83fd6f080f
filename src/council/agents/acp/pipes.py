"""JSON-RPC messages over a program's stdin and stdout, one to a line."""

import json
import os
from collections import deque
from typing import IO, Any

import anyio

from council.agents.protocol import MAX_REPLY_BYTES
from council.agents.silence import note_bytes

# The messages also carry the model's thoughts and every file that it reads.
_MAX_BYTES = 64 * MAX_REPLY_BYTES
_CHUNK_BYTES = 65536


class Pipes:
    """The `acp` package's Transport. Unlike its own, it has a limit and skips stray logs."""

    def __init__(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self._stdin, self._stdout = stdin, stdout
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()
        self._received = 0
        self._sending = anyio.Lock()
        os.set_blocking(stdin.fileno(), False)

    @property
    def overflowed(self) -> bool:
        return self._received > _MAX_BYTES

    async def send(self, message: dict[str, Any]) -> None:
        rest = memoryview(f"{json.dumps(message)}\n".encode())
        async with self._sending:
            while rest:
                await anyio.wait_writable(self._stdin.fileno())
                rest = rest[self._stdin.write(rest[:_CHUNK_BYTES]) or 0 :]

    async def receive(self) -> dict[str, Any] | None:
        """None at the end."""
        while (line := await self._next_line()) is not None:
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(message, dict):
                return message
        return None

    async def _next_line(self) -> bytes | None:
        while not self._lines:
            await anyio.wait_readable(self._stdout.fileno())
            chunk = self._stdout.read(_CHUNK_BYTES)
            note_bytes()
            self._received += len(chunk)
            if not chunk or self.overflowed:
                return None
            self._partial += chunk
            if b"\n" in chunk:
                *lines, self._partial = self._partial.split(b"\n")
                self._lines.extend(map(bytes, lines))
        return self._lines.popleft()

    async def close(self) -> None:
        """The pipes belong to the process, and are closed with it."""
