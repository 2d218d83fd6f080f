"""From what each seat claimed to one ranked list of findings."""

from collections.abc import Collection, Sequence
from itertools import count

from council.core.artifact import Excerpt
from council.core.findings import Claim, Finding, Status
from council.core.replies import Cross, Review, Severity
from council.core.result import Verdict
from council.core.rounds import Round
from council.findings.members import EVIDENCE_ORDER, new_finding, with_members, worst
from council.findings.merge import absorb, merge

# How often a finding raised by one to five reviewers was a known defect, in recorded reviews.
_LIKELIHOOD = (0.14, 0.35, 0.64, 0.81, 0.87)
# A lone blocker ranks between a major finding of two families and one of three.
_HARM: dict[Severity, int] = {"blocker": 20, "major": 7, "minor": 1}
# One model's errors repeat under another prompt, so a second seat of a family counts for half.
_SAME_FAMILY = 0.5


def claims_in(answers: Round[Review] | Round[Cross]) -> list[Claim]:
    """The places that a claim cites have no text until `QuoteFinder` has read them."""
    return [
        Claim(
            seat=said.seat,
            family=said.family,
            round=answers.number,
            part=said.part,
            see=[Excerpt(path=place.path, line=place.line or 1, text="") for place in written.see],
            **written.model_dump(exclude={"see"}),
        )
        for said in answers.statements
        for written in said.reply.findings
    ]


def collate(claims: Sequence[Claim]) -> list[Finding]:
    """Duplicates merged, in rank order, and numbered."""
    return numbered([new_finding(group) for group in merge(claims)])


def numbered(findings: Sequence[Finding]) -> list[Finding]:
    ranked = enumerate(sorted(findings, key=_rank), 1)
    return [finding.copy_with(id=f"F{number}") for number, finding in ranked]


def with_late_claims(
    findings: Sequence[Finding], late: Sequence[Claim], last_number: int = 0
) -> list[Finding]:
    """Round 2's new claims, merged in. Ids stay as the seats saw them, and none is used again."""
    taken = [name for finding in findings for name in finding.ids]
    highest = max([last_number, *(int(name[1:]) for name in taken if name[1:].isdecimal())])
    numbers = count(highest + 1)
    groups = absorb([finding.members for finding in findings], late) if late else []
    merged = list(findings)
    for index, group in enumerate(groups):
        if index < len(findings):
            merged[index] = _with_late_members(findings[index], group)
        else:
            merged.append(new_finding(group, f"F{next(numbers)}"))
    return merged


def settled(
    findings: Sequence[Finding], voters: Collection[str], verdict: Verdict
) -> list[Finding]:
    """Each with its status, in final order: an outvoted blocker comes first."""

    def outvoted(finding: Finding) -> bool:
        return verdict == "APPROVE" and finding.severity == "blocker" and not finding.dismissed

    ranked = sorted(findings, key=lambda finding: (not outvoted(finding), _rank(finding)))
    return [finding.copy_with(status=_status(finding, voters)) for finding in ranked]


def _with_late_members(finding: Finding, group: Sequence[Claim]) -> Finding:
    added = group[len(finding.members) :]
    severity = worst([finding.severity, *(claim.severity for claim in added)])
    return with_members(finding, added, severity) if added else finding


def _status(finding: Finding, voters: Collection[str]) -> Status:
    if finding.disputed_by:
        return "disputed"
    unsure = {stance.seat for stance in finding.stances if stance.stance == "unsure"}
    return "agreed" if len(voters) > 1 and set(voters) <= set(finding.held_by) - unsure else "open"


def _rank(finding: Finding) -> tuple[bool, bool, bool, float, int]:
    proof = finding.reproduction
    return (
        finding.dismissed,
        proof is not None and not proof.reproduced,
        not finding.reproduced or finding.severity == "minor",
        -_HARM[finding.severity] * _likelihood(finding),
        EVIDENCE_ORDER.index(finding.evidence),
    )


def _likelihood(finding: Finding) -> float:
    # A claim made in round 2 was made after reading the others, so it corroborates nothing.
    blind = [claim for claim in finding.members if claim.round == 1] or finding.members[:1]
    seats = {claim.seat: claim.family for claim in blind}
    families = len(set(seats.values()))
    support = min(families + _SAME_FAMILY * (len(seats) - families), len(_LIKELIHOOD))
    below, above = _LIKELIHOOD[int(support) - 1], _LIKELIHOOD[min(int(support), 4)]
    return below + (above - below) * (support % 1)
