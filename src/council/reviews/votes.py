"""From what a seat said in each round to its final vote."""

from collections.abc import Collection, Sequence

from council.calls.parsing import UnfitReplyError
from council.core.choices import option_named
from council.core.findings import Finding
from council.core.replies import Cross, Review, Vote
from council.core.result import SeatResult
from council.core.rounds import Round, Statement
from council.reviews.continuation import Continuation

_NO_REASON = 'it turns to approve, and "because" names no finding that changed its mind'


def contested_parts(
    blind: Round[Review], findings: Sequence[Finding], options: Sequence[str]
) -> list[int]:
    """Where the votes differ, or fewer than most of the seats raised a finding above minor."""
    weighty = [f for f in findings if f.severity != "minor" and not f.dismissed]
    contested = []
    for part in sorted({said.part for said in blind.complete}):
        replies = [said.reply for said in blind.complete if said.part == part]
        positions = {(reply.vote, option_named(reply.choice, options)) for reply in replies}
        here = [f for f in weighty if any(claim.part == part for claim in f.members)]
        if len(positions) > 1 or any(len(f.raised_by) * 2 <= len(replies) for f in here):
            contested.append(part)
    return contested


def checked_review(review: Review, earlier: Continuation | None) -> Review:
    """Raises UnfitReplyError for an approval that leaves an earlier blocker unresolved."""
    for answer in review.earlier if earlier and review.vote == "approve" else ():
        finding = earlier and earlier.named(answer.finding)
        if finding and finding.severity == "blocker" and not answer.resolved:
            raise UnfitReplyError(
                f"it approves, yet calls the blocker {finding.id} unresolved",
                objection=review.copy_with(vote="object"),
            )
    return review


def checked_cross(cross: Cross, blind_vote: Vote, findings: Sequence[Finding]) -> Cross:
    """Raises UnfitReplyError for an approval that lacks its reason, or agrees with a blocker."""
    if cross.vote == "object":
        return cross
    objection = cross.copy_with(vote="object")
    blockers = {f.id for f in findings if f.severity == "blocker" and not f.dismissed}
    weighty = {f.id for f in findings if not f.dismissed}
    for stance in (stance for stance in cross.stances if stance.stance == "agree"):
        if stance.finding in {None: blockers, "blocker": weighty}.get(stance.severity, ()):
            raise UnfitReplyError(
                f"it approves, yet agrees that {stance.finding} is a blocker. Object, dispute it, "
                'or give it a lower "severity"',
                objection=objection,
            )
    if blind_vote == "object" and findings and not {f.id for f in findings} & {*cross.because}:
        raise UnfitReplyError(_NO_REASON, objection=objection)
    return cross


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
    second = cross.by(seat.name) if cross else []
    statements: list[Statement[Review] | Statement[Cross]] = [*reviews, *second]
    because = {s.part: [name for name in s.reply.because if name in finding_ids] for s in second}
    votes = {said.part: said.reply.vote for said in reviews}
    notes = [said.note for said in statements]
    choice = reviews[0].reply.choice
    for said in second:
        if said.reply.vote == "object" or because[said.part]:
            votes[said.part] = said.reply.vote
        elif votes.get(said.part) == "object":
            notes.append(f"counted as an objection: {_NO_REASON}")
        if because[said.part]:
            choice = said.reply.choice or choice
    missed = cross.missing.get(seat.name) if cross else None
    vote = _unanimous(list(votes.values()))
    # What could not be read may have been a turn to object.
    is_void = vote == "approve" and cross is not None and seat.name in cross.unreadable
    speaker = max(reviews, key=lambda said: len(said.replaced))
    objections = [said for said in reviews if said.reply.vote == "object"]
    return SeatResult(
        name=seat.name,
        agent=speaker.agent,
        family=speaker.family,
        model=speaker.model or (None if speaker.replaced else seat.model),
        blind_vote=_unanimous([said.reply.vote for said in reviews]),
        vote=None if is_void else vote,
        missing=f"its vote in round 2 could not be read: {missed}" if is_void else None,
        missed_round_2=missed,
        vote_note=next(filter(None, reversed(notes)), None) if vote == "object" else None,
        because=list(dict.fromkeys(name for names in because.values() for name in names)),
        choice=None if is_void else option_named(choice, options),
        summary=" ".join(dict.fromkeys(said.reply.summary for said in objections or reviews)),
        questions=list(dict.fromkeys(q for said in statements for q in said.reply.questions)),
        earlier=[resolution for said in reviews for resolution in said.reply.earlier],
        read=list(dict.fromkeys(path for said in statements for path in said.read)),
        rethink=vote == "object" and any(said.reply.rethink for said in reviews),
        lens=seat.lens if cross else None,
        isolation="enforced" if all(s.isolation == "enforced" for s in statements) else "requested",
        replaced=list(speaker.replaced),
    )


def _unanimous(votes: Sequence[Vote]) -> Vote:
    return "object" if "object" in votes else "approve"
