"""The public functions."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal, TypedDict, Unpack

import anyio

from council.artifacts.question import pose
from council.artifacts.sources import Source, read_artifact
from council.errors import CouncilError
from council.flows.convene import Wishes, convene, plan_council
from council.flows.supervise import conduct
from council.rules.events import ignore
from council.rules.result import Result
from council.settings.config import checked
from council.settings.options import Options

AnyPath = str | os.PathLike[str]


class Arguments(TypedDict, total=False):
    """Each is the flag of the same name, and `cwd` stands for the current folder."""

    text: str
    question: str
    options: Sequence[str]
    staged: bool
    base: str
    commit: str
    pr: int
    cwd: AnyPath
    config: AnyPath
    seats: Sequence[str]
    perspectives: Sequence[str]
    chair: str
    threshold: int
    rounds: Literal["auto", 1, 2]
    min_families: int
    timeout: float
    replace: bool
    max_cost: float
    context: Sequence[AnyPath]
    check: Sequence[str]
    check_timeout: float
    reproduce: bool
    veto: bool
    panes: bool
    memory: bool


def review(file: AnyPath | None = None, **arguments: Unpack[Arguments]) -> Result:
    """Put a file, `text`, a `question` or a git change before a council.

    With none of them, the uncommitted changes are reviewed. Bad input raises CouncilError before
    any call. A council that could not review is no error: its verdict is BLOCKED.
    """
    return anyio.run(partial(review_async, file, **arguments))


async def review_async(file: AnyPath | None = None, **arguments: Unpack[Arguments]) -> Result:
    """`review`, for a program that has an event loop."""
    if unknown := arguments.keys() - Arguments.__annotations__.keys():
        raise TypeError(f"review() got an unexpected keyword argument {unknown.pop()!r}")
    folder = Path(arguments.get("cwd") or ".").resolve()
    source = Source(
        file=None if file is None else Path(file),
        text=arguments.get("text"),
        staged=arguments.get("staged", False),
        base=arguments.get("base"),
        commit=arguments.get("commit"),
        pr=arguments.get("pr"),
    )
    question = arguments.get("question")
    if question is not None and source != Source():
        raise CouncilError(
            "a council reviews one artifact. Give a question's material as `context`"
        )
    if question is None:
        artifact = read_artifact(source, folder)
    else:
        artifact = pose(question, arguments.get("options", ()))
    flags = {name: value for name, value in arguments.items() if name in Options.model_fields}
    config = arguments.get("config")
    wishes = Wishes(folder, checked(Options, flags), folder / config if config else None)
    return await conduct(convene(plan_council(artifact, wishes), ignore), ignore)
