"""How sure we are that two claims describe one defect: by text, place and quote."""

import math
from collections import Counter
from collections.abc import Sequence

from council.core.findings import Claim, Finding
from council.findings.words import COMMONPLACE, words

SAME_DEFECT = 0.28
"""Chosen on recorded reviews: docs/findings.md."""

_TITLE_WEIGHT = 1.5
_COMMONPLACE = 0.5
_READ_CHARACTERS = 1200
_NEAR_LINES = 3
_FAR_LINES = 25
# One seat seldom reports a defect twice, so its two claims need more in common.
_SAME_SEAT = 0.25
# In a handful of claims, the words that they share would otherwise look like filler.
_IMAGINED_CLAIMS = 10


class Similarity:
    """TF-IDF cosines between claims, weighed by where they point."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        self.claims = claims
        self._quoted = [set(_words(claim.quote)) for claim in claims]
        counts = [Counter(_words(claim.title) + _words(claim.detail)) for claim in claims]
        spread = Counter(word for count in counts for word in count)
        size = len(claims) + _IMAGINED_CLAIMS
        rarity = {
            word: (math.log(size / holders) + 0.3) * (_COMMONPLACE if word in COMMONPLACE else 1)
            for word, holders in spread.items()
        }
        self.vectors = [
            _vector(count, set(_words(claim.title)), rarity)
            for claim, count in zip(claims, counts, strict=True)
        ]

    def between(self, first: int, second: int) -> float:
        one, other = self.claims[first], self.claims[second]
        nearness = _nearness(one, other)
        if not nearness:
            return 0
        if one.title.casefold().split() == other.title.casefold().split():
            return nearness
        ours, theirs = self.vectors[first], self.vectors[second]
        shared = ours.keys() & theirs.keys()
        # Two defects on one line both name what is on that line.
        on_the_line = self._quoted[first] & self._quoted[second]
        telling = len(shared - on_the_line) + len(shared & on_the_line) / 2
        if telling < (1.5 if nearness == 2 else 2) or shared <= on_the_line:
            return 0
        cosine = math.fsum(ours[w] * theirs[w] * (0.5 if w in on_the_line else 1) for w in shared)
        return cosine * nearness * (_SAME_SEAT if one.seat == other.seat else 1)


def repeats(earlier: Sequence[Finding], now: Sequence[Finding]) -> dict[int, int]:
    """For each finding of `now` that was raised before, its index in `earlier`. One to one."""
    before = [
        finding.members[0].copy_with(seat="earlier", path=finding.path, line=None)
        for finding in earlier
    ]
    similarity = Similarity([*before, *(finding.members[0] for finding in now)])
    scored = [
        (-similarity.between(old, len(earlier) + new), new, old)
        for old in range(len(earlier))
        for new in range(len(now))
    ]
    matches: dict[int, int] = {}
    for score, new, old in sorted(scored):
        if -score >= SAME_DEFECT and new not in matches and old not in matches.values():
            matches[new] = old
    return matches


def _nearness(one: Claim, other: Claim) -> float:
    if one.path and other.path and one.path != other.path:
        return 0
    if not (one.line and other.line):
        return 1
    distance = abs(one.line - other.line)
    if distance <= _NEAR_LINES:
        return 2 if distance == 0 else 1.3
    certain = one.evidence == other.evidence == "quoted"
    if one.seat == other.seat or (certain and distance > _FAR_LINES):
        return 0
    return 0.6 if distance <= _FAR_LINES else 0.3


def _words(text: str | None) -> list[str]:
    return words((text or "")[:_READ_CHARACTERS])


def _vector(count: Counter[str], title: set[str], rarity: dict[str, float]) -> dict[str, float]:
    weights = {
        word: (1 + math.log(times)) * rarity[word] * (_TITLE_WEIGHT if word in title else 1)
        for word, times in count.items()
    }
    length = math.hypot(*weights.values()) or 1
    return {word: weight / length for word, weight in weights.items()}
