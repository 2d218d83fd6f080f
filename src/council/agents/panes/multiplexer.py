"""What council asks of Herdr and of tmux."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import anyio

from council.agents.protocol import AgentError

Activity = Literal["working", "blocked", "idle", "gone"]


@dataclass(frozen=True)
class PaneSpec:
    """The agent CLI that a pane is opened for."""

    name: str
    cli: str
    arguments: Sequence[str]
    desk: Path
    variables: Mapping[str, str]


@dataclass(frozen=True)
class PaneState:
    activity: Activity
    """A hint. Only the reply's marker shows that work is finished."""
    screen: str


class Multiplexer(Protocol):
    async def find(self, name: str) -> str | None:
        """The pane of that name, if its agent is alive."""

    async def open(self, pane_spec: PaneSpec) -> str:
        """A new pane beside the caller, without taking focus."""

    async def look(self, pane: str) -> PaneState: ...

    async def send(self, pane: str, text: str) -> bool:
        """Type and submit. False if the submission could not be confirmed."""

    async def press_enter(self, pane: str) -> None: ...


async def call(*argv: str, patience: float = 10) -> subprocess.CompletedProcess[bytes]:
    try:
        with anyio.fail_after(patience):
            return await anyio.run_process(argv, stdin=subprocess.DEVNULL, check=False)
    except TimeoutError as error:
        raise AgentError("failed", f"`{' '.join(argv[:3])}` hung") from error
    except OSError as error:
        raise AgentError("unavailable", f"cannot run {argv[0]}: {error.strerror}") from error
