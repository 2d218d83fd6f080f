"""The groups of flags that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from council.flows.convene import Wishes
    from council.rules.artifact import Artifact

RunName = Annotated[
    str | None, Argument(metavar="RUN", help="An id, a prefix or a folder. Default: the latest.")
]
NamedRun = Annotated[str, Argument(metavar="RUN", help="An id, a prefix or a folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE", help="A settings file.")]
MaxCost = Annotated[
    float | None, Option(metavar="USD", help="Stop before a call that would pass this.")
]
Timeout = Annotated[
    float | None,
    Option(metavar="SECONDS", help="For one seat in one round, retries included. Default: 600."),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the seating, prompts and cost. Call nothing.")
]
Detach = Annotated[bool, Option("--detach", help="Go on in the background. See `council wait`.")]


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"
    sarif = "sarif"
    github = "github"


@dataclass(frozen=True)
class OutputFlags:
    format: Annotated[Format, Option(metavar="FORMAT", help=f"One of {', '.join(Format)}.")] = (
        Format.text
    )
    json: Annotated[bool, Option("--json", help="The same as --format json.")] = False
    exit_zero: Annotated[
        bool, Option("--exit-zero", help="Exit 0 for any verdict but BLOCKED.")
    ] = False

    @property
    def chosen(self) -> Format:
        return Format.json if self.json else self.format


@dataclass(frozen=True)
class SourceFlags:
    file: Annotated[
        Path | None,
        Argument(
            metavar="FILE",
            help="A file, or - for standard input. Default: the uncommitted changes.",
        ),
    ] = None
    staged: Annotated[bool, Option("--staged", help="The staged changes.")] = False
    base: Annotated[
        str | None, Option(metavar="REV", help="All changes since this branch forked from REV.")
    ] = None
    commit: Annotated[str | None, Option(metavar="REV", help="One commit.")] = None
    pr: Annotated[int | None, Option(metavar="N", min=1, help="A pull request, through `gh`.")] = (
        None
    )

    def read(self) -> "Artifact":
        from council.artifacts.sources import Source, read_artifact

        return read_artifact(Source(**vars(self)), Path.cwd())


@dataclass(frozen=True)
class CouncilFlags:
    seats: Annotated[
        str | None,
        Option(metavar="AGENT,...", help="Agents, or PERSPECTIVE=AGENT. Default: those found."),
    ] = None
    perspectives: Annotated[
        str | None, Option(metavar="NAME,...", help="Or `none`, for one seat an agent.")
    ] = None
    chair: Annotated[
        str | None, Option(metavar="AGENT", help="Who explains the result, or `none`.")
    ] = None
    threshold: Annotated[
        int | None,
        Option(
            "--threshold",
            "--council-threshold",
            metavar="N",
            help="Approvals needed. Default: 4/5 of the seats.",
        ),
    ] = None
    rounds: Annotated[
        str | None,
        Option(metavar="auto|1|2", help="`auto` skips round 2 when there is nothing to contest."),
    ] = None
    min_families: Annotated[
        int | None, Option(metavar="N", help="Model families that must answer.")
    ] = None
    timeout: Timeout = None
    replace: Annotated[
        bool | None,
        Option("--replace/--no-replace", help="Reseat a perspective whose agent fails."),
    ] = None
    max_cost: MaxCost = None
    context: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A file for the seats to read too. Repeatable."),
    ] = None
    check: Annotated[
        list[str] | None, Option(metavar="CMD", help="A command that must pass. Repeatable.")
    ] = None
    check_timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For each check. Default: 600.")
    ] = None
    reproduce: Annotated[
        bool | None,
        Option("--reproduce", help="Run seats' scripts that show a defect, in a sandbox."),
    ] = None
    veto: Annotated[
        bool | None, Option("--veto", help="An undisputed blocker rules out APPROVE.")
    ] = None
    panes: Annotated[
        bool | None, Option("--panes", help="Watch the agents in Herdr or tmux panes.")
    ] = None
    memory: Annotated[
        bool | None, Option("--memory/--no-memory", help="Use what earlier councils learnt.")
    ] = None
    config: ConfigFile = None

    def wishes(self, **more: object) -> "Wishes":
        from council.flows.convene import Wishes
        from council.settings.config import checked
        from council.settings.options import Options

        given = {
            name: value for name, value in vars(self).items() if name != "config" and value != []
        }
        return Wishes(Path.cwd(), checked(Options, given | more), self.config)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it: each dataclass parameter spread out into its flags."""
    groups: dict[str, Any] = {}
    spread: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            spread += inspect.signature(groups[name]).parameters.values()
        else:
            spread.append(parameter)

    @wraps(command)
    def gathered(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in spread]
    vars(gathered)["__signature__"] = inspect.Signature(keywords)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return gathered
