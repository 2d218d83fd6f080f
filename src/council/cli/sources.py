"""The flags that say what is reviewed."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from council.core.artifact import Artifact


@dataclass(frozen=True)
class SourceFlags:
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="[PATH]...",
            help="Files or folders to review whole, or - for standard input. With --staged, "
            "--base, --commit or --pr, they narrow the change. Default: the uncommitted changes.",
            show_default=False,
        ),
    ] = None
    staged: Annotated[bool, Option("--staged", help="The staged changes.")] = False
    base: Annotated[
        str | None, Option(metavar="REV", help="All changes since this branch forked from REV.")
    ] = None
    commit: Annotated[str | None, Option(metavar="REV", help="One commit, or a range: A..B.")] = (
        None
    )
    pr: Annotated[
        str | None, Option(metavar="N", help="A pull request's number or URL. Needs `gh`.")
    ] = None

    def read(self) -> "Artifact":
        from council.artifacts.sources import Source, read_artifact

        source = Source(
            paths=tuple(self.paths or ()),
            staged=self.staged,
            base=self.base,
            commit=self.commit,
            pr=self.pr,
        )
        return read_artifact(source, Path.cwd())
