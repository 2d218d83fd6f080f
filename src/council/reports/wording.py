"""The sentences that every kind of report shares."""

import hashlib
import re
from collections import Counter
from pathlib import PurePosixPath

from council.core.choices import letters
from council.core.findings import Finding
from council.core.loop_result import Iteration, LoopResult
from council.core.replies import SEVERITIES
from council.core.result import Result, SeatResult
from council.core.text import count, dollars, one_line
from council.core.usage import Usage

_WORKFLOW_COMMAND = re.compile(r"(?m)(^\s*:)(?=:)|(##)(?=\[)")
_MOST_PATHS = 3


def heading(result: Result) -> str:
    return f"{result.heading} (advisory)" if result.advisory else result.heading


def reason(result: Result) -> str:
    """What stands beside the heading."""
    if result.heading == "ANSWER":
        answered = f"{len(result.answers)} of {count(len(result.seats), 'seat')} answered"
        if result.verdict == "APPROVE":
            return answered
        return f"{answered}. As a vote it is {result.verdict}: {result.reason}"
    work = _to_mend(result) if result.verdict in ("ITERATE", "REJECT") else []
    return ". ".join([result.reason, *work])


def _to_mend(result: Result) -> list[str]:
    """REJECT counts votes. It does not say whether an hour's work or a new start is needed."""
    weights = Counter(finding.severity for finding in result.open_findings)
    amounts = [
        count(weights[severity], severity if severity == "blocker" else f"{severity} finding")
        for severity in SEVERITIES
        if weights[severity]
    ]
    sentences = [f"To mend: {', '.join(amounts)}"] if amounts else []
    if doubters := [seat.name for seat in result.seats if seat.rethink]:
        sentences.append(f"The approach itself is doubted by {', '.join(doubters)}")
    return sentences


def since_last_review(result: Result) -> str | None:
    if result.continues is None:
        return None
    states = Counter(earlier.state for earlier in result.earlier)
    new = sum(age(finding, result) == "new" for finding in result.open_findings)
    parts = [f"{states['fixed']} fixed", f"{states['open']} still open"]
    parts += [f"{states['unanswered']} unanswered"] if states["unanswered"] else []
    meaning = ". No seat said whether the unanswered are fixed" if states["unanswered"] else ""
    return ", ".join([*parts, f"{new} new"]) + meaning


def age(finding: Finding, outcome: Result | LoopResult) -> str | None:
    """In a continued review: "new", "still open" or "unanswered"."""
    if not isinstance(outcome, Result) or outcome.continues is None:
        return None
    state = next((e.state for e in outcome.earlier if e.id in finding.ids), None)
    return "new" if state is None else "unanswered" if state == "unanswered" else "still open"


def questions(result: Result) -> dict[str, str]:
    """Each question that was asked, once, with the seats that asked it."""
    askers: dict[str, list[str]] = {}
    for seat in result.seats:
        for question in dict.fromkeys(map(one_line, seat.questions)):
            askers.setdefault(question, []).append(seat.name)
    return {question: ", ".join(seats) for question, seats in askers.items() if question}


