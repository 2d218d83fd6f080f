"""Every option, declared once. The flags, the settings files, the API and MCP are built from this.

`council --help` imports this module, so it must not import pydantic.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

AnyPath = str | os.PathLike[str]

_HALF_A_MINUTE = 30
_TEN_MINUTES = 600
_HALF_AN_HOUR = 1800
_A_WEEK = 7 * 24 * 3600


@dataclass(frozen=True)
class Option:
    """What the front ends need to know of an option, beyond its type and its default."""

    help: str
    metavar: str | None = None
    repository: bool = True
    """Whether a repository's council.toml may set it."""
    stricter: Callable[[Any, Any], object] | None = None
    """Given the user's value and the repository's, the one that holds. Else the repository's."""
    mcp: bool = False
    """Whether it is safe as an argument of the MCP tool, which a model fills in."""
    spellings: tuple[str, ...] = ()
    """Its flags, if they are not just its name."""


@dataclass(frozen=True)
class _Read:
    """pydantic's BeforeValidator, without the import."""

    function: Callable[[Any], object]

    def __get_pydantic_core_schema__(self, source: object, handler: Callable[[Any], Any]) -> object:
        from pydantic_core import core_schema

        return core_schema.no_info_before_validator_function(self.function, handler(source))


def _comma_separated(value: object) -> object:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return _listed(value)


def _listed(value: object) -> object:
    values = [value] if isinstance(value, str | os.PathLike) else value
    if not isinstance(values, list | tuple):
        return value
    return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in values]


def _users_own(user: object, repository: object) -> object:
    return user


def _more_rounds(user: object, repository: object) -> object:
    return max(user, repository, key=[1, "auto", 2].index)


def _language(value: object) -> object:
    """It stands among the instructions, and a repository may set it."""
    if isinstance(value, str) and not re.fullmatch(r"[\w()-]{1,20}( [\w()-]{1,20}){0,2}", value):
        raise ValueError("Input should be the name of a language, such as German")
    return value


def _whole_number(least: int) -> _Read:
    def check(value: object) -> object:
        if type(value) is not int:
            raise ValueError("Input should be a valid integer")
        if value < least:
            raise ValueError(f"Input should be greater than or equal to {least}")
        return value

    return _Read(check)


def _number(is_allowed: Callable[[float], bool], wanted: str) -> _Read:
    def check(value: object) -> object:
        if isinstance(value, int | float | str) and not is_allowed(float(value)):
            raise ValueError(f"Input should be {wanted}")
        return value

    return _Read(check)


Names = Annotated[Sequence[str], _Read(_comma_separated)]
Texts = Annotated[Sequence[str], _Read(_listed)]
Paths = Annotated[Sequence[AnyPath], _Read(_listed)]
Count = Annotated[int, _whole_number(least=1)]
Amount = Annotated[int, _whole_number(least=0)]
Language = Annotated[str, _Read(_language)]
Seconds = Annotated[float, _number(lambda n: 0 < n <= _A_WEEK, f"above 0 and at most {_A_WEEK}")]
Dollars = Annotated[float, _number(lambda n: 0 <= n < float("inf"), "a finite number, 0 or more")]
Rounds = Annotated[Literal["auto", 1, 2], _Read(lambda n: int(n) if n in ("1", "2") else n)]


