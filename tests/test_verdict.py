"""From votes to a verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.core.quorum import Attendance, VoteRules
from council.core.result import SeatResult
from council.reviews.verdict import decide


def ruling(votes, threshold):
    seats = [
        SeatResult(name=f"s{n}", agent="a", family=f"f{n % 2}", vote=vote)
        for n, vote in enumerate(votes)
    ]
    attendance = Attendance(1, tuple(seat.family for seat in seats if seat.vote))
    return decide(seats, [attendance], VoteRules(threshold=threshold, min_families=2))


@pytest.mark.parametrize(
    ("threshold", "initials"),
    [(1, "RAAAAA"), (2, "RRAAAA"), (3, "RRIAAA"), (4, "RRIIAA"), (5, "RRIIIA")],
)
def test_the_verdict_for_0_to_5_approvals(threshold, initials):
    rulings = [ruling(["approve"] * n + ["object"] * (5 - n), threshold) for n in range(6)]

    assert "".join(ruled.verdict[0] for ruled in rulings) == initials


@given(st.lists(st.sampled_from(["approve", "object", None]), min_size=2, max_size=25), st.data())
def test_a_failure_never_adds_an_approval(votes, data):
    threshold = data.draw(st.integers(1, len(votes)))
    lost = data.draw(st.sets(st.integers(0, len(votes) - 1)))

    before = ruling(votes, threshold)
    after = ruling([None if n in lost else vote for n, vote in enumerate(votes)], threshold)

    assert after.tally.approve <= before.tally.approve
    assert after.verdict != "APPROVE" or before.verdict == "APPROVE"
