"""What a flow reports while it works."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from council.core.replies import Stage, Vote
from council.core.result import Verdict
from council.core.usage import Usage

SeatState = Literal[
    "waiting", "working", "retrying", "repairing", "looking", "reseated", "done", "missing"
]


@dataclass(frozen=True)
class Note:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Advanced:
    """Progress through long work, such as a download or a batch."""

    label: str
    done: int
    total: int


@dataclass(frozen=True)
class StageBegan:
    stage: Stage


@dataclass(frozen=True)
class SeatChanged:
    stage: Stage
    seat: str
    agent: str
    state: SeatState
    model: str | None = None
    vote: Vote | None = None
    detail: str = ""


@dataclass(frozen=True)
class Spent:
    """One more call has been paid for."""

    usage: Usage


@dataclass(frozen=True)
class VerdictReached:
    verdict: Verdict
    reason: str


Event = Note | Advanced | StageBegan | SeatChanged | Spent | VerdictReached
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a caller that does not watch."""
