"""Cancelling a run of any kind, detaching it, and changing its limits."""

import atexit
import os
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import anyio

from council.core.record import Record
from council.errors import CancelledError, CouncilError
from council.runs.folder import RUN_FILE, Run
from council.settings.config import Settings, checked
from council.settings.seating import Council
from council.system.nesting import sandbox_ends_with_command
from council.system.tasks import task_group

Outcome = TypeVar("Outcome")

LOG_FILE = "log.txt"
_POLL_SECONDS = 0.1
_PATIENCE = 15
_DETACHED = "COUNCIL_DETACHED"
_STAYING = (
    "This sandbox ends every process with the command that started it, so this command stays "
    "until the run ends. Leave it running, and use `council wait` from another command."
)


class _Seating(Record):
    """What the records of councils and loops have in common."""

    council: Council


@dataclass(frozen=True)
class Limits:
    """What may be changed when a run is resumed."""

    max_cost: float | None = None
    timeout: float | None = None

    @property
    def changes(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def applied_to(self, settings: Settings) -> Settings:
        return replace(settings, **checked(self.changes))


async def until_cancelled(run: Run, work: Callable[[], Awaitable[Outcome]]) -> Outcome:
    async def watch() -> None:
        while not run.cancel_requested:
            await anyio.sleep(_POLL_SECONDS)
        raise CancelledError(f"{run.id} was cancelled. To go on: council resume {run.id}")

    async with task_group() as tasks:
        tasks.start_soon(watch)
        outcome = await work()
        tasks.cancel_scope.cancel()
    return outcome


def cancel(run: Run) -> bool:
    """Whether it was running. The run ends its own processes; nothing is signalled from here."""
    if run.state != "running":
        return False
    run.request_cancel()
    deadline = time.monotonic() + _PATIENCE
    while run.state == "running":
        if time.monotonic() > deadline:
            raise CouncilError(f"{run.id} was told to stop, and has not yet. Look at its terminal")
        time.sleep(_POLL_SECONDS)
    return True


def seats_caller(run: Run) -> bool:
    """Whether the calling agent holds a seat or the chair, and the run is not yet detached."""
    seating = run.load(RUN_FILE, _Seating)
    is_seated = seating is not None and any(spec.kind == "self" for spec in seating.council.agents)
    return is_seated and not os.environ.get(_DETACHED)


def detach(run: Run, limits: Limits | None = None) -> None:
    """Go on in another process. This one ends first, unless that would end the other too."""
    changes = (limits or Limits()).changes
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in changes.items()]
    with (run.dir / LOG_FILE).open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "council", "resume", str(run.dir), *flags],
            env={**os.environ, _DETACHED: "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            start_new_session=True,
        )
    if sandbox_ends_with_command():
        print(_STAYING, file=sys.stderr, flush=True)
        atexit.register(child.wait)
    while child.poll() is None and run.state != "running":
        time.sleep(_POLL_SECONDS / 2)
