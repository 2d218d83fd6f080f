"""Where a council stands, from the files in its folder."""

import hashlib
import shlex
from collections.abc import Iterator, Mapping

from council.agents.cli.catalog import CLIS
from council.agents.families import family_of
from council.agents.spec import UNKNOWN_FAMILY
from council.core.quorum import Attendance
from council.core.record import Record
from council.runs.checksums import has_changed
from council.runs.folder import SYNTHESIS_FILE, Run
from council.runs.manifest import Manifest, finished_review, read_manifest, seat_file
from council.system.text import decode


class Status(Record):
    run_id: str
    rounds: dict[str, dict[str, str]]
    """Each seat is `done`, `incomplete` or `missing: <reason>`."""
    round_closed: dict[str, bool]
    synthesis: bool
    problems: list[str]
    complete: bool
    blocked: bool
    next: str

    def seats_in(self, number: int, state: str) -> list[str]:
        return [seat for seat, said in self.rounds[str(number)].items() if said == state]


def family_by_name(seat: str) -> str:
    """A name that says nothing of its model is taken on trust, as a family of its own."""
    cli = CLIS.get(seat.partition("-")[0])
    guesses = [family_of(seat), cli.family if cli else UNKNOWN_FAMILY]
    return next((family for family in guesses if family != UNKNOWN_FAMILY), seat)


def family_in(manifest: Manifest, seat: str) -> str:
    return manifest.families.get(seat) or family_by_name(seat)


def status_of(run: Run) -> Status:
    manifest = read_manifest(run)
    rounds: dict[int, dict[str, str]] = {}
    changes = list(_artifact_changes(run, manifest))
    for number, seats in manifest.rounds.items():
        missing, rounds[number] = manifest.missing_in(number), {}
        for seat in seats:
            if seat in missing:
                rounds[number][seat] = f"missing: {missing[seat]}"
                continue
            text = finished_review(run, number, seat)
            rounds[number][seat] = "done" if text else "incomplete"
            if has_changed(run, number, seat, text):
                changes.append(f"{seat_file(number, seat)} changed after it was finished")
    closed = {number: "incomplete" not in states.values() for number, states in rounds.items()}
    shortfalls = [
        shortfall
        for number, states in rounds.items()
        if closed[number] and (shortfall := _shortfall(manifest, number, states))
    ]
    is_automatic = run.header is not None
    if not shortfalls and is_automatic and (result := run.result) and result.verdict == "BLOCKED":
        shortfalls.append(result.reason)
    path = run.dir / SYNTHESIS_FILE
    synthesis = path.is_file() and bool((decode(path.read_bytes()) or "").strip())
    problems = [*shortfalls, *changes]
    status = Status(
        run_id=run.id,
        rounds={str(number): states for number, states in rounds.items()},
        round_closed={str(number): is_closed for number, is_closed in closed.items()},
        synthesis=synthesis,
        problems=problems,
        complete=bool(closed) and all(closed.values()) and synthesis and not problems,
        blocked=bool(shortfalls),
        next="",
    )
    return status.copy_with(next=_next_step(run, status, is_automatic))


def attendance_in(manifest: Manifest, number: int, states: Mapping[str, str]) -> Attendance:
    """A review in prose alone counts towards the quorum."""
    done = (seat for seat, state in states.items() if state == "done")
    return Attendance(number, tuple(family_in(manifest, seat) for seat in done))


def _shortfall(manifest: Manifest, number: int, states: Mapping[str, str]) -> str | None:
    """In the file protocol's own words, which scripts match."""
    attendance, opening = attendance_in(manifest, number, states), f"round {number} closed with"
    match attendance.shortfall(manifest.rules):
        case "replies":
            done = len(attendance.families)
            return f"{opening} fewer than {manifest.min_replies} completed reviews ({done})"
        case "families":
            wanted, families = manifest.min_families, ", ".join(sorted(set(attendance.families)))
            return f"{opening} reviews from fewer than {wanted} model families ({families})"
    return None


def _artifact_changes(run: Run, manifest: Manifest) -> Iterator[str]:
    if manifest.frozen:
        frozen = run.dir / manifest.frozen
        if (
            not frozen.is_file()
            or hashlib.sha256(frozen.read_bytes()).hexdigest() != manifest.sha256
        ):
            yield f"{manifest.frozen}, the artifact's frozen copy, has changed"


def _next_step(run: Run, status: Status, is_automatic: bool) -> str:
    here = f"--dir {shlex.quote(str(run.dir))}"
    if status.complete:
        return f"Present {SYNTHESIS_FILE} and its decisions to the person."
    if status.problems and not status.blocked:
        return "Restore what changed, or start a new council."
    if is_automatic:
        command = "wait" if run.state == "running" else "resume"
        return f"Run: council {command} {shlex.quote(str(run.dir))}"
    if status.blocked:
        return (
            f"Seat another family (council replace {here} --seat SEAT --with NEW), "
            "or report that the council is blocked, with its problems."
        )
    for number, is_closed in status.round_closed.items():
        if not is_closed:
            waiting = ", ".join(status.seats_in(int(number), "incomplete"))
            return (
                f"Have {waiting} answer round{number}.prompt.md. For a seat that cannot: "
                f"council missing {here} --round {number} --seat SEAT --reason TEXT"
            )
    return f"Run: council synthesize {here}"
