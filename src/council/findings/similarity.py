"""How sure we are that two claims describe one defect: by text, place and quote."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import count, product
from pathlib import PurePath
from statistics import fmean

from council.core.findings import Claim, Finding
from council.findings.words import COMMONPLACE, identifiers, prose_words, words

SAME_DEFECT = 0.28
"""Chosen on recorded reviews: docs/benchmarks.md."""
SAME_AGAIN = 0.4
"""Across reviews. It is higher, since a wrong match hides a new defect behind an old one."""

_TITLE_WEIGHT = 1.5
_COMMONPLACE = 0.5
_READ_CHARACTERS = 1200
_WORDINGS = 3
_NEAR_LINES = 3
_FAR_LINES = 25
# How much a likeness counts for, by how far apart the two claims point.
_SAME_LINE, _NEAR, _UNPLACED, _APART, _UNCONFIRMED_FAR = 1.8, 1.3, 1.0, 0.65, 0.3
# Each wording is a noisy sample of a defect, so likeness to a group says more than to one claim.
_GROUP_BONUS = 0.25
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
        self._compared: dict[tuple[int, int], tuple[float, float]] = {}

    def between(self, first: int, second: int) -> float:
        likeness, nearness = self._compare(first, second)
        return likeness * nearness

    def between_groups(self, ours: Sequence[int], theirs: Sequence[int]) -> float:
        pairs = list(product(ours, theirs))
        far = [(a, b) for a, b in pairs if are_far_apart(self.claims[a], self.claims[b])]
        # A claim with no place must not become a bridge between two that are unrelated.
        if far and not any(self.between(*pair) for pair in far):
            return 0
        bonus = math.pow(len(pairs), _GROUP_BONUS)
        # Nearness and numbers do not multiply, or a busy line would attract every claim made on it.
        return fmean(
            likeness * (max(nearness, bonus) if nearness >= 1 else min(nearness * bonus, 1))
            for likeness, nearness in (self._compare(*pair) for pair in pairs)
        )

    def across_reviews(self, first: int, second: int) -> float:
        """Lines move between reviews, so only the quoted code says that two places are one."""
        one, other = self.claims[first], self.claims[second]
        ours, theirs = self._quoted[first], self._quoted[second]
        same_code = bool(ours and theirs) and (ours <= theirs or theirs <= ours)
        if one.path and other.path and one.path != other.path:
            has_moved = same_code and PurePath(one.path).name == PurePath(other.path).name
            nearness = _UNPLACED if has_moved or self._are_two_ends(first, second) else 0
        else:
            nearness = _SAME_LINE if same_code else _UNPLACED
        if not nearness or (_name_other_things(one, other) and not same_code):
            return 0
        return self._likeness(first, second, same_code) * nearness

    def _compare(self, first: int, second: int) -> tuple[float, float]:
        """How alike the words are, and how much that counts for at their places."""
        pair = min(first, second), max(first, second)
        if pair not in self._compared:
            nearness = self._nearness(*pair)
            likeness = self._likeness(*pair, nearness > _UNPLACED) if nearness else 0
            if likeness < 1 and self.claims[first].seat == self.claims[second].seat:
                likeness *= _SAME_SEAT
            self._compared[pair] = likeness, nearness
        return self._compared[pair]

    def _likeness(self, first: int, second: int, same_place: bool) -> float:
        one, other = self.claims[first], self.claims[second]
        if one.title.casefold().split() == other.title.casefold().split():
            return 1
        ours, theirs = self.vectors[first], self.vectors[second]
        shared = ours.keys() & theirs.keys()
        # Two defects on one line both name what is on that line, and the function around it.
        subject = self._quoted[first] & self._quoted[second]
        if same_place:
            subject |= shared - (prose_words(_text(one)) | prose_words(_text(other)))
        telling = len(shared - subject) + len(shared & subject) / 2
        if telling < (1.5 if same_place else 2) or shared <= subject:
            return 0
        return math.fsum(ours[w] * theirs[w] * (0.5 if w in subject else 1) for w in shared)

    def _nearness(self, first: int, second: int) -> float:
        one, other = self.claims[first], self.claims[second]
        if are_far_apart(one, other):
            if one.seat == other.seat:
                return 0
            if _cites(one, other) or _cites(other, one):
                return _UNPLACED
            if self._are_two_ends(first, second):
                return _APART
            is_certain = one.path != other.path or one.evidence == other.evidence == "quoted"
            return 0 if is_certain else _UNCONFIRMED_FAR
        if not (one.line and other.line):
            return _UNPLACED
        if abs(one.line - other.line) <= _NEAR_LINES:
            return _SAME_LINE if one.line == other.line else _NEAR
        return 0 if one.seat == other.seat or _name_other_things(one, other) else _APART

    def _are_two_ends(self, first: int, second: int) -> bool:
        """Whether distant claims can be one defect, rather than one mistake that was made twice."""
        ours, theirs = self._quoted[first], self._quoted[second]
        if not (ours and theirs) or _name_other_things(self.claims[first], self.claims[second]):
            return False
        if len(ours & theirs) * 2 > len(ours | theirs):
            return False
        # One speaks of the other's line, or both speak of one name and not each of its own line.
        said_by_us, said_by_them = self.vectors[first].keys(), self.vectors[second].keys()
        only_ours, only_theirs = ours - theirs - COMMONPLACE, theirs - ours - COMMONPLACE
        if said_by_us & only_theirs or said_by_them & only_ours:
            return True
        have_own_subjects = said_by_us & only_ours and said_by_them & only_theirs
        shared_names = identifiers(_text(self.claims[first])) & said_by_them
        return bool(shared_names) and not have_own_subjects


def repeats(earlier: Sequence[Finding], now: Sequence[Finding]) -> dict[int, int]:
    """For each finding of `now` that was raised before, its index in `earlier`. One to one."""
    findings = [*earlier, *now]
    wordings = [_wordings(finding) for finding in findings]
    similarity = Similarity([claim for claims in wordings for claim in claims])
    numbers = count()
    groups = [[next(numbers) for _ in claims] for claims in wordings]
    candidates = []
    for (old, before), (new, after) in product(enumerate(earlier), enumerate(now)):
        pairs = product(groups[old], groups[len(earlier) + new])
        score = fmean(similarity.across_reviews(*pair) for pair in pairs)
        if score >= SAME_AGAIN:
            candidates.append((-score, abs((before.line or 0) - (after.line or 0)), new, old))
    matches: dict[int, int] = {}
    for _, _, new, old in sorted(candidates):
        if new not in matches and old not in matches.values():
            matches[new] = old
    return matches


def _wordings(finding: Finding) -> list[Claim]:
    """A finding that was read back from a pull request's comment may have only its own."""
    shown = finding.model_dump(include={"title", "detail", "path", "line", "quote"})
    return finding.members[:_WORDINGS] or [Claim(seat="", **shown)]


