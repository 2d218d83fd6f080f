"""A scratch machine with a change on it, and one timed run of a command there."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from contenders import Invocation
from support.machine import Machine


@dataclass(frozen=True)
class Outcome:
    code: int | None
    """None if it was stopped."""
    seconds: float
    peak_megabytes: float
    """Of the command's own process, sampled from the kernel's high-water mark."""
    stdout: str


@contextmanager
def machine_with_change(size: int = 20_000, last_line: str = "") -> Iterator[Machine]:
    """app.py, and change.diff, which adds it."""
    lines = [
        f"def step_{n:06}(value): return value * {n % 97:2} + offset\n" for n in range(size // 53)
    ]
    lines += [f"{last_line}\n"] * bool(last_line)
    header = f"--- /dev/null\n+++ b/app.py\n@@ -0,0 +1,{len(lines)} @@\n"
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        machine.commit(
            {
                "app.py": "".join(lines),
                "change.diff": header + "".join(f"+{line}" for line in lines),
            }
        )
        yield machine


def measure(
    machine: Machine,
    call: Invocation,
    flags: Sequence[str] = (),
    stop: Callable[[float], bool] = lambda seconds: False,
) -> Outcome:
    with tempfile.TemporaryFile("w+") as stdout:
        began, peak = time.monotonic(), 0
        process = subprocess.Popen(
            [*call.argv, *flags],
            cwd=machine.repo,
            env=machine.env | call.env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
        )
        while (code := process.poll()) is None and not stop(time.monotonic() - began):
            with suppress(OSError, IndexError):
                peak = int(
                    Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
                )
            time.sleep(0.01)
        seconds = time.monotonic() - began
        if code is None:
            process.kill()
            process.wait()
        stdout.seek(0)
        return Outcome(code, seconds, peak / 1024, stdout.read())


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (headers, ["---"] * len(headers), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
