"""The verdict. Code counts; no model has a say in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from council.core.findings import Finding, Measurement
from council.core.quorum import Attendance, VoteRules
from council.core.result import OptionVotes, SeatResult, Tally, Verdict, dismissed_grounds
from council.core.text import count, one_line


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    tally: Tally
    awaits_seats: bool = False
    choice: str | None = None


def _no_quorum(attendance: Attendance, rules: VoteRules) -> str | None:
    match attendance.shortfall(rules):
        case "replies":
            seats = count(len(attendance.families), "seat")
            answered = f"{seats} gave a valid reply in round {attendance.round}"
            return f"{answered}; {_needed(rules.min_replies)}"
        case "families":
            families = ", ".join(sorted(set(attendance.families)))
            return (
                f"the replies of round {attendance.round} came only from {families}; "
                f"{rules.min_families} model families are needed"
            )
    return None


def votes_by_option(seats: Sequence[SeatResult], options: Sequence[str]) -> list[OptionVotes]:
    return [
        OptionVotes(option=option, seats=[seat.name for seat in seats if seat.choice == option])
        for option in options
    ]


def decide(
    seats: Sequence[SeatResult],
    rounds: Sequence[Attendance],
    rules: VoteRules,
    findings: Sequence[Finding] = (),
    checks: Sequence[Measurement] = (),
    options: Sequence[str] = (),
    unread: Sequence[str] = (),
) -> Ruling:
    """`unread` is the source code that could not be shown to the seats."""
    cast = [seat for seat in seats if seat.vote]
    standings = sorted(votes_by_option(cast, options), key=lambda votes: -len(votes.seats))
    leaders = [v.option for v in standings if len(v.seats) == len(standings[0].seats) > 0]
    # Of options, a seat approves the one that it chose, unless it objects to going ahead with it.
    backers = [seat for seat in cast if not options or seat.choice in leaders[:1]]
    approvals = sum(seat.vote == "approve" for seat in backers)
    missing = len(seats) - len(cast)
    tally = Tally(
        approve=approvals, object=len(cast) - approvals, missing=missing, threshold=rules.threshold
    )
    for attendance in rounds:
        if shortfall := _no_quorum(attendance, rules):
            return Ruling("BLOCKED", shortfall, tally)

    choice = leaders[0] if len(leaders) == 1 else None
    reason = f"{approvals} of {count(len(seats), 'seat')} {_backing(options, leaders)}"
    if options and len(backers) > approvals:
        reason += f" ({len(backers) - approvals} more would, but object to it as it stands)"
    overruled = _evidence_against(findings, checks, rules.veto)
    if unread and not overruled:
        overruled = f"nobody could read {one_line(', '.join(unread), 120)}"
    if approvals >= rules.threshold:
        obstacle = overruled or ("no option leads" if options and choice is None else None)
        if obstacle:
            return Ruling("ITERATE", f"{reason}, but {obstacle}", tally, choice=choice)
        return Ruling("APPROVE", f"{reason}; {_needed(rules.threshold)}", tally, choice=choice)

    reason += f"; {_needed(rules.threshold)}"
    awaits_seats = approvals + missing >= rules.threshold and not overruled
    if overruled:
        reason += f", and {overruled}"
    elif awaits_seats:
        reason += f", and only {count(missing, 'missing seat')} could still supply them"
    if dismissed := [finding.id for finding in dismissed_grounds(cast, findings)]:
        reason += f". The objections rest only on dismissed findings: {', '.join(dismissed)}"
    verdict: Verdict = "ITERATE" if approvals * 5 >= len(cast) * 2 else "REJECT"
    return Ruling(verdict, reason, tally, awaits_seats, choice)


def _evidence_against(
    findings: Sequence[Finding], checks: Sequence[Measurement], veto: bool
) -> str | None:
    """Evidence outranks votes."""
    for check in checks:
        if not check.passed:
            return f"the check `{one_line(check.command, 80)}` failed"
    for blocker in (finding for finding in findings if finding.severity == "blocker"):
        proof = blocker.reproduction
        if proof and proof.reproduced and set(blocker.held_by) - {proof.seat}:
            return f"the blocker {blocker.id} was reproduced, and a second seat upholds it"
        if veto and not blocker.disputed_by and not blocker.dismissed:
            return f"nobody disputes the blocker {blocker.id}, which is a veto"
    return None


def _backing(options: Sequence[str], leaders: Sequence[str]) -> str:
    if not options:
        return "approve"
    named = " and ".join(f'"{one_line(option, 60)}"' for option in leaders) or "any option"
    return f"choose each of {named}" if len(leaders) > 1 else f"choose {named}"


def _needed(number: int) -> str:
    return "1 is needed" if number == 1 else f"{number} are needed"