@dataclass(frozen=True, kw_only=True)
class Options:
    """Of every council. A default of None means that the value depends on the circumstances."""

    seats: Annotated[
        Names | None, Option("Agents, or PERSPECTIVE=AGENT. Default: those found.", "AGENT,...")
    ] = None
    perspectives: Annotated[
        Names | None,
        Option("The perspectives to seat, or `none` for one seat an agent.", "NAME,..."),
    ] = None
    chair: Annotated[str | None, Option("Who explains the result, or `none`.", "AGENT")] = None
    threshold: Annotated[
        Count | None,
        Option(
            "Approvals needed. Default: 4/5 of the seats.",
            "N",
            stricter=max,
            spellings=("--threshold", "--council-threshold"),
        ),
    ] = None
    rounds: Annotated[
        Rounds | None,
        Option(
            "`auto` holds round 2 only when the seats differ.", "auto|1|2", stricter=_more_rounds
        ),
    ] = None
    min_families: Annotated[
        Count | None, Option("Model families that must answer.", "N", stricter=max)
    ] = None
    timeout: Annotated[
        Seconds | None,
        Option("For one seat in one round, retries included. Default: 600.", "SECONDS"),
    ] = None
    replace: Annotated[
        bool,
        Option(
            "Reseat a perspective whose agent fails.",
            stricter=min,
            spellings=("--replace/--no-replace",),
        ),
    ] = True
    max_cost: Annotated[
        Dollars | None, Option("Stop before a call that would pass this.", "USD", stricter=min)
    ] = None
    context: Annotated[
        Paths, Option("A file for the seats to read too. Repeatable.", "PATH", repository=False)
    ] = ()
    check: Annotated[
        Texts, Option("A command that must pass. Repeatable.", "CMD", repository=False)
    ] = ()
    check_timeout: Annotated[Seconds | None, Option("For each check. Default: 600.", "SECONDS")] = (
        None
    )
    reproduce: Annotated[
        bool, Option("Run seats' scripts that show a defect, in a sandbox.", repository=False)
    ] = False
    veto: Annotated[bool, Option("An undisputed blocker rules out APPROVE.", stricter=max)] = False
    panes: Annotated[bool, Option("Watch the agents in Herdr or tmux panes.", repository=False)] = (
        False
    )
    memory: Annotated[
        bool,
        Option(
            "Use what earlier councils learnt.", stricter=min, spellings=("--memory/--no-memory",)
        ),
    ] = True
    intent: Annotated[
        str | None,
        Option(
            "What the change is for. Default: its commit messages or pull request.",
            "TEXT",
            repository=False,
            mcp=True,
        ),
    ] = None
    conventions: Annotated[
        bool,
        Option(
            "Send the AGENTS.md, CLAUDE.md and REVIEW.md that apply.",
            stricter=_users_own,
            spellings=("--conventions/--no-conventions",),
        ),
    ] = True
    focus: Annotated[
        str | None,
        Option("What the seats should attend to most.", "TEXT", repository=False, mcp=True),
    ] = None
    related_bytes: Annotated[
        Amount | None,
        Option("The most related code to send, or 0. Default: 60000.", "N", stricter=_users_own),
    ] = None
    lookups: Annotated[
        Amount,
        Option(
            "How often a seat may ask to see more in a round. Default: 3.", "N", stricter=_users_own
        ),
    ] = 3
    quick: Annotated[
        bool, Option("Two seats of two families, and no chair.", repository=False, mcp=True)
    ] = False
    effort: Annotated[
        Literal["low", "medium", "high"] | None,
        Option("How hard the models think.", "low|medium|high", repository=False, mcp=True),
    ] = None
    language: Annotated[
        Language | None,
        Option(
            "What the seats write in. Default: that of the question or document.",
            "NAME",
            stricter=_users_own,
            mcp=True,
        ),
    ] = None

    @property
    def seat_seconds(self) -> float:
        return self.timeout or _TEN_MINUTES

    @property
    def check_seconds(self) -> float:
        return self.check_timeout or _TEN_MINUTES

    @property
    def script_seconds(self) -> float:
        """For one reproduction script."""
        return self.check_timeout or min(_HALF_A_MINUTE, self.seat_seconds)


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(Options):
    fresh: Annotated[
        bool,
        Option("Start again, and do not continue the last review.", repository=False, mcp=True),
    ] = False
    if_changed: Annotated[
        bool,
        Option(
            "If nothing has changed, give the last result and make no call.",
            repository=False,
            mcp=True,
        ),
    ] = False


@dataclass(frozen=True, kw_only=True)
class LoopOptions(Options):
    planner: Annotated[str | None, Option("Who writes the plan or the stories.", "AGENT")] = None
    executor: Annotated[
        str | None, Option("Who changes the code: an agent CLI or a command.", "AGENT")
    ] = None
    max_iterations: Annotated[Count, Option("The most tries. Default: 5.", "N", stricter=min)] = 5

    @property
    def work_seconds(self) -> float:
        """For one call to the planner or the executor."""
        return self.timeout or _HALF_AN_HOUR


@dataclass(frozen=True)
class Declaration:
    name: str
    type: Any
    default: object
    option: Option


def declarations(group: type[Options]) -> dict[str, Declaration]:
    """The options among a dataclass's fields, by name."""
    return {
        field.name: Declaration(field.name, field.type, field.default, note)
        for field in fields(group)
        for note in getattr(field.type, "__metadata__", ())
        if isinstance(note, Option)
    }
