"""What the seats said in a round."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from council.core.quorum import Attendance
from council.core.result import Isolation, Replaced

Said = TypeVar("Said")


@dataclass(frozen=True)
class Statement(Generic[Said]):
    """One valid reply: a seat's answer about one part of the artifact."""

    seat: str
    reply: Said
    text: str
    agent: str
    family: str
    part: int = 1
    model: str | None = None
    isolation: Isolation = "requested"
    replaced: tuple[Replaced, ...] = ()
    read: tuple[str, ...] = ()
    """The paths that it asked to see."""
    note: str | None = None
    """Why `reply` is not simply what the seat last wrote."""


@dataclass(frozen=True)
class Round(Generic[Said]):
    number: int
    statements: Sequence[Statement[Said]]
    missing: dict[str, str] = field(default_factory=dict)
    """Each seat that left a part unanswered, with the reason."""
    unreadable: frozenset[str] = frozenset()
    """Those of `missing` that did reply, with something whose vote could not be told."""

    def by(self, seat: str) -> list[Statement[Said]]:
        return [statement for statement in self.statements if statement.seat == seat]

    @property
    def complete(self) -> list[Statement[Said]]:
        """The statements of the seats that answered every part."""
        return [said for said in self.statements if said.seat not in self.missing]

    @property
    def attendance(self) -> Attendance:
        """Of the part that the fewest families read: a quorum must hold for every part."""
        parts: dict[int, list[str]] = {}
        for statement in self.complete:
            parts.setdefault(statement.part, []).append(statement.family)
        weakest = min(parts.values(), key=lambda families: len(set(families)), default=[])
        return Attendance(self.number, tuple(weakest))
