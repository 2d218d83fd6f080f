"""What memory brings to a council: hints for its seats, and dismissals for its findings.

`own` is the `memory` setting. It turns off the person's own memory, never the team's dismissals.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from council.core.artifact import Artifact
from council.core.findings import Finding
from council.findings.quotes import QuoteFinder
from council.findings.words import words
from council.memory.record import EVERY_SEAT, Memory, is_repeat, topics_of, within_budget
from council.memory.shared import shared_dismissals
from council.memory.store import MemoryStore, database_file, open_memory

_TERMS = 100
_CANDIDATES = 20


def recall(
    root: Path, artifact: Artifact, seats: Sequence[str], own: bool = True
) -> dict[str, list[str]]:
    """For each seat, what every seat should know and then its own lessons."""
    team = shared_dismissals(root, artifact)
    has_memory = own and database_file().exists()
    if not (team or has_memory):
        return {}
    terms = topics_of(f"{artifact.path or ''} {artifact.text}", _TERMS)
    team.sort(key=lambda memory: -len(memory.terms.intersection(terms)))
    if not has_memory:
        return dict.fromkeys(seats, within_budget(team))
    with open_memory(root) as store:
        told = within_budget(team)
        others = (m for m in _relevant(store, EVERY_SEAT, terms) if m.line not in told)
        common = told + within_budget(others)
        return {seat: common + within_budget(_relevant(store, seat, terms)) for seat in seats}


def with_dismissals(
    findings: Sequence[Finding], quotes: QuoteFinder, own: bool = True
) -> list[Finding]:
    """The findings, with those that the person or the team has dismissed marked so."""
    if not findings:
        return []
    team = shared_dismissals(quotes.root, quotes.artifact)
    if not (own and database_file().exists()):
        return [_folded(finding, team, quotes) for finding in findings]
    with open_memory(quotes.root) as store:
        return [_folded(f, [*dismissals_like(f, store), *team], quotes) for f in findings]


def dismissals_digest(root: Path, artifact: Artifact, own: bool = True) -> str:
    """Text that changes exactly when the dismissals that apply to a review of `artifact` do."""
    dismissals = shared_dismissals(root, artifact)
    if own and database_file().exists():
        with open_memory(root) as store:
            dismissals += [memory for memory in store.everything() if memory.kind == "dismissed"]
    facts = sorted(
        {(memory.path or "", memory.code, memory.text, memory.reason) for memory in dismissals}
    )
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def dismissals_like(finding: Finding, store: MemoryStore) -> list[Memory]:
    """The person's dismissals that share most words with the finding."""
    terms = words(f"{finding.title} {finding.detail or ''} {finding.quote or ''}")[:_TERMS]
    found = store.matching(EVERY_SEAT, list(dict.fromkeys(terms)), _CANDIDATES)
    return [memory for memory in found if memory.kind == "dismissed"]


def covers(dismissal: Memory, finding: Finding, quotes: QuoteFinder) -> bool:
    """Whether it is the finding that was dismissed, and the code that it quoted still stands."""
    paths = {claim.path for claim in finding.members} - {None}
    if dismissal.path and paths and dismissal.path not in paths:
        return False
    return is_repeat(finding, dismissal) and _code_stands(dismissal, finding.line, quotes)


def _code_stands(dismissal: Memory, near: int | None, quotes: QuoteFinder) -> bool:
    if not dismissal.code:
        return True
    found = quotes.locate(dismissal.code, dismissal.path, near)
    if found is None or not found.current or found.path not in (dismissal.path, None):
        return False
    return found.code.split() == dismissal.code.split()


def _relevant(store: MemoryStore, perspective: str, terms: Sequence[str]) -> list[Memory]:
    """What the person wrote down holds whatever the subject, so it fills any room that is left."""
    return [
        *store.matching(perspective, terms, _CANDIDATES),
        *store.latest(perspective, "dismissed", _CANDIDATES),
        *store.latest(perspective, "note", _CANDIDATES),
    ]


def _folded(finding: Finding, dismissals: Iterable[Memory], quotes: QuoteFinder) -> Finding:
    """Asked again after round 2, when a finding may have gained a wording that nobody dismissed."""
    found = next((memory for memory in dismissals if covers(memory, finding, quotes)), None)
    return finding.copy_with(dismissed=found is not None, dismissal=found and found.reason)
