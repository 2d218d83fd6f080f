"""Reading an artifact from wherever the person has it."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from council.artifacts import changes
from council.artifacts.diff import is_diff
from council.artifacts.question import pose
from council.artifacts.snapshot import freeze_working_tree
from council.core.artifact import MAX_ARTIFACT_BYTES, Artifact, Document
from council.errors import CouncilError
from council.system.gh import gh
from council.system.git import top_level
from council.system.text import read_text, text_of, within

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


@dataclass(frozen=True)
class Source:
    """At most one is set. With none, the uncommitted changes are meant."""

    paths: tuple[Path, ...] = ()
    text: str | None = None
    staged: bool = False
    base: str | None = None
    commit: str | None = None
    pr: int | str | None = None
    question: str | None = None


def read_artifact(source: Source, folder: Path, options: Sequence[str] = ()) -> Artifact:
    """`options` are the answers that a question offers."""
    given = [name for name, value in vars(source).items() if value not in (None, False, ())]
    if len(given) > 1 and source.question is not None:
        raise CouncilError("a council reviews one artifact. Give a question's material as context")
    if len(given) > 1:
        raise CouncilError(f"a council reviews one artifact. Choose one of: {', '.join(given)}")
    if source.question is not None or source.text is not None or source.paths:
        artifact, root = _read_as_given(source, folder, options), top_level(folder)
        return artifact.copy_with(tree=freeze_working_tree(root).tree) if root else artifact
    if source.pr is not None:
        return _pull_request(source.pr, folder)
    repository = top_level(folder)
    if repository is None:
        raise CouncilError(
            "there is nothing to review: this is not a git repository. "
            "Name a file (council review FILE), or pipe text to `council review -`"
        )
    if source.commit is not None:
        return changes.of_commit(repository, source.commit)
    if source.staged:
        return changes.staged(repository)
    return changes.uncommitted(repository, since=source.base)


def _read_as_given(source: Source, folder: Path, options: Sequence[str]) -> Artifact:
    if source.question is not None:
        return pose(source.question, options)
    if source.text is not None:
        return from_text(source.text.replace("\r\n", "\n"), "the text given")
    if source.paths == (Path("-"),):
        return _from_stdin()
    name = _relative(folder / source.paths[0], folder)
    return from_text(read_text(folder / source.paths[0], MAX_ARTIFACT_BYTES), name, path=name)


def from_text(text: str, name: str, path: str | None = None) -> Artifact:
    text = within(text.encode(errors="replace"), MAX_ARTIFACT_BYTES, name).decode()
    if not text.strip():
        raise CouncilError(f"{name} is empty, so there is nothing to review")
    if is_diff(text, name):
        return Artifact(kind="diff", name=name, text=text)
    if is_diff(plain := _COLOUR.sub("", text), name):
        return Artifact(kind="diff", name=name, text=plain)
    return Artifact(kind="file", name=name, text=text, path=path)


def read_context(paths: Sequence[Path], folder: Path) -> list[Document]:
    files = [folder / path for path in paths]
    return [Document(name=_relative(file, folder), text=read_text(file)) for file in files]


def words_or_stdin(words: str) -> str:
    """A question or a task. From standard input, it needs no quoting for a shell."""
    return _from_stdin().text if words == "-" else as_text(words)


def as_text(argument: str) -> str:
    """An argument may hold bytes that are not UTF-8."""
    return argument.encode(errors="replace").decode()


def _from_stdin() -> Artifact:
    if sys.stdin is None or sys.stdin.isatty():
        raise CouncilError("`-` reads standard input, but nothing is piped to it")
    data = within(sys.stdin.buffer.read(MAX_ARTIFACT_BYTES + 1), MAX_ARTIFACT_BYTES, "the input")
    return from_text(text_of(data, "standard input"), "standard input")


def _relative(path: Path, folder: Path) -> str:
    root, located = top_level(folder) or folder.resolve(), path.parent.resolve() / path.name
    shown = located.relative_to(root) if located.is_relative_to(root) else located
    return os.fsencode(shown).decode(errors="replace")


def _pull_request(number: int | str, folder: Path) -> Artifact:
    name = f"pull request {number}"
    fetched = gh("pr", "diff", str(number), "--color=never", cwd=folder, purpose=f"fetch {name}")
    return from_text(changes.diff_text(fetched, name), name)
