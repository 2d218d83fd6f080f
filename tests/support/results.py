"""Results made directly, for the tests of what shows them."""

from datetime import UTC, datetime

from council.core.findings import Claim, Finding
from council.core.result import Result, SeatResult, Subject, Tally
from support.replies import EMPTY_LIST, SEATS


def finding(name="F1", seats=("contrarian",), **fields):
    """Each seat after the first has a wording of its own."""
    words = {**EMPTY_LIST, "fix": "Return 0.0 when there are no numbers.", "evidence": "quoted"}
    words |= {key: value for key, value in fields.items() if key in words}
    members = [Claim(seat=seats[0], **words)]
    members += [Claim(seat=seat, **words | {"detail": f"As {seat} puts it."}) for seat in seats[1:]]
    return Finding(id=name, raised_by=list(seats), members=members, **words | fields)


def seats(vote="object", **by_name):
    return [
        SeatResult(
            name=name,
            agent="alpha",
            family="alpha-labs",
            **{"blind_vote": vote, "vote": vote, "summary": f"I {vote}.", **by_name.get(name, {})},
        )
        for name in SEATS
    ]


def result(*findings, **fields):
    usual = {
        "run_id": "20260101-120000-abcd",
        "dir": "",
        "verdict": "REJECT",
        "reason": "0 of 5 seats approve; 4 are needed",
        "tally": Tally(approve=0, object=5, missing=0, threshold=4),
        "seats": seats(),
        "artifact": Subject(kind="file", name="app.py", sha256="0" * 64),
        "created_at": datetime(2026, 1, 1, tzinfo=UTC),
    }
    return Result(findings=list(findings), **usual | fields)
