"""Adding the chair's notes to a result, without letting them change it."""

from collections.abc import Iterable, Iterator

from council.core.findings import Finding
from council.core.replies import ChairNotes
from council.core.result import Decision, Result
from council.core.text import count, one_line
from council.findings.figures import unbacked

MAX_DECISIONS = 5


def has_something_to_explain(result: Result) -> bool:
    """Not when every seat approves, with no question and nothing above minor."""
    return bool(
        result.verdict != "APPROVE"
        or result.tally.object
        or result.answers
        or any(seat.questions for seat in result.seats)
        or any(finding.severity != "minor" for finding in result.findings if not finding.dismissed)
    )


def with_chair_notes(result: Result, notes: ChairNotes, chair: str) -> Result:
    real = {finding.id for finding in result.findings}
    items = {item.finding: item for item in notes.items}
    cited = {*items, *(name for decision in notes.decisions for name in decision.findings)}
    warnings = list(result.warnings)
    if invented := sorted(cited - real):
        names = one_line(", ".join(invented), 80)
        warnings.append(f"the chair cited findings that do not exist, which were ignored: {names}")
    if (surplus := len(notes.decisions) - MAX_DECISIONS) > 0:
        warnings.append(f"the chair's last {count(surplus, 'decision')} passed the limit of five")
    findings = [
        finding.copy_with(owner=item.owner, tradeoff=item.tradeoff)
        if (item := items.get(finding.id))
        else finding
        for finding in result.findings
    ]
    decisions = [
        Decision(**{**dict(decision), "findings": [n for n in decision.findings if n in real]})
        for decision in notes.decisions[:MAX_DECISIONS]
    ]
    return result.copy_with(
        findings=findings,
        decisions=decisions,
        warnings=warnings,
        chair=chair,
        summary=notes.summary,
        recommendation=(notes.recommendation or notes.summary) if result.answers else None,
    )


def with_owners_and_figures(result: Result, material: str) -> Result:
    """With an owner for every finding, and the figures that nothing backs."""
    measured = [check.output for check in result.checks]
    measured += [f.reproduction.on_change.output for f in result.findings if f.reproduction]
    measured += [excerpt.text for finding in result.findings for excerpt in finding.see]
    findings = [f.copy_with(owner=f.owner or _usual_owner(f)) for f in result.findings]
    unverified = unbacked(filter(None, _statements(result)), [material, *measured])
    return result.copy_with(findings=findings, unverified=unverified)


def _usual_owner(finding: Finding) -> str:
    return "whoever convened the council" if finding.status == "disputed" else "the author"


def _statements(result: Result) -> Iterable[str | None]:
    yield result.summary
    yield from (review.text for review in result.prose)
    for seat in result.seats:
        yield from (seat.summary, *seat.questions)
    for decision in result.decisions:
        yield from (decision.question, decision.recommendation)
    for finding in result.findings:
        yield from _statements_about(finding)


def _statements_about(finding: Finding) -> Iterator[str | None]:
    yield finding.tradeoff
    yield from (stance.reason for stance in finding.stances)
    for claim in finding.members:
        yield from (claim.title, claim.detail, claim.fix)
