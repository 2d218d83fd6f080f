"""The public functions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import anyio

from council.artifacts.sources import Source, read_artifact
from council.core.events import ignore
from council.core.result import Result
from council.reviews.engine import run_review
from council.reviews.start import Invocation, create_run, plan_review
from council.settings.config import checked
from council.settings.options import AnyPath, ReviewOptions, declarations

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")


@dataclass(frozen=True, kw_only=True)
class Arguments(ReviewOptions):
    """Each is the flag of the same name, and `cwd` stands for the current folder."""

    file: AnyPath | Sequence[AnyPath] | None = field(default=None, kw_only=False)
    text: str | None = None
    question: str | None = None
    options: Sequence[str] = ()
    staged: bool = False
    base: str | None = None
    commit: str | None = None
    pr: int | str | None = None
    cwd: AnyPath | None = None
    config: AnyPath | None = None


def _typed_like(
    _: Callable[Keywords, object],
) -> Callable[[Callable[..., Returned]], Callable[Keywords, Returned]]:
    """Lets a type checker check a function's arguments against a dataclass's fields."""
    return lambda function: function


@_typed_like(Arguments)
def review(file: AnyPath | Sequence[AnyPath] | None = None, **arguments: Any) -> Result:
    """Put a file, `text`, a `question` or a git change before a council.

    With none of them, the uncommitted changes are reviewed. Bad input raises CouncilError before
    any call. A council that could not review is no error: its verdict is BLOCKED.
    """
    return anyio.run(partial(review_async, file, **arguments))


@_typed_like(Arguments)
async def review_async(file: AnyPath | Sequence[AnyPath] | None = None, **arguments: Any) -> Result:
    """`review`, for a program that has an event loop."""
    if unknown := arguments.keys() - {each.name for each in fields(Arguments)}:
        raise TypeError(f"review() got an unexpected keyword argument {unknown.pop()!r}")
    given = Arguments(file, **arguments)
    folder = Path(given.cwd or ".").resolve()
    source = Source(
        paths=tuple(map(Path, _listed(file))),
        text=given.text,
        staged=given.staged,
        base=given.base,
        commit=given.commit,
        pr=given.pr,
        question=given.question,
    )
    artifact = read_artifact(source, folder, given.options)
    flags = checked({name: arguments.get(name) for name in declarations(ReviewOptions)})
    invocation = Invocation(folder, flags, folder / given.config if given.config else None)
    return await run_review(create_run(plan_review(artifact, invocation, given.pr), ignore), ignore)


def _listed(file: AnyPath | Sequence[AnyPath] | None) -> Sequence[AnyPath]:
    return [file] if isinstance(file, str | os.PathLike) else file or ()
