"""The sentences that every kind of report shares."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from council.core.findings import Finding
from council.core.loop_result import Iteration, LoopResult
from council.core.result import Result, SeatResult
from council.core.text import count, dollars
from council.core.usage import Usage

ADVISORY = "advisory"
_WORKFLOW_COMMAND = re.compile(r"(?m)(^\s*:)(?=:)|(##)(?=\[)")


def heading(result: Result) -> str:
    return f"{result.verdict} ({ADVISORY})" if result.advisory else result.verdict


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
        "disputed by": finding.disputed_by,
    }
    return "; ".join(f"{verb} {', '.join(seats)}" for verb, seats in sides.items() if seats)


def position(seat: SeatResult) -> str:
    if seat.vote is None:
        return "missing"
    moved = f"{seat.blind_vote} → " if seat.blind_vote != seat.vote else ""
    because = f" ({', '.join(seat.because)})" if moved and seat.because else ""
    return f"{moved}{seat.vote}{because}" + (f", chose {seat.choice}" if seat.choice else "")


def dissenters(result: Result) -> list[SeatResult]:
    voters = [seat for seat in result.seats if seat.vote]
    if result.verdict == "BLOCKED":
        return []
    if result.options:
        return [seat for seat in voters if seat.choice != result.choice]
    minority = "object" if result.tally.approve >= result.tally.object else "approve"
    return [seat for seat in voters if seat.vote == minority]


def absences(seats: Sequence[SeatResult]) -> list[str]:
    notes = []
    for seat in seats:
        notes += [f"{seat.name} was reseated: {old.agent}: {old.reason}" for old in seat.replaced]
        if seat.missing:
            notes.append(f"{seat.name} is missing: {seat.missing}")
        elif seat.missed_round_2:
            notes.append(
                f"{seat.name} missed round 2, so its blind vote stands: {seat.missed_round_2}"
            )
    return notes


def caveats(result: Result) -> list[str]:
    """Everything that a reader must know before relying on the verdict."""
    problems = [problem for problem in result.problems if problem != result.reason]
    left_out = [f"not reviewed: {file.path} ({file.reason})" for file in result.artifact.left_out]
    return [*problems, *absences(result.seats), *left_out, *result.warnings]


def next_step(outcome: Result | LoopResult) -> str | None:
    if isinstance(outcome, Result) and outcome.over_budget:
        return f"To go on: council resume {outcome.run_id} --max-cost USD"
    if outcome.resumable:
        return f"To go on, with nothing paid for twice: council resume {outcome.run_id}"
    if isinstance(outcome, LoopResult) and outcome.plan and outcome.status == "approved":
        lead = "To implement it" if outcome.approval == "given" else "If you approve it too"
        return f"{lead}: council ralph --plan {outcome.plan}"
    return None


def movement(iteration: Iteration) -> str:
    findings = f"{len(iteration.opened)} opened, {len(iteration.closed)} closed"
    size = f"plan of {iteration.plan_bytes:,} bytes" if iteration.plan_bytes else None
    return ", ".join(filter(None, [iteration.verdict and findings, size]))


def defused(output: str) -> str:
    """Output that no CI runner will take for a workflow command."""
    return _WORKFLOW_COMMAND.sub(lambda found: f"{found[0]} ", output)


def findings_of(outcome: Result | LoopResult) -> list[Finding]:
    return outcome.findings if isinstance(outcome, Result) else outcome.open_findings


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
