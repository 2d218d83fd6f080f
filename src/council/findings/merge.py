"""Grouping the claims that describe one defect. Every claim ends up in exactly one group."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from council.core.findings import Claim
from council.findings.similarity import SAME_DEFECT, Similarity

# These bound the work for each claim, so that time grows in step with their number.
_CANDIDATES = 10
_NEIGHBOURS = 12
_TELLING_WORDS = 16
_SAMPLE = 5
_FULLNESS = 0.6


def merge(claims: Sequence[Claim]) -> list[list[Claim]]:
    """Average linkage, in order of first mention. Each group has its most typical claim first."""
    grouping = _Grouping(claims, [[index] for index in range(len(claims))], fixed=0)
    return [[claims[index] for index in grouping.typical_first(group)] for group in grouping.run()]


def absorb(groups: Sequence[Sequence[Claim]], late: Sequence[Claim]) -> list[list[Claim]]:
    """The same groups in the same order, with each late claim in one of them or in a new one."""
    claims = [*(claim for group in groups for claim in group), *late]
    indexes = iter(range(len(claims)))
    start = [[next(indexes) for _ in group] for group in groups] + [[index] for index in indexes]
    return [
        [claims[index] for index in group] for group in _Grouping(claims, start, len(groups)).run()
    ]


def seats_that_listed_apart(ours: Iterable[Claim], theirs: Iterable[Claim]) -> set[str]:
    """Those that wrote, in one reply, a claim of each side. To repeat one is not to list two."""
    said: dict[tuple[str, int, int], set[tuple[str, str]]] = defaultdict(set)
    for claim in ours:
        said[claim.seat, claim.round, claim.part].add(_wording(claim))
    return {c.seat for c in theirs if said[c.seat, c.round, c.part] - {_wording(c)}}


class _Grouping:
    def __init__(self, claims: Sequence[Claim], groups: list[list[int]], fixed: int) -> None:
        """The first `fixed` groups are never joined to each other."""
        self._similarity = Similarity(claims)
        self._groups, self._fixed = groups, fixed
        self._home = {index: number for number, group in enumerate(groups) for index in group}

    def run(self) -> list[list[int]]:
        scored = ((self._similarity.between(*pair), pair) for pair in set(self._candidate_pairs()))
        queue = sorted((-score, pair) for score, pair in scored if score >= SAME_DEFECT / 2)
        while queue:
            expected, pair = heapq.heappop(queue)
            keeper, joiner = sorted(self._home[index] for index in pair)
            if keeper == joiner or joiner < self._fixed:
                continue
            score = self._linkage(self._groups[keeper], self._groups[joiner])
            if score >= max(-expected, SAME_DEFECT):
                self._home.update(dict.fromkeys(self._groups[joiner], keeper))
                self._groups[keeper] += self._groups[joiner]
                self._groups[joiner] = []
            elif score >= SAME_DEFECT:
                heapq.heappush(queue, (-score, pair))
        return [group for group in self._groups if group]

    def typical_first(self, group: list[int]) -> list[int]:
        """The wording that holds most of what the others say leads."""

        def typicality(index: int) -> float:
            shared = sum(self._similarity.between(index, o) for o in group[:_SAMPLE] if o != index)
            return shared * math.pow(len(self._similarity.vectors[index]), _FULLNESS)

        return sorted(sorted(group), key=lambda index: -round(typicality(index), 6))

    def _linkage(self, ours: list[int], theirs: list[int]) -> float:
        if seats_that_listed_apart(self._placed(ours), self._placed(theirs)):
            return 0
        return self._similarity.between_groups(ours[:_SAMPLE], theirs[:_SAMPLE])

    def _placed(self, group: list[int]) -> Iterator[Claim]:
        """Remarks that point at nothing often restate each other, so their words alone decide."""
        claims = (self._similarity.claims[index] for index in group)
        return (claim for claim in claims if claim.path or claim.line or claim.quote)

    def _candidate_pairs(self) -> Iterator[tuple[int, int]]:
        """For each claim, those nearby that share most of its rarest words."""
        claims, vectors = self._similarity.claims, self._similarity.vectors
        holders: dict[str, list[int]] = defaultdict(list)
        for index in sorted(range(len(claims)), key=lambda index: _position(claims[index])):
            claim, vector = claims[index], vectors[index]
            telling = heapq.nlargest(_TELLING_WORDS, vector, key=vector.__getitem__)
            votes: Counter[int] = Counter()
            for word in vector:
                if word in telling or len(holders[word]) <= _NEIGHBOURS:
                    votes.update(holders[word][-_NEIGHBOURS:])
                holders[word].append(index)
            namesakes = holders[f"title {claim.title.casefold()}"]
            for other in (*namesakes[-2:], *(other for other, _ in votes.most_common(_CANDIDATES))):
                yield min(index, other), max(index, other)
            namesakes.append(index)


def _wording(claim: Claim) -> tuple[str, str]:
    return claim.title.casefold().strip(), (claim.detail or "").casefold().strip()


def _position(claim: Claim) -> tuple[str, int, str]:
    return claim.path or "", claim.line or 0, claim.title
