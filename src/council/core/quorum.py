"""What a council must reach, and the one rule for whether a round counts."""

import math
from dataclasses import dataclass
from typing import Literal

from council.core.record import Record


class VoteRules(Record):
    threshold: int
    min_families: int
    min_replies: int = 2
    veto: bool = False


@dataclass(frozen=True)
class Attendance:
    """The family of each seat that answered in a round."""

    round: int
    families: tuple[str, ...]

    def shortfall(self, rules: VoteRules) -> Literal["replies", "families"] | None:
        """What the round has too few of. None if it has a quorum."""
        if len(self.families) < rules.min_replies:
            return "replies"
        return "families" if len(set(self.families)) < rules.min_families else None


def default_threshold(seats: int) -> int:
    return math.ceil(seats * 4 / 5)
