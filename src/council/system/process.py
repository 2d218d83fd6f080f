"""Running a program within limits, and leaving none of its descendants behind."""

import contextlib
import math
import os
import subprocess
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import anyio

from council.system import reaper

_GRACE_SECONDS = 0.4
_CHUNK_BYTES = 65536


class StartError(Exception):
    """The program could not be started."""


@dataclass(frozen=True)
class Finished:
    code: int | None
    """None when the program was stopped: at the time limit, the output limit or by `stop_at`."""
    stdout: str
    stderr: str
    timed_out: bool
    overflowed: bool


@dataclass
class _Output:
    limit: int
    keep_tail: bool
    stop_at: Callable[[str], bool] | None = None
    data: bytearray = field(default_factory=bytearray)
    overflowed: bool = False
    _examined: int = 0

    def add(self, chunk: bytes) -> bool:
        """Keep the chunk, and say whether the program should be stopped."""
        self.data += chunk
        if len(self.data) > self.limit:
            self.overflowed = True
            if not self.keep_tail:
                return True
            del self.data[: -self.limit]
        if self.stop_at is None:
            return False
        start, self._examined = self._examined, self.data.rfind(b"\n") + 1
        lines = self.data[start : self._examined].splitlines()
        return any(self.stop_at(line.decode(errors="replace")) for line in lines)

    def text(self) -> str:
        return self.data.decode(errors="replace")


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    limit: int,
    stdin: bytes = b"",
    timeout: float = math.inf,
    transcript: bool = False,
    stop_at: Callable[[str], bool] | None = None,
) -> Finished:
    """Run `argv` to its end, and then end whatever it started. Cancelling does the same.

    The program is stopped when it writes more than `limit` bytes to stdout or to stderr, or a line
    for which `stop_at` is true. With `transcript`, stderr is joined to stdout, and of
    too long an output the last `limit` bytes are kept instead.
    """
    stdout, stderr = _Output(limit, transcript, stop_at), _Output(limit, False, stop_at)
    code = None
    with contextlib.ExitStack() as pipes:
        errors = subprocess.STDOUT if transcript else subprocess.PIPE
        async with started(argv, cwd=cwd, env=env, stderr=errors) as child:
            # Closed last: what is left in its pipes is read once it has ended.
            pipes.enter_context(child)
            outputs = [(p, to) for p, to in ((child.stdout, stdout), (child.stderr, stderr)) if p]
            with anyio.move_on_after(timeout) as deadline:
                async with anyio.create_task_group() as tasks:
                    assert child.stdin
                    tasks.start_soon(_feed, child.stdin, stdin)
                    for pipe, output in outputs:
                        tasks.start_soon(_collect, pipe, output, tasks.cancel_scope)
                    # Its exit, not the end of its output: a descendant may hold the pipe open.
                    code = await exit_code(child)
                    tasks.cancel_scope.cancel()
        for pipe, output in outputs:
            os.set_blocking(pipe.fileno(), False)
            while (chunk := pipe.read(_CHUNK_BYTES)) and not output.add(chunk):
                pass
    overflowed = stdout.overflowed or stderr.overflowed
    return Finished(code, stdout.text(), stderr.text(), deadline.cancelled_caught, overflowed)


@contextlib.asynccontextmanager
async def started(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], stderr: int | IO[bytes]
) -> AsyncIterator[subprocess.Popen[bytes]]:
    """A program to talk to. Leaving ends it and all it started; the caller closes its pipes."""
    mark, since, watchdog = reaper.new_mark(), time.time(), reaper.watchdog()
    try:
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**env, mark: "1", watchdog.mark: "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
            bufsize=0,
        )
    except (OSError, ValueError) as error:
        raise StartError(f"cannot run {argv[0]}: {getattr(error, 'strerror', error)}") from error
    watchdog.watch(child.pid)
    try:
        yield child
    finally:
        await _end(child, mark, since)
        watchdog.forget(child.pid)


async def exit_code(child: subprocess.Popen[bytes]) -> int:
    own_thread = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(child.wait, abandon_on_cancel=True, limiter=own_thread)


async def _feed(pipe: IO[bytes], data: bytes) -> None:
    os.set_blocking(pipe.fileno(), False)
    rest = memoryview(data)
    with pipe, contextlib.suppress(BrokenPipeError):
        while rest:
            await anyio.wait_writable(pipe.fileno())
            rest = rest[pipe.write(rest[:_CHUNK_BYTES]) or 0 :]


async def _collect(pipe: IO[bytes], output: _Output, program: anyio.CancelScope) -> None:
    while True:
        await anyio.wait_readable(pipe.fileno())
        chunk = pipe.read(_CHUNK_BYTES)
        if not chunk:
            return
        if output.add(chunk):
            program.cancel()
            return


async def _end(child: subprocess.Popen[bytes], mark: str, since: float) -> None:
    strays = []
    try:
        if child.returncode is None:
            # Listed first: once their parent has gone, they can no longer be traced to it.
            strays = reaper.descendants_of(child.pid)
            child.terminate()
            with anyio.move_on_after(_GRACE_SECONDS, shield=True):
                await exit_code(child)
    finally:
        reaper.end_descendants([child.pid], mark, since)
        reaper.kill(strays)
