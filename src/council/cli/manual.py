"""The commands of the file protocol, for a council that is chaired by hand."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from council.cli.flags import AsJson, OutputFlags
from council.errors import CouncilError

if TYPE_CHECKING:
    from council.runs.folder import Run

# As in the script that these replace, unknown flags are ignored and the first occurrence wins.
LENIENT = {"ignore_unknown_options": True, "allow_extra_args": True}
Folder = Annotated[list[str] | None, Option("--dir", metavar="DIR", help="The run's folder.")]
SeatName = Annotated[list[str] | None, Option(metavar="NAME", help="The seat.")]


def _first(values: list[str] | None) -> str:
    return values[0] if values else ""


def _run(folder: list[str] | None) -> "Run":
    from council.runs.folder import find_run, open_run

    name = _first(folder)
    if not name:
        raise CouncilError("--dir is needed: the folder that `council init` printed")
    return open_run(Path(name)) if "/" in name else find_run(name, Path.cwd())


def init(
    artifact: Annotated[list[str] | None, Option(metavar="FILE", help="What is reviewed.")] = None,
    seats: Annotated[list[str] | None, Option(metavar="A,B", help="Two or more names.")] = None,
    family: Annotated[
        list[str] | None, Option(metavar="SEAT=FAMILY", help="Where the name does not say.")
    ] = None,
) -> None:
    """Open a council that you chair by hand."""
    from council.core.events import Note
    from council.manual import commands
    from council.reports.progress import PlainProgress

    if not _first(artifact):
        raise CouncilError("an artifact is needed: --artifact FILE")
    families = {pair.partition("=")[0]: pair.partition("=")[2] for pair in family or ()}
    run, warnings = commands.init(
        Path(_first(artifact)), _first(seats).split(","), families, Path.cwd()
    )
    for warning in warnings:
        PlainProgress()(Note(warning, warning=True))
    print(json.dumps({"run_id": run.id, "dir": str(run.dir)}, separators=(",", ":")))


def status(folder: Folder = None) -> None:
    """Print where a council stands and the next step, as JSON."""
    from council.cli.output import print_json
    from council.manual.status import status_of
    from council.runs.checksums import record_checksums

    run = _run(folder)
    record_checksums(run)
    print_json(status_of(run))


def missing(
    folder: Folder = None,
    number: Annotated[list[str] | None, Option("--round", metavar="N", help="1 or 2.")] = None,
    seat: SeatName = None,
    reason: Annotated[list[str] | None, Option(metavar="TEXT", help="What happened.")] = None,
) -> None:
    """Record that a seat will not answer in a round."""
    from council.artifacts.sources import as_text
    from council.manual.commands import record_missing

    record_missing(_run(folder), _first(number), _first(seat), as_text(_first(reason)))
    print("recorded")


def replace(
    new: Annotated[str, Option("--with", metavar="NAME", help="The new seat.")],
    folder: Folder = None,
    seat: SeatName = None,
    family: Annotated[str | None, Option(help="The new seat's, if its name does not say.")] = None,
) -> None:
    """Give a seat's place to another model family."""
    from council.manual.commands import replace_seat

    replace_seat(_run(folder), _first(seat), new, family)
    print("replaced")


def findings(folder: Folder = None, as_json: AsJson = False) -> None:
    """Number round 1's findings, for round 2 to refer to."""
    from council.cli.output import print_json, say
    from council.manual.synthesize import first_findings

    found = first_findings(_run(folder))
    if as_json:
        print_json(found)
    else:
        for line in [f"{f.id} [{f.severity}] {f.title} {f.place}" for f in found] or [
            "No findings."
        ]:
            say(line)


def synthesize(
    output: OutputFlags,
    folder: Folder = None,
    threshold: Annotated[int | None, Option(metavar="N", min=1, help="Approvals needed.")] = None,
) -> None:
    """Write SYNTHESIS.md and result.json from the seats' files."""
    from council.cli.output import conclude
    from council.manual.synthesize import synthesize as count_votes

    conclude(count_votes(_run(folder), threshold), output)
