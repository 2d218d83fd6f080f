"""What the seats said in a round, and how each ends up voting."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from council.rules.choices import option_named
from council.rules.replies import Cross, Review, Vote
from council.rules.result import Isolation, Replaced, SeatResult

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


@dataclass(frozen=True)
class Attendance:
    """The family of each seat that answered in a round."""

    round: int
    families: tuple[str, ...]


@dataclass(frozen=True)
class Round(Generic[Said]):
    number: int
    statements: Sequence[Statement[Said]]
    missing: dict[str, str] = field(default_factory=dict)
    """Each seat that left a part unanswered, with the reason."""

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


def contested_parts(blind: Round[Review], options: Sequence[str]) -> list[int]:
    """The parts that a seat objected to, found more than a minor fault in, or split over."""
    choices = {option_named(said.reply.choice, options) for said in blind.complete}
    return sorted(
        {
            said.part
            for said in blind.statements
            if said.reply.vote == "object"
            or len(choices) > 1
            or any(remark.severity != "minor" for remark in said.reply.findings)
        }
    )


def final_position(
    seat: SeatResult,
    blind: Round[Review],
    cross: Round[Cross] | None,
    finding_ids: Collection[str],
    options: Sequence[str],
) -> SeatResult:
    """The seat with its votes. It approves only if it read and approves every part."""
    reviews = blind.by(seat.name)
    if seat.name in blind.missing or not reviews:
        reason = blind.missing.get(seat.name, "it gave no vote")
        return seat.model_copy(update={"missing": reason, "lens": None})
    second_thoughts = cross.by(seat.name) if cross else []
    reasoned = {
        said.part: said.reply
        for said in second_thoughts
        if any(name in finding_ids for name in said.reply.because)
    }
    final = [reasoned.get(said.part, said.reply) for said in reviews]
    speaker = max(reviews, key=lambda said: len(said.replaced))
    objections = [said for said in reviews if said.reply.vote == "object"]
    asked = [question for said in reviews for question in said.reply.questions]
    asked += [question for said in second_thoughts for question in said.reply.questions]
    because = [name for reply in reasoned.values() for name in reply.because if name in finding_ids]
    isolation = [said.isolation for said in reviews] + [said.isolation for said in second_thoughts]
    return SeatResult(
        name=seat.name,
        agent=speaker.agent,
        family=speaker.family,
        model=speaker.model or (None if speaker.replaced else seat.model),
        blind_vote=_unanimous([said.reply.vote for said in reviews]),
        vote=_unanimous([reply.vote for reply in final]),
        missed_round_2=cross.missing.get(seat.name) if cross else None,
        because=list(dict.fromkeys(because)),
        choice=option_named(final[0].choice or reviews[0].reply.choice, options),
        summary=" ".join(dict.fromkeys(said.reply.summary for said in objections or reviews)),
        questions=list(dict.fromkeys(asked)),
        earlier=[resolution for said in reviews for resolution in said.reply.earlier],
        lens=seat.lens if cross else None,
        isolation="requested" if "requested" in isolation else "enforced",
        replaced=list(speaker.replaced),
    )


def _unanimous(votes: Sequence[Vote]) -> Vote:
    return "object" if "object" in votes else "approve"
