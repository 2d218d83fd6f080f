"""Ending the processes that council started, even after council itself was killed.

Each child leads a process group and carries a mark in its environment, which its descendants
inherit. A descendant is found by its group, its ancestry or the mark, so that one that detaches
itself is found too. Nothing else is ever signalled.
"""

import atexit
import contextlib
import os
import secrets
import signal
import subprocess
import sys
import time
from functools import cache

import psutil

_CLOCK_SLACK = 5.0


def end_descendants(groups: list[int], mark: str, since: float) -> None:
    """Kill these process groups, and every process started after `since` that has the mark."""
    # Twice, for a child forked while the first pass was looking.
    for _ in range(2):
        doomed = [process for process in psutil.process_iter() if _is_marked(process, mark, since)]
        for group in groups:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        kill(doomed)
        if not doomed:
            return


def descendants_of(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _is_marked(process: psutil.Process, mark: str, since: float) -> bool:
    try:
        return process.create_time() >= since - _CLOCK_SLACK and mark in process.environ()
    except (psutil.Error, OSError):
        return False


def new_mark() -> str:
    return f"COUNCIL_PROCESS_{secrets.token_hex(8)}"


class Watchdog:
    """A shell that waits on a pipe from this process and, if it breaks, cleans up after it."""

    def __init__(self) -> None:
        self.mark = new_mark()
        script = 'groups=$(cat); exec "$0" -P -m council.system.reaper "$1" "$2" $groups'
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", script, sys.executable, self.mark, str(time.time())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={**os.environ, "PATH": os.defpath},
            start_new_session=True,
            bufsize=0,
        )
        self._groups: set[int] = set()
        atexit.register(self._stand_down)

    def watch(self, group: int) -> None:
        self._groups.add(group)
        self._tell(group)

    def forget(self, group: int) -> None:
        self._groups.discard(group)
        self._tell(-group)

    def _tell(self, number: int) -> None:
        assert self._shell.stdin
        with contextlib.suppress(BrokenPipeError):
            self._shell.stdin.write(b"%d\n" % number)

    def _stand_down(self) -> None:
        if not self._groups and self._shell.poll() is None:
            os.killpg(self._shell.pid, signal.SIGKILL)
            self._shell.communicate()


@cache
def watchdog() -> Watchdog:
    return Watchdog()


def _clean_up(mark: str, since: str, *ledger: str) -> None:
    groups: set[int] = set()
    for number in map(int, ledger):
        groups = groups | {number} if number > 0 else groups - {-number}
    strays = [child for group in groups for child in descendants_of(group)]
    end_descendants(list(groups), mark, float(since))
    kill(strays)


if __name__ == "__main__":
    _clean_up(*sys.argv[1:])
