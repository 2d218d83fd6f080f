"""What can be chosen about a council, by flag, by argument or in a settings file."""

import difflib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from council.rules.record import Record


def _names(value: object) -> object:
    """A list, or one string with commas."""
    return (
        [name.strip() for name in value.split(",") if name.strip()]
        if isinstance(value, str)
        else value
    )


def _listed(value: object) -> object:
    values = [value] if isinstance(value, str | Path) else value
    if not isinstance(values, list | tuple):
        return value
    return [str(item) if isinstance(item, Path) else item for item in values]


Names = Annotated[list[str], BeforeValidator(_names)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
Count = Annotated[int, Field(ge=1, strict=True)]
Seconds = Annotated[float, Field(gt=0, le=7 * 24 * 3600)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rounds = Annotated[Literal["auto", "1", "2"], BeforeValidator(str)]


class Strict(Record):
    model_config = ConfigDict(extra="forbid")


class Options(Strict):
    """None leaves the choice to the next layer of settings, and then to the default."""

    seats: Names | None = None
    perspectives: Names | None = None
    chair: str | None = None
    threshold: Count | None = None
    rounds: Rounds | None = None
    min_families: Count | None = None
    timeout: Seconds | None = None
    replace: bool | None = None
    max_cost: Dollars | None = None
    context: Texts | None = None
    check: Texts | None = None
    check_timeout: Seconds | None = None
    reproduce: bool | None = None
    veto: bool | None = None
    panes: bool | None = None
    memory: bool | None = None
    planner: str | None = None
    executor: str | None = None
    max_iterations: Count | None = None


def suggestion(word: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(word, known, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(known)}"
