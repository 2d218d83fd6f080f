"""What is reviewed."""

from typing import Literal

from council.core.record import Record

MAX_ARTIFACT_BYTES = 5 * 1024 * 1024

ArtifactKind = Literal["file", "diff", "question"]


class Document(Record):
    """Text that seats get beside the artifact: a context file, a check's output, a loop's notes."""

    name: str
    text: str


class LeftOut(Record):
    path: str
    reason: str


class Artifact(Record):
    kind: ArtifactKind
    name: str
    """For people: a file's path, "uncommitted changes", "commit 3fa1b2c"."""
    text: str
    """Decoded, with credentials masked."""
    path: str | None = None
    """Where a file artifact lives, relative to the repository when it is inside."""
    options: tuple[str, ...] = ()
    base: str | None = None
    """The commit that a diff starts from, when it came from this repository."""
    head: str | None = None
    """The commit that a diff ends at. None for the working tree or the index."""
    staged: bool = False
    left_out: tuple[LeftOut, ...] = ()
    warnings: tuple[str, ...] = ()


class Part(Record):
    """As much of an artifact as one prompt holds, written as seats read it."""

    text: str
    outline: str = ""
    """What every part holds. Empty when the artifact fits in one."""
