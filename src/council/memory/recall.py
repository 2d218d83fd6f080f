"""What memory brings to a council: hints for its seats, and dismissals for its findings."""

from collections.abc import Sequence
from pathlib import Path

from council.core.artifact import Artifact
from council.core.findings import Finding
from council.findings.quotes import QuoteFinder
from council.findings.words import words
from council.memory.record import EVERY_SEAT, Memory, is_repeat, topics_of, within_budget
from council.memory.store import MemoryStore, database_file, open_memory

_TERMS = 100
_CANDIDATES = 20


def recall(root: Path, artifact: Artifact, seats: Sequence[str]) -> dict[str, list[str]]:
    """For each seat, what every seat should know and then its own lessons."""
    if not database_file().exists():
        return {}
    terms = topics_of(f"{artifact.path or ''} {artifact.text}", _TERMS)
    with open_memory(root) as store:
        shared = _relevant(store, EVERY_SEAT, terms)
        return {seat: shared + _relevant(store, seat, terms) for seat in seats}


def _relevant(store: MemoryStore, perspective: str, terms: Sequence[str]) -> list[str]:
    """What the person wrote down holds whatever the subject, so it fills any room that is left."""
    return within_budget(
        [
            *store.matching(perspective, terms, _CANDIDATES),
            *store.latest(perspective, "dismissed", _CANDIDATES),
            *store.latest(perspective, "note", _CANDIDATES),
        ]
    )


def with_dismissals(findings: Sequence[Finding], root: Path, quotes: QuoteFinder) -> list[Finding]:
    if not findings or not database_file().exists():
        return list(findings)
    with open_memory(root) as store:
        return [_folded(finding, store, quotes) for finding in findings]


def _folded(finding: Finding, store: MemoryStore, quotes: QuoteFinder) -> Finding:
    terms = words(f"{finding.title} {finding.detail or ''} {finding.quote or ''}")[:_TERMS]
    for memory in store.matching(EVERY_SEAT, list(dict.fromkeys(terms)), _CANDIDATES):
        if memory.kind == "dismissed" and _still_holds(memory, finding, quotes):
            return finding.copy_with(dismissed=True, dismissal=memory.reason)
    return finding


def _still_holds(dismissal: Memory, finding: Finding, quotes: QuoteFinder) -> bool:
    if not dismissal.code:
        return is_repeat(finding, dismissal, None)
    found = quotes.locate(dismissal.code, dismissal.path, finding.line)
    if found is None or not found.current or found.code.split() != dismissal.code.split():
        return False
    return is_repeat(finding, dismissal, found.line)
