"""Everything that a review needs, decided and written down before any call."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from council.core.artifact import Document, Excerpt
from council.core.result import Result
from council.reviews.continuation import Continuation
from council.runs.folder import MANIFEST_FILE, RUN_FILE, Run
from council.runs.manifest import new_manifest
from council.runs.material import Material, frozen_name
from council.settings.config import StoredSettings
from council.settings.seating import Council


class ReviewSpec(Material):
    """A review's `run.json`."""

    kind: Literal["review"] = "review"
    run_id: str = ""
    created_at: datetime
    instructions: str = ""
    """What a loop asks of the seats, beyond their perspectives."""
    memories: dict[str, list[str]] = {}
    council: Council
    settings: StoredSettings
    background: list[Document] = []
    """The purpose and the project's conventions. Unlike `documents`, they shrink to fit."""
    related: list[Excerpt] = []
    """The best first."""
    continuation: Continuation | None = None
    fingerprint: str | None = None
    unchanged: Result | None = None
    """With --if-changed, the last result, if nothing has changed since. No seat is asked."""
    follows: str | None = None
    hidden: tuple[Path, ...] = ()
    """Folders that the seats' own tools must not read, beside the runs."""
    warnings: list[str] = []


def save_spec(spec: ReviewSpec, run: Run) -> None:
    """The artifact goes first, so that a folder which has a record can be resumed."""
    run.write(frozen_name(spec.artifact), spec.artifact.text)
    without_text = spec.artifact.copy_with(text="")
    run.save(RUN_FILE, spec.copy_with(run_id=run.id, artifact=without_text))
    ensure_manifest(spec, run)


def ensure_manifest(spec: ReviewSpec, run: Run) -> None:
    if (run.dir / MANIFEST_FILE).exists():
        return
    name, council = frozen_name(spec.artifact), spec.council
    families = {seat.name: seat.agent.family for seat in council.seats}
    manifest = new_manifest(run, run.dir / name, name, families)
    run.save(
        MANIFEST_FILE,
        manifest.copy_with(
            min_families=council.rules.min_families, min_replies=council.rules.min_replies
        ),
    )
