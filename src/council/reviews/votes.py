"""From what a seat said in each round to its final vote."""

from collections.abc import Collection, Sequence

from council.core.choices import option_named
from council.core.replies import Cross, Review, Vote
from council.core.result import SeatResult
from council.core.rounds import Round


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
        return seat.copy_with(missing=reason, lens=None)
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
