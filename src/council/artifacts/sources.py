"""Reading an artifact from wherever the person has it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from council.artifacts import changes
from council.artifacts.files import from_bytes, from_text, read_paths, with_working_tree
from council.artifacts.pull_request import read_pull_request
from council.artifacts.question import pose
from council.artifacts.scope import EVERYTHING, relative_name, scope_of
from council.core.artifact import MAX_ARTIFACT_BYTES, MAX_READ_BYTES, Artifact, Document
from council.errors import CouncilError
from council.system.git import top_level
from council.system.text import read_text, text_of, within

__all__ = ["Source", "as_text", "from_text", "read_artifact", "read_context", "words_or_stdin"]

_STDIN = Path("-")


@dataclass(frozen=True)
class Source:
    """At most one is set, but `paths` may narrow a change. With none, the uncommitted changes."""

    paths: tuple[Path, ...] = ()
    text: str | None = None
    staged: bool = False
    base: str | None = None
    commit: str | None = None
    pr: int | str | None = None
    question: str | None = None


def read_artifact(source: Source, folder: Path, options: Sequence[str] = ()) -> Artifact:
    """`options` are the answers that a question offers."""
    _refuse_more_than_one(source)
    root = top_level(folder)
    if source.question is not None:
        return with_working_tree(pose(source.question, options), root)
    if source.text is not None:
        text = source.text.replace("\r\n", "\n")
        return with_working_tree(from_text(text, "the text given"), root)
    if source.paths == (_STDIN,):
        return with_working_tree(from_bytes(_piped(MAX_READ_BYTES), "standard input"), root)
    if source.paths and not _is_change(source):
        return read_paths([folder / path for path in source.paths], folder, root)
    scope = scope_of(source.paths, folder, root or folder.resolve()) if source.paths else EVERYTHING
    if source.pr is not None:
        return read_pull_request(source.pr, folder, root, scope)
    if root is None:
        raise CouncilError(
            "there is nothing to review: this is not a git repository. "
            "Name a file (council review FILE), or pipe text to `council review -`"
        )
    if source.commit is not None:
        return changes.of_commits(root, source.commit, scope)
    if source.staged:
        return changes.staged(root, scope)
    return changes.uncommitted(root, source.base, scope)


def read_context(paths: Sequence[Path], folder: Path) -> list[Document]:
    root = (top_level(folder) or folder.resolve()) if paths else folder
    files = [folder / path for path in paths]
    return [Document(name=relative_name(file, root), text=read_text(file)) for file in files]


def words_or_stdin(words: str) -> str:
    """A question or a task. From standard input, it needs no quoting for a shell."""
    if words != "-":
        return as_text(words)
    return from_text(text_of(_piped(MAX_ARTIFACT_BYTES), "standard input"), "standard input").text


def as_text(argument: str) -> str:
    """An argument may hold bytes that are not UTF-8."""
    return argument.encode(errors="replace").decode()


def _is_change(source: Source) -> bool:
    return source.staged or any(
        each is not None for each in (source.base, source.commit, source.pr)
    )


def _refuse_more_than_one(source: Source) -> None:
    unset = vars(Source())
    given = [name for name, value in vars(source).items() if value != unset[name]]
    if source.paths and _is_change(source) and _STDIN not in source.paths:
        given.remove("paths")
    if len(given) > 1 and source.question is not None:
        raise CouncilError("a council reviews one artifact. Give a question's material as context")
    if len(given) > 1:
        raise CouncilError(f"a council reviews one artifact. Choose one of: {', '.join(given)}")
    if _STDIN in source.paths and len(source.paths) > 1:
        raise CouncilError("a council reviews one artifact. Give `-` or paths, not both")


def _piped(limit: int) -> bytes:
    if sys.stdin is None or sys.stdin.isatty():
        raise CouncilError("`-` reads standard input, but nothing is piped to it")
    return within(sys.stdin.buffer.read(limit + 1), limit, "the input")