def spending(usage: Usage) -> str:
    parts = [count(usage.calls, "call")]
    if usage.input_tokens:
        cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
        parts.append(f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out")
    return ", ".join(
        [*parts, "cost unknown" if usage.cost_usd is None else dollars(usage.cost_usd)]
    )


def evidence(finding: Finding) -> str:
    """A quote that exists does not make a finding true, so this never says "verified"."""
    if finding.reproduction:
        return "reproduced" if finding.reproduced else "failed to reproduce"
    return {"quoted": "quoted", "not_found": "quote not found", "none": "no quote"}[
        finding.evidence
    ]


def support(finding: Finding) -> str:
    agreeing = [seat for seat in finding.held_by if seat not in finding.raised_by]
    sides = {
        "raised by": finding.raised_by,
        "agreed by": agreeing,
        **{f"rated {severity} by": _rating(finding, severity) for severity in SEVERITIES},
        "disputed by": finding.disputed_by,
    }
    return "; ".join(f"{verb} {', '.join(seats)}" for verb, seats in sides.items() if seats)


def _rating(finding: Finding, severity: str) -> list[str]:
    """The seats whose last word gives it this weight, when it is shown with another."""
    gravest_last = sorted(finding.members, key=lambda claim: -SEVERITIES.index(claim.severity))
    weights = {claim.seat: claim.severity for claim in gravest_last}
    weights |= {stance.seat: stance.severity for stance in finding.stances if stance.severity}
    return [seat for seat in finding.held_by if weights.get(seat) == severity != finding.severity]


def doubts(finding: Finding) -> list[tuple[str, str]]:
    """Who takes another view of it, as in "outsider is unsure", and why."""
    views = []
    for stance in finding.stances:
        if stance.stance == "dispute":
            view = "disputes"
        elif stance.stance == "unsure":
            view = "is unsure"
        elif stance.severity not in (None, finding.severity) and stance.reason:
            view = f"rates it {stance.severity}"
        else:
            continue
        views.append((f"{stance.seat} {view}", stance.reason or "no reason given"))
    return views


def position(seat: SeatResult, result: Result) -> str:
    if seat.vote is None:
        return "missing"
    if seat.vote == "approve" and any(answer.seat == seat.name for answer in result.answers):
        return "answered"
    moved = f"{seat.blind_vote} → " if seat.blind_vote != seat.vote else ""
    because = f" ({', '.join(seat.because)})" if moved and seat.because else ""
    chose = f", chose {one_line(seat.choice, 40)}" if seat.choice else ""
    return f"{moved}{seat.vote}{because}{chose}"


def options(result: Result) -> list[tuple[str, str, str]]:
    """Each with its letter, by which seats and chair refer to it, and its votes."""
    lettered = zip(letters([each.option for each in result.options]), result.options, strict=True)
    return [
        (f"{letter}.", each.option, count(len(each.seats), "seat")) for letter, each in lettered
    ]


def reading(seat: SeatResult) -> str | None:
    if not seat.read:
        return None
    rest = len(seat.read) - _MOST_PATHS
    return f"read {', '.join(seat.read[:_MOST_PATHS])}" + (f" and {rest} more" if rest > 0 else "")


def dissenters(result: Result) -> list[SeatResult]:
    """The minority, and any seat whose objection no finding explains."""
    voters = [seat for seat in result.seats if seat.vote]
    if result.verdict == "BLOCKED":
        return []
    if result.options:
        return [seat for seat in voters if seat.choice != result.choice]
    minority = "object" if result.tally.approve >= result.tally.object else "approve"
    explained = {seat for finding in result.findings for seat in finding.held_by}
    return [
        seat
        for seat in voters
        if seat.vote == minority or (seat.vote == "object" and seat.name not in explained)
    ]


def next_step(outcome: Result | LoopResult) -> str | None:
    if isinstance(outcome, LoopResult):
        return _resuming(outcome) or _after_loop(outcome)
    if not outcome.dir:  # It was read from a pull request's comment, and is no run here.
        return None
    if outcome.over_budget:
        return f"To go on: council resume {outcome.run_id} --max-cost USD"
    return _resuming(outcome) or _fixing(outcome)


def _resuming(outcome: Result | LoopResult) -> str | None:
    if not outcome.resumable:
        return None
    return f"To go on, with nothing paid for twice: council resume {outcome.run_id}"


def _fixing(result: Result) -> str | None:
    subject = result.artifact
    is_local_work = subject.kind == "diff" and subject.tree and subject.head is None
    needs_work = result.exit_code and any(f.severity != "minor" for f in result.open_findings)
    if not (is_local_work and needs_work):
        return None
    return f"To have an agent fix them: council fix {result.run_id}"


def _after_loop(loop: LoopResult) -> str | None:
    if loop.merge:
        return f"To merge it: {loop.merge}"
    if loop.status == "exhausted":
        return f"To go on: council resume {loop.run_id} --max-iterations {loop.iterations + 2}"
    if loop.kind == "ralplan" and loop.plan and loop.status == "approved":
        lead = "To implement it" if loop.approval == "given" else "If you approve it too"
        return f"{lead}: council ralph --plan {loop.plan}"
    return None


def movement(iteration: Iteration) -> str:
    findings = f"{len(iteration.opened)} opened, {len(iteration.closed)} closed"
    size = f"plan of {iteration.plan_bytes:,} bytes" if iteration.plan_bytes else None
    return ", ".join(filter(None, [iteration.verdict and findings, size]))


def defused(output: str) -> str:
    """Output that no CI runner will take for a workflow command."""
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[0]} ", output)


def findings_of(outcome: Result | LoopResult) -> list[Finding]:
    """With the dismissed ones, and the earlier ones that no seat answered."""
    if isinstance(outcome, LoopResult):
        return outcome.open_findings
    return [*outcome.findings, *outcome.unanswered]


def unverified_in(outcome: Result | LoopResult) -> list[str]:
    return outcome.unverified if isinstance(outcome, Result) else []


def products(loop: LoopResult) -> dict[str, str]:
    """Where a loop's work is."""
    named = {"Plan": loop.plan, "Branch": loop.branch, "Work tree": loop.worktree}
    return {name: place for name, place in named.items() if place}


def path_in_repository(finding: Finding) -> str | None:
    """A model can name any path at all."""
    path = PurePosixPath(finding.path or "/")
    return None if path.is_absolute() or ".." in path.parts else str(path)


def identity(finding: Finding) -> str:
    """From the code at fault where it is known: lines move, and models reword their titles."""
    anchor = finding.quote if finding.evidence == "quoted" and finding.quote else finding.title
    return hashlib.sha256(f"{finding.path}\0{''.join(anchor.split())}".encode()).hexdigest()[:32]
