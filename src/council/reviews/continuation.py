"""Continuing the last review: what the seats are told of it, and what became of its findings."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from council.artifacts.changes import changes_since
from council.core.artifact import Artifact, Excerpt
from council.core.findings import Claim, Finding, Stance
from council.core.record import Record
from council.core.replies import SEVERITIES, Resolution, Review
from council.core.result import Earlier, Result
from council.core.rounds import Round, Statement
from council.core.secrets import mask
from council.findings.quotes import QuoteFinder
from council.findings.similarity import repeats
from council.memory.recall import with_dismissals
from council.runs.folder import Run
from council.runs.material import Material, read_material

_WORDING = ("title", "severity", "detail", "fix", "path", "line", "quote", "see")


@dataclass(frozen=True)
class Previous:
    """A finished review. One that was read from a pull request's comment has only its result."""

    result: Result
    artifact: Artifact | None = None

    @classmethod
    def of(cls, run: Run) -> "Previous | None":
        result = run.result
        return cls(result, read_material(run, Material).artifact) if result else None


class Continuation(Record):
    """What a review keeps of the one before it."""

    run_id: str
    open: list[Finding]
    """The seats are asked about each of these."""
    dismissed: list[Finding]
    """Nobody is asked about these, but one that is raised again keeps its id."""
    last_finding: int
    changes: str | None
    """A diff from the version that was reviewed then. None if that version is gone."""

    def named(self, name: str) -> Finding | None:
        """Version 1's loops called the earlier findings E1, E2 and so on, and scripts still do."""
        by_position = {f"E{at}": finding for at, finding in enumerate(self.open, 1)}
        return next((f for f in self.open if name in f.ids), by_position.get(name))


def continuation_of(
    previous: Previous, artifact: Artifact, root: Path, own_memory: bool
) -> Continuation:
    result = previous.result
    findings = [*result.findings, *result.unanswered]
    # The person may have dismissed some since.
    findings = with_dismissals(findings, QuoteFinder(artifact, [], root), own=own_memory)
    return Continuation(
        run_id=result.run_id,
        open=[finding for finding in findings if not finding.dismissed],
        dismissed=[finding for finding in findings if finding.dismissed],
        last_finding=highest_number(findings, result.last_finding),
        changes=_changes(previous, artifact, root),
    )


def _changes(previous: Previous, artifact: Artifact, root: Path) -> str | None:
    before = previous.artifact
    if artifact.kind == "diff":
        changes = changes_since(root, previous.result.artifact, artifact)
        return changes and mask(changes)[0]
    if before is None:
        return None
    versions = (before.text.splitlines(), artifact.text.splitlines())
    return "\n".join(difflib.unified_diff(*versions, "before", "now", lineterm=""))


def highest_number(findings: Sequence[Finding], so_far: int) -> int:
    names = (name[1:] for finding in findings for name in finding.ids)
    return max([so_far, *(int(name) for name in names if name.isdecimal())])


def with_ids(
    ranked: Sequence[Finding], earlier: Continuation, blind: Round[Review], quotes: QuoteFinder
) -> list[Finding]:
    """A finding that is raised again, or called unresolved, keeps its id. Others get new ones."""
    known = [*earlier.open, *earlier.dismissed]
    repeated = {at: known[old] for at, old in repeats(known, ranked).items()}
    findings, number = [], earlier.last_finding
    for at, finding in enumerate(ranked):
        number += at not in repeated
        findings.append(finding.copy_with(id=repeated[at].id if at in repeated else f"F{number}"))
    by_id = {finding.id: finding for finding in findings}
    for old in earlier.open:
        if upheld := _upheld(old, by_id.get(old.id), _answers(old, earlier, blind), quotes):
            by_id[old.id] = upheld
    return list(by_id.values())


def _answers(
    finding: Finding, earlier: Continuation, blind: Round[Review]
) -> list[tuple[Statement[Review], Resolution]]:
    return [
        (said, resolution)
        for said in blind.statements
        for resolution in said.reply.earlier
        if earlier.named(resolution.finding) is finding
    ]


def _upheld(
    old: Finding,
    again: Finding | None,
    answers: Sequence[tuple[Statement[Review], Resolution]],
    quotes: QuoteFinder,
) -> Finding | None:
    """The finding as it stands now. A seat that calls it unresolved has raised it, as it was."""
    raised = again.members if again else []
    holders = {said.seat: said for said, answer in answers if not answer.resolved}
    repeated = _in_this_version(old, quotes) if holders else None
    claims = [
        repeated.copy_with(seat=seat, family=said.family, part=said.part)
        for seat, said in holders.items()
        if repeated and seat not in (claim.seat for claim in raised)
    ]
    members = [*raised, *claims]
    if not members:
        return None
    shown = again or Finding(
        id=old.id,
        raised_by=[],
        members=[],
        **{name: getattr(claims[0], name) for name in (*_WORDING, "evidence")},
    )
    seats = list(dict.fromkeys(claim.seat for claim in members))
    return shown.copy_with(
        members=members,
        raised_by=seats,
        severity=min((claim.severity for claim in members), key=SEVERITIES.index),
        stances=[
            Stance(seat=said.seat, stance="dispute", reason=answer.reason or "It is resolved.")
            for said, answer in answers
            if answer.resolved and said.seat not in seats
        ],
    )


def _in_this_version(old: Finding, quotes: QuoteFinder) -> Claim:
    """The finding's words, with its places where they are now."""

    def moved(cited: Excerpt) -> Excerpt:
        found = quotes.locate(cited.cited_line, cited.path, cited.line)
        is_there = found and found.current and found.path == cited.path
        return cited.copy_with(line=found.line) if found and is_there else cited

    wording = {name: getattr(old, name) for name in _WORDING}
    (claim,) = quotes.check_all([Claim(seat="", **wording | {"see": list(map(moved, old.see))})])
    # If its line was edited, the same words in another file are not its new place.
    if old.path and claim.path != old.path and quotes.is_in_tree(old.path):
        return claim.copy_with(path=old.path, line=old.line, evidence="not_found")
    return claim


def with_earlier(result: Result, earlier: Continuation, blind: Round[Review]) -> Result:
    """Fixed takes a seat that says so, and none that says otherwise."""
    still_open = {name for finding in result.findings for name in finding.ids}
    states, unanswered = [], []
    for old in [*earlier.open, *(f for f in earlier.dismissed if f.id in still_open)]:
        if old.id in still_open:
            states.append(Earlier(id=old.id, title=old.title, state="open"))
        elif _answers(old, earlier, blind):
            states.append(Earlier(id=old.id, title=old.title, state="fixed"))
        else:
            states.append(Earlier(id=old.id, title=old.title, state="unanswered"))
            unanswered.append(old)
    return result.copy_with(continues=earlier.run_id, earlier=states, unanswered=unanswered)
