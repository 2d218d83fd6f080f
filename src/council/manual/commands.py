"""The file protocol: council tracks the files while an agent or a person chairs."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from council.artifacts.prepare import prepare
from council.artifacts.sources import Source, read_artifact
from council.core.marker import marker
from council.core.seat_names import check_seat_name
from council.core.text import one_line
from council.errors import CouncilError
from council.manual.status import family_by_name, family_in
from council.prompts.perspectives import LENSES, lens_for
from council.prompts.render import render
from council.reports.markdown import synthesis
from council.runs.folder import (
    MANIFEST_FILE,
    RESULT_FILE,
    SYNTHESIS_FILE,
    Run,
    new_run,
    project_root,
    runs_folder,
)
from council.runs.manifest import Manifest, amend, finished_review, new_manifest
from council.runs.material import frozen_name
from council.settings.seating import MAX_SEATS


def init(
    file: Path, names: Sequence[str], families: Mapping[str, str], folder: Path
) -> tuple[Run, Sequence[str]]:
    """The run, and any warnings about its artifact."""
    if (folder / file).is_dir():
        raise CouncilError(f"the artifact cannot be used: {file} is a folder. Name a file in it")
    try:
        artifact = prepare(read_artifact(Source(paths=(file,)), folder), leave_out=())
    except CouncilError as error:
        raise CouncilError(f"the artifact cannot be used: {error}") from error
    seats = [check_seat_name(name) for name in dict.fromkeys(map(str.strip, names)) if name]
    if not 2 <= len(seats) <= MAX_SEATS:
        raise CouncilError(
            f"a council needs at least 2 seats and at most {MAX_SEATS}: --seats claude,codex"
        )
    if strangers := families.keys() - set(seats):
        raise CouncilError(f"unknown seat {strangers.pop()!r} in --family. Name one of --seats")
    run, frozen = new_run(runs_folder(project_root(folder))), frozen_name(artifact)
    run.write(frozen, artifact.text)
    seated = {seat: families.get(seat) or family_by_name(seat) for seat in seats}
    manifest = new_manifest(run, (folder / file).resolve(), frozen, seated)
    _write_prompts(run, manifest)
    run.save(MANIFEST_FILE, manifest)
    return run, artifact.warnings


def record_missing(run: Run, number: str, seat: str, reason: str) -> None:
    def recorded(manifest: Manifest) -> Manifest:
        if number not in manifest.outputs:
            raise CouncilError(
                f"unknown round {number!r}. Choose from: {', '.join(manifest.outputs)}"
            )
        _require_seat(manifest, seat)
        if not reason.strip():
            raise CouncilError("a reason is needed. Say what happened: --reason 'out of quota'")
        missing = {**manifest.missing, f"{number}:{seat}": reason.strip()}
        return _write_prompts(run, manifest.copy_with(missing=missing))

    amend(run, recorded)


def replace_seat(run: Run, seat: str, new: str, family: str | None) -> None:
    """The new seat owes both rounds. What the old one finished still counts."""
    if run.header is not None:
        raise CouncilError(f"{run.id} reseats by itself. Try: council resume {run.id}")

    def replaced(manifest: Manifest) -> Manifest:
        _require_seat(manifest, seat)
        if check_seat_name(new) in manifest.seats or len(manifest.seats) >= MAX_SEATS:
            raise CouncilError(
                f"the seat {new!r} already exists, or the council is full. Choose another"
            )
        if seat in manifest.replaced:
            raise CouncilError(f"{seat} was already replaced by {manifest.replaced[seat]}")
        unanswered = {
            f"{number}:{seat}": f"replaced by {new}"
            for number in manifest.rounds
            if not finished_review(run, number, seat)
        }
        if not unanswered and not any(key.endswith(f":{seat}") for key in manifest.missing):
            raise CouncilError(f"{seat} has finished both rounds, so it cannot be replaced")
        changes = {
            "missing": unanswered | manifest.missing,
            "families": {name: family_in(manifest, name) for name in manifest.seats}
            | {new: family or family_by_name(new)},
            "replaced": {**manifest.replaced, seat: new},
        }
        seats = [*manifest.seats, new]
        return _write_prompts(run, manifest.copy_with(**changes).with_seats(run, seats, 2))

    amend(run, replaced)
    withdraw_synthesis(run)  # It was written without the new seat.


def withdraw_synthesis(run: Run) -> None:
    """One that the chair wrote or edited is kept under another name."""
    path, counted = run.dir / SYNTHESIS_FILE, run.result
    written = path.read_bytes() if path.is_file() else b""
    if written.strip() and not (counted and written == synthesis(counted).encode()):
        with (run.dir / "SYNTHESIS.by-chair.md").open("ab") as kept:
            kept.write(written)
    run.remove(RESULT_FILE, SYNTHESIS_FILE)


def _require_seat(manifest: Manifest, seat: str) -> None:
    if seat not in manifest.seats:
        raise CouncilError(f"unknown seat {seat!r}. Choose from: {', '.join(manifest.seats)}")


def _write_prompts(run: Run, manifest: Manifest) -> Manifest:
    """They are rewritten when the seats change, so that they say who is missing."""
    if run.header is not None:
        return manifest
    for number in manifest.rounds:
        absent = {k: one_line(why) for k, why in manifest.missing.items() if k <= f"{number}:~"}
        prompt = render(
            "by_hand",
            run=run,
            number=number,
            manifest=manifest,
            absent=absent,
            lenses={seat: lens_for(at) for at, seat in enumerate(manifest.seats)},
            questions=LENSES,
            marker=marker(run.id, "<seat>", number),
        )
        run.write(f"round{number}.prompt.md", prompt)
    return manifest
