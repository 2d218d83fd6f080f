"""What is reviewed."""

from typing import Literal

from council.core.record import Record

MAX_ARTIFACT_BYTES = 5 * 1024 * 1024
MAX_READ_BYTES = 32 * 1024 * 1024
"""The most that is read, before lock files and the like are left out."""

ArtifactKind = Literal["file", "diff", "question"]


class Document(Record):
    """Text that seats get beside the artifact: a context file, a check's output, a loop's notes."""

    name: str
    text: str


class Excerpt(Record):
    """Whole lines of a file in the tree under review."""

    path: str
    line: int
    """The line that was cited, or else the first."""
    text: str
    lines_before: int = 0
    """How many lines of `text` come before `line`."""
    reason: str = ""
    """Why it is shown, such as "calls save"."""

    def holds(self, path: str | None, line: int | None) -> bool:
        first = self.line - self.lines_before
        return path == self.path and 0 <= (line or 0) - first <= self.text.count("\n")

    @property
    def cited_line(self) -> str:
        return self.text.split("\n")[self.lines_before]

    @property
    def numbered(self) -> str:
        lines = enumerate(self.text.split("\n"), self.line - self.lines_before)
        return "\n".join(f"{number:>4} {text}".rstrip() for number, text in lines)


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
    tree: str | None = None
    """The git tree under review, frozen with the artifact. None outside a repository."""
    tree_before: str | None = None
    """The tree without the change. None for a patch that fits no tree here, or for a file."""
    since: str | None = None
    """The revision that --base named, as it was typed."""
    paths: tuple[str, ...] = ()
    """What the review was narrowed to, from the top of the repository."""
    whole_files: bool = False
    """The diff is no change: it is how several files are shown, every line as added."""
    target: str | None = None
    """The commit that a pull request is to be merged into."""
    series: str | None = None
    """What this is a version of, such as "branch topic". Its reviews continue each other."""
    pull_request: int | None = None
    intent: str = ""
    """What its author says that it is for: commit messages, or a pull request's title and body."""
    left_out: tuple[LeftOut, ...] = ()
    unread: tuple[str, ...] = ()
    """Those of `left_out` that are source code which could not be read. They rule out APPROVE."""
    problems: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Part(Record):
    """As much of an artifact as one prompt holds, written as seats read it."""

    text: str
    outline: str = ""
    """What every part holds. Empty when the artifact fits in one."""
