"""What follows from round 2's stances. No one seat can lower or fold away another's finding."""

from collections import defaultdict
from collections.abc import Sequence

from council.core.findings import Finding, Stance
from council.core.replies import SEVERITIES, Cross, Severity
from council.core.rounds import Round
from council.findings.members import with_members, worst
from council.findings.merge import seats_that_listed_apart


def with_stances(findings: Sequence[Finding], cross: Round[Cross]) -> list[Finding]:
    """Each with what the seats said of it and the weight that they gave it; duplicates joined."""
    stances: dict[str, list[Stance]] = defaultdict(list)
    for said in cross.statements:
        for position in said.reply.stances:
            stance = Stance(seat=said.seat, **position.model_dump(exclude={"finding"}))
            if stance not in stances[position.finding]:
                stances[position.finding].append(stance)
    examined = [finding.copy_with(stances=stances[finding.id]) for finding in findings]
    return _joined([finding.copy_with(severity=_weight(finding)) for finding in examined])


def _weight(finding: Finding) -> Severity:
    """The worst severity that a seat gives it, unless two or more seats outvote that."""
    given: dict[str, list[Severity]] = defaultdict(list)
    for stance in finding.stances:
        if stance.severity and stance.stance != "unsure":
            given[stance.seat].append(stance.severity)
    stated = {seat: worst(severities) for seat, severities in given.items()}
    agreed = {s.seat: finding.severity for s in finding.stances if s.stance == "agree"}
    claimed = {
        seat: worst(claim.severity for claim in finding.members if claim.seat == seat)
        for seat in finding.raised_by
    }
    # Each seat's last word counts. To agree and give no weight is to accept the one shown.
    weights = {**claimed, **agreed, **stated}
    for rank, severity in enumerate(SEVERITIES[:-1]):
        upholding = sum(SEVERITIES.index(weight) <= rank for weight in weights.values())
        lowering = sum(SEVERITIES.index(weight) > rank for weight in stated.values())
        if upholding and (lowering < 2 or lowering <= upholding):
            return severity
        if finding.reproduced and severity == finding.severity:
            return severity
    return "minor"


def _joined(findings: Sequence[Finding]) -> list[Finding]:
    """The oldest id of those joined names the result, and the others stay in `merged`."""
    current = {finding.id: finding for finding in findings}
    for pair, seats in _proposed_joins(findings):
        one, other = sorted((current[name] for name in pair), key=_age)
        if one is not other and _may_join(one, other, seats):
            joined = _join(one, other)
            current.update(dict.fromkeys(joined.ids, joined))
    return [finding for name, finding in current.items() if finding.id == name]


def _proposed_joins(findings: Sequence[Finding]) -> list[tuple[frozenset[str], set[str]]]:
    """Pairs of ids with the seats that call them the same, the best supported first."""
    known = {finding.id for finding in findings}
    proposed: dict[frozenset[str], set[str]] = defaultdict(set)
    for finding in findings:
        for stance in finding.stances:
            if (
                stance.same_as in known
                and stance.same_as != finding.id
                and stance.stance != "unsure"
            ):
                proposed[frozenset([finding.id, stance.same_as])].add(stance.seat)
    return sorted(proposed.items(), key=lambda proposal: -len(proposal[1]))


def _may_join(one: Finding, other: Finding, seats: set[str]) -> bool:
    is_their_own = {*one.raised_by, *other.raised_by} <= seats
    # A seat that listed them apart, or disputes only one, takes them for two.
    dissenting = seats_that_listed_apart(one.members, other.members)
    dissenting |= set(one.disputed_by) ^ set(other.disputed_by)
    agreed = (len(seats) > 1 or is_their_own) and dissenting <= seats
    return agreed and one.dismissed == other.dismissed


def _join(one: Finding, other: Finding) -> Finding:
    proven = other if other.reproduced and not one.reproduced else one
    return with_members(one, other.members, worst([one.severity, other.severity])).copy_with(
        merged=[*one.merged, *other.ids],
        stances=[*one.stances, *(stance for stance in other.stances if stance not in one.stances)],
        reproduced=proven.reproduced,
        reproduction=proven.reproduction,
    )


def _age(finding: Finding) -> tuple[int, str]:
    return len(finding.id), finding.id
