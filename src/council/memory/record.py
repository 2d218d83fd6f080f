"""What a council remembers, and when a finding is one that the person dismissed."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from council.core.findings import Claim, Finding
from council.core.record import Record
from council.core.text import one_line, size
from council.findings.similarity import SAME_AGAIN, Similarity
from council.findings.words import words

MemoryKind = Literal["dismissed", "confirmed", "fixed", "solution", "note"]
EVERY_SEAT = "*"
BUDGET_BYTES = 2000
"""For a seat's own memories, and as much again for those that every seat gets."""

_SAMPLED_CHARACTERS = 60_000
_LEADS: dict[MemoryKind, str] = {
    "dismissed": "Dismissed by the person",
    "confirmed": "Confirmed by the person",
    "fixed": "Led to a fix",
    "solution": "What turned out to be enough",
    "note": "Note",
}


class Memory(Record):
    id: int = 0
    kind: MemoryKind
    perspective: str = EVERY_SEAT
    text: str = Field(pattern=r"\S")
    reason: str = ""
    path: str | None = None
    code: str = ""
    """The whole lines that the finding quoted."""
    claims: list[Claim] = []
    """Each seat's wording of the finding."""
    topics: list[str] = []
    """Telling words of the artifact, by which a later one recalls this."""
    run_id: str = ""
    finding: str = ""
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def line(self) -> str:
        """As a seat reads it."""
        place = f" ({one_line(self.path, 80)})" if self.path else ""
        reason = f" Reason: {one_line(self.reason, 300)}" if self.reason else ""
        return f"{_LEADS[self.kind]}: {one_line(self.text, 400)}{place}.{reason}"

    @property
    def terms(self) -> set[str]:
        said = [self.text, self.path or "", self.code]
        said += [f"{claim.title} {claim.detail or ''}" for claim in self.claims]
        return {*words(" ".join(said)), *self.topics}


def topics_of(text: str, most: int) -> list[str]:
    counted = Counter(word for word in words(text[:_SAMPLED_CHARACTERS]) if len(word) > 2)
    return [word for word, _ in counted.most_common(most)]


def within_budget(memories: Iterable[Memory], budget: int = BUDGET_BYTES) -> list[str]:
    lines = []
    for line in dict.fromkeys(memory.line for memory in memories):
        if size(line) <= budget:
            lines.append(line)
            budget -= size(line)
    return lines


def is_repeat(finding: Finding, dismissal: Memory) -> bool:
    """Every wording must match: folding a real defect away costs more than showing a stale one."""
    earlier = [claim.copy_with(path=claim.path or dismissal.path) for claim in dismissal.claims]
    similarity = Similarity([*earlier, *finding.members])
    return all(
        any(similarity.across_reviews(old, new) >= SAME_AGAIN for old in range(len(earlier)))
        for new in range(len(earlier), len(similarity.claims))
    )