def are_far_apart(one: Claim, other: Claim) -> bool:
    if one.path and other.path and one.path != other.path:
        return True
    return bool(one.line and other.line and abs(one.line - other.line) > _FAR_LINES)


def _cites(one: Claim, other: Claim) -> bool:
    return any(excerpt.holds(other.path, other.line) for excerpt in one.see)


def _name_other_things(one: Claim, other: Claim) -> bool:
    """As "load_user leaks its file" and "save_report leaks its file" do."""
    ours, theirs = identifiers(one.title), identifiers(other.title)
    return bool(ours - identifiers(_text(other))) and bool(theirs - identifiers(_text(one)))


def _text(claim: Claim) -> str:
    return f"{claim.title[:_READ_CHARACTERS]} {(claim.detail or '')[:_READ_CHARACTERS]}"


def _words(text: str | None) -> list[str]:
    return words((text or "")[:_READ_CHARACTERS])


def _vector(count: Counter[str], title: set[str], rarity: dict[str, float]) -> dict[str, float]:
    weights = {
        word: (1 + math.log(times)) * rarity[word] * (_TITLE_WEIGHT if word in title else 1)
        for word, times in count.items()
    }
    length = math.hypot(*weights.values()) or 1
    return {word: weight / length for word, weight in weights.items()}
