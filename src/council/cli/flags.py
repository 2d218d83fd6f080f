"""The groups of flags that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from typer import Argument, Option

from council.settings.options import LoopOptions, Names, Options, ReviewOptions, declarations

if TYPE_CHECKING:
    from council.reviews.start import Invocation

_DECLARED = declarations(ReviewOptions) | declarations(LoopOptions)

RunName = Annotated[
    str | None, Argument(metavar="RUN", help="An id, a prefix or a folder. Default: the latest.")
]
NamedRun = Annotated[str, Argument(metavar="RUN", help="An id, a prefix or a folder.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ConfigFile = Annotated[Path | None, Option("--config", metavar="FILE", help="A settings file.")]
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


def flag(name: str) -> Any:
    """typer's description of an option, from its declaration."""
    option = _DECLARED[name].option
    spellings = option.spellings or ("--" + name.replace("_", "-"),)
    return Option(*spellings, metavar=option.metavar, help=option.help)


def _as_typed(hint: Any) -> Any:
    """The type in which the command line gives an option. `checked` reads it from there."""
    if hint == Names or get_origin(hint) is Literal:
        return str
    if get_origin(hint) is Sequence:
        return list[str]
    return _as_typed(get_args(hint)[0]) if get_args(hint) else hint


def _signature(group: type[Options]) -> inspect.Signature:
    """Every default is None, which leaves the choice to the settings files."""
    hints: dict[str, Any] = {
        name: Annotated[_as_typed(declared.type) | None, flag(name)]
        for name, declared in declarations(group).items()
    }
    keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY, default=None)
    named = {**hints, "config": ConfigFile}
    return inspect.Signature([keyword(name, annotation=hint) for name, hint in named.items()])


class CouncilFlags:
    """A flag for each of the `Options`, and --config."""

    __signature__ = _signature(Options)

    def __init__(self, config: Path | None, **given: object) -> None:
        self._config = config
        self._given = {name: value for name, value in given.items() if value != []}

    def invocation(self, **more: object) -> "Invocation":
        from council.reviews.start import Invocation
        from council.settings.config import checked

        return Invocation(Path.cwd(), checked(self._given | more), self._config)


class ReviewFlags(CouncilFlags):
    __signature__ = _signature(ReviewOptions)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer needs it: each group of flags spread out into parameters."""
    groups: dict[str, Any] = {}
    spread: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation) or parameter.annotation in (
            CouncilFlags,
            ReviewFlags,
        ):
            groups[name] = parameter.annotation
            spread += inspect.signature(groups[name]).parameters.values()
        else:
            spread.append(parameter)

    @wraps(command)
    def gathered(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group(
                **{each: values.pop(each) for each in inspect.signature(group).parameters}
            )
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in spread]
    vars(gathered)["__signature__"] = inspect.Signature(keywords)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return gathered
