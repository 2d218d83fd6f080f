"""The commands that set council up on a machine, and inside other agents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from council.cli.flags import AsJson, ConfigFile
from council.errors import CouncilError

if TYPE_CHECKING:
    from council.doctor import Diagnosis, Placement, Tool


def doctor(
    live: Annotated[
        bool, Option("--live", help="Make one tiny call to each seated agent.")
    ] = False,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Show what is installed, and who would be seated."""
    from council.cli.output import print_json
    from council.doctor import diagnose
    from council.runs.folder import project_root

    diagnosis = diagnose(project_root(Path.cwd()), config, live)
    if as_json:
        print_json(diagnosis)
    else:
        _print_diagnosis(diagnosis)
    if not all(call.ok for call in diagnosis.live):
        raise Exit(12)


def _print_diagnosis(diagnosis: "Diagnosis") -> None:
    from council.cli.output import print_table, say

    found = [tool for tool in diagnosis.tools if tool.found]
    if missing := [tool for tool in diagnosis.tools if not tool.found]:
        print_table(("", "Tool", "To add it"), [_missing_row(tool) for tool in missing])
        print()
    if found:
        print_table(
            ("", "Tool", "Version", "Family", "Login"), [_found_row(tool) for tool in found]
        )
        print()
    if diagnosis.seats:
        seats = [(seat.name, seat.agent, seat.family, _sight(seat)) for seat in diagnosis.seats]
        chair = ("chair", diagnosis.chair or "none", "", "")
        print_table(("Seat", "Agent", "Family", "Reads code by"), [*seats, chair])
        print()
    alerts = [*diagnosis.problems, *diagnosis.warnings]
    for tool in found:
        advice = [text for text in (tool.fix, tool.note) if text]
        if unsaid := [text for text in advice if not any(text in alert for alert in alerts)]:
            say(f"{tool.name}: {'; '.join(unsaid)}")
    for alert in alerts:
        say(f"! {alert}")
    for call in diagnosis.live:
        say(f"Called {call.agent}: {call.error or f'it answered in {call.seconds} s'}")


def _sight(seat: "Placement") -> str:
    return "own tools" if seat.reads_files else "look-ups" if seat.looks_up else "the prompt alone"


def _missing_row(tool: "Tool") -> tuple[str, ...]:
    return ("missing", tool.name, f"{tool.fix} ({tool.note})" if tool.note else tool.fix or "")


def _found_row(tool: "Tool") -> tuple[str, ...]:
    login = {True: "logged in", False: "not logged in", None: "try --live"}[tool.logged_in]
    shown = login if tool.kind in ("cli", "acp", "cloud") else ""
    return ("found", tool.name, tool.version or "", tool.family or "", shown)


def install(
    host: Annotated[
        str, Argument(metavar="HOST", help="claude, codex, gemini, opencode or hermes.")
    ],
    project: Annotated[bool, Option("--project", help="For this repository, not for you.")] = False,
    uninstall: Annotated[bool, Option("--uninstall", help="Remove the skills.")] = False,
    profiles: Annotated[
        bool, Option("--profiles", help="Hermes: also a profile for each perspective.")
    ] = False,
) -> None:
    """Add /council, /ralplan and /ralph to a coding agent."""
    from council.cli.output import say
    from council.hosts import install as skills
    from council.hosts.profiles import create_profiles
    from council.runs.folder import project_root

    if profiles and (host != "hermes" or project or uninstall):
        raise CouncilError(
            "--profiles goes only with `install hermes`. To remove one: hermes profile delete"
        )
    root = project_root(Path.cwd()) if project else None
    for line in create_profiles() if profiles else ():
        say(line)
    for line in (skills.uninstall if uninstall else skills.install)(host, root):
        say(line)


def mcp(config: ConfigFile = None) -> None:
    """Serve councils to an MCP client, over stdio."""
    from council.hosts.mcp import serve

    serve(Path.cwd(), config)
