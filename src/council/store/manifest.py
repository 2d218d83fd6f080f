"""`council.json` and the seats' files: the layout that every kind of council leaves."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from council.rules.record import Record
from council.store.runs import Run

SEAT_NAME = r"[a-z0-9][a-z0-9-]{0,31}"
# `round1.prompt.md` is not a seat's file, and the chair is not a seat.
RESERVED_SEAT_NAMES = ("prompt", "chair")


class Manifest(Record):
    schema_version: Literal[1] = 1
    run_id: str
    artifact: str
    seats: list[str]
    max_rounds: int = 2
    outputs: dict[str, dict[str, str]]
    missing: dict[str, str] = {}
    """Maps "<round>:<seat>" to the reason."""
    created_at: str

    def missing_in(self, number: int) -> dict[str, str]:
        entries = ((key.partition(":"), reason) for key, reason in self.missing.items())
        return {seat: reason for (held, _, seat), reason in entries if held == str(number)}

    def with_missing(self, number: int, seats: dict[str, str]) -> "Manifest":
        """With exactly these seats missing in that round."""
        others = {key: why for key, why in self.missing.items() if not key.startswith(f"{number}:")}
        these = {f"{number}:{seat}": reason for seat, reason in seats.items()}
        return self.model_copy(update={"missing": others | these})


def new_manifest(
    run: Run, artifact: Path, seats: Sequence[str], rounds: int = 2, at: datetime | None = None
) -> Manifest:
    moment = (at or datetime.now(UTC)).isoformat(timespec="milliseconds")
    return Manifest(
        run_id=run.id,
        artifact=str(artifact),
        seats=list(seats),
        max_rounds=rounds,
        outputs={
            str(number): {seat: str(run.dir / seat_file(number, seat)) for seat in seats}
            for number in range(1, rounds + 1)
        },
        created_at=moment.replace("+00:00", "Z"),
    )


def seat_file(number: int, seat: str) -> str:
    return f"round{number}.{seat}.md"


def marker(run_id: str, seat: str, number: int) -> str:
    return f"<!-- council:done run={run_id} seat={seat} round={number} -->"


def publish(run: Run, number: int, seat: str, text: str) -> None:
    run.write(seat_file(number, seat), f"{text.rstrip()}\n\n{marker(run.id, seat, number)}\n")
