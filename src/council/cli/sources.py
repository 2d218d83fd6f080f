"""The flags that say what is reviewed."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from council.core.artifact import Artifact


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

        source = Source(
            paths=(self.file,) if self.file else (),
            staged=self.staged,
            base=self.base,
            commit=self.commit,
            pr=self.pr,
        )
        return read_artifact(source, Path.cwd())
