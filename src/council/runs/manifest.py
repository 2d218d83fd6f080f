"""`council.json` and the seats' files: the layout that every kind of council leaves."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from council.core.marker import finished_text, marker
from council.core.quorum import VoteRules, default_threshold
from council.core.record import Record
from council.core.seat_names import check_name
from council.errors import CouncilError
from council.runs.folder import MANIFEST_FILE, Run
from council.system.locks import LockedError, locked
from council.system.text import decode

_LOCK_FILE = ".manifest"


class Manifest(Record):
    """A folder made by the original script has only the fields down to `created_at`."""

    schema_version: Literal[1] = 1
    run_id: str
    artifact: str = ""
    seats: list[str] = []
    max_rounds: int = 2
    outputs: dict[str, dict[str, str]]
    missing: dict[str, str] = {}
    """Maps "<round>:<seat>" to the reason."""
    created_at: str = ""
    frozen: str | None = None
    """The name of the artifact's copy in the folder."""
    sha256: str | None = None
    families: dict[str, str] = {}
    min_families: int = 2
    min_replies: int = 2
    replaced: dict[str, str] = {}
    """Maps a seat that was given up to the one that took its place."""

    @property
    def rules(self) -> VoteRules:
        """The manifest holds no threshold, so this has the default one."""
        return VoteRules(
            threshold=default_threshold(len(self.seats)),
            min_families=self.min_families,
            min_replies=self.min_replies,
        )

    @property
    def rounds(self) -> dict[int, list[str]]:
        """Each round's seats. The paths are ignored, so that a moved folder works."""
        return {int(number): list(map(check_name, seats)) for number, seats in self.outputs.items()}

    def missing_in(self, number: int) -> dict[str, str]:
        entries = ((key.partition(":"), reason) for key, reason in self.missing.items())
        return {seat: reason for (held, _, seat), reason in entries if held == str(number)}

    def with_missing(self, number: int, seats: Mapping[str, str]) -> "Manifest":
        """With exactly these seats missing in that round."""
        others = {key: why for key, why in self.missing.items() if not key.startswith(f"{number}:")}
        these = {f"{number}:{seat}": reason for seat, reason in seats.items()}
        return self.copy_with(missing=others | these)

    def with_seats(self, run: Run, seats: Sequence[str], rounds: int) -> "Manifest":
        outputs = {
            str(number): {seat: str(run.dir / seat_file(number, seat)) for seat in seats}
            for number in range(1, rounds + 1)
        }
        return self.copy_with(seats=list(seats), outputs=outputs)


def new_manifest(run: Run, artifact: Path, frozen: str, families: Mapping[str, str]) -> Manifest:
    """`families` has an entry for each seat, and the artifact's copy is already written."""
    manifest = Manifest(
        run_id=run.id,
        artifact=str(artifact),
        outputs={},
        created_at=datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        frozen=frozen,
        sha256=hashlib.sha256((run.dir / frozen).read_bytes()).hexdigest(),
        families=dict(families),
    )
    return manifest.with_seats(run, list(families), manifest.max_rounds)


def read_manifest(run: Run) -> Manifest:
    manifest = run.load(MANIFEST_FILE, Manifest)
    if manifest is None:
        raise CouncilError(
            f"{run.dir} has no {MANIFEST_FILE}. A loop keeps its councils in councils/"
        )
    return manifest


def amend(run: Run, change: Callable[[Manifest], Manifest]) -> Manifest:
    """Change the manifest without losing a change made at the same moment."""
    try:
        with locked(run.dir / _LOCK_FILE, patience=60):
            before = read_manifest(run)
            if (after := change(before)) != before:
                run.save(MANIFEST_FILE, after)
            return after
    except LockedError as error:
        raise CouncilError(f"another process is holding {run.dir}. Try again") from error


def seat_file(number: int, seat: str) -> str:
    return f"round{number}.{seat}.md"


def publish(run: Run, number: int, seat: str, text: str) -> None:
    run.write(seat_file(number, seat), f"{text.rstrip()}\n\n{marker(run.id, seat, number)}\n")


def finished_review(run: Run, number: int, seat: str) -> str | None:
    """A seat's words, if it has written some and ended them with its marker."""
    path = run.dir / seat_file(number, seat)
    content = decode(path.read_bytes()) if path.is_file() else None
    return finished_text(content or "", marker(run.id, seat, number)) or None


def frozen_text(run: Run) -> str:
    """The artifact as it was reviewed. Empty if the copy is gone."""
    frozen = run.dir / Path(read_manifest(run).frozen or "").name
    return (decode(frozen.read_bytes()) or "") if frozen.is_file() else ""
