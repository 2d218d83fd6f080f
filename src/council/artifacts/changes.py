"""Diffs from git, the same whatever the person's git settings are."""

import os
import re
from pathlib import Path

from council.artifacts.objects import for_reading, tree_of
from council.artifacts.snapshot import freeze_index, freeze_working_tree
from council.core.artifact import MAX_ARTIFACT_BYTES, Artifact
from council.core.result import Subject
from council.errors import CouncilError
from council.system.git import GitError, git, git_text
from council.system.text import decode, within

_PLAIN_DIFF = (
    *("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false", "diff"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--submodule=short"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--unified=3", "--find-renames"),
)
_FILE_START = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_BINARY = re.compile(rb"^Binary files ", re.MULTILINE)


def uncommitted(repository: Path, since: str | None = None) -> Artifact:
    """The working tree, new files too, against HEAD or against where it forked from `since`."""
    start = _fork_point(repository, since) if since is not None else head(repository)
    name = f"changes since {since}" if since else "uncommitted changes"
    tree = freeze_working_tree(repository, lambda _: True).tree
    text = _diff(repository, name, start or _empty_tree(repository), tree, env=for_reading())
    if not text:
        raise CouncilError(
            f"there are no {name} to review. Name a file, or use --commit HEAD or --base BRANCH"
        )
    return Artifact(kind="diff", name=name, text=text, base=start, tree=tree)


def staged(repository: Path) -> Artifact:
    text = _diff(repository, "the staged diff", "--cached")
    if not text:
        raise CouncilError("nothing is staged. Run `git add`, or leave out --staged")
    return Artifact(
        kind="diff",
        name="staged changes",
        text=text,
        base=head(repository),
        staged=True,
        tree=freeze_index(repository),
    )


def of_commit(repository: Path, revision: str) -> Artifact:
    commit = resolve(repository, revision)
    header = git("cat-file", "commit", commit, cwd=repository).partition(b"\n\n")[0]
    # From the object itself: a shallow clone hides parents, which makes the whole tree look new.
    parent = re.search(rb"^parent (\w+)", header, re.MULTILINE)
    base = resolve(repository, parent[1].decode()) if parent else None
    return between(repository, base, commit, f"commit {commit[:10]}")


def between(repository: Path, base: str | None, end: str, name: str) -> Artifact:
    text = _diff(repository, name, base or _empty_tree(repository), end)
    if not text:
        raise CouncilError(f"{name} changes no file, so there is nothing to review")
    return Artifact(
        kind="diff", name=name, text=text, base=base, head=end, tree=tree_of(repository, end)
    )


def resolve(repository: Path, revision: str) -> str:
    try:
        wanted = f"{revision}^{{commit}}"
        return git_text("rev-parse", "--verify", "--end-of-options", wanted, cwd=repository)
    except GitError as error:
        raise CouncilError(
            f"'{revision}' names no commit here. Check the name, or `git fetch` more history"
        ) from error


def head(repository: Path) -> str | None:
    """None before the first commit."""
    try:
        return resolve(repository, "HEAD")
    except CouncilError:
        return None


def diff_text(data: bytes, name: str) -> str:
    """File by file, since each can have an encoding of its own."""
    pieces = _FILE_START.split(within(data, MAX_ARTIFACT_BYTES, name))
    # A few stray bytes must not keep a source file from its review.
    return "".join(decode(piece) or piece.decode(errors="replace") for piece in pieces)


def _without_binary_content(piece: bytes) -> bytes:
    if b"\0" not in piece:
        return piece
    return piece.partition(b"\n--- ")[0] + b"\nBinary files differ\n"


def _diff(repository: Path, name: str, *what: str, env: dict[str, str] | None = None) -> str:
    plain = {"GIT_DIFF_OPTS": "", "GIT_LITERAL_PATHSPECS": "1", **(env or {})}
    data = git(*_PLAIN_DIFF, *what, "--", cwd=repository, env=plain)
    if _BINARY.search(data):
        # A change could mark its own source files `-diff` in .gitattributes, to hide them.
        forced = _FILE_START.split(
            git(*_PLAIN_DIFF, "--text", *what, "--", cwd=repository, env=plain)
        )
        data = b"".join(map(_without_binary_content, forced))
    return diff_text(data, name)


def _fork_point(repository: Path, revision: str) -> str:
    try:
        return git_text("merge-base", resolve(repository, revision), "HEAD", cwd=repository)
    except GitError as error:
        raise CouncilError(
            f"{revision} and HEAD share no history here. In a shallow clone: git fetch --unshallow"
        ) from error


def _empty_tree(repository: Path) -> str:
    return git_text("hash-object", "-t", "tree", os.devnull, cwd=repository)


def changes_since(root: Path, earlier: Subject, now: Artifact) -> str | None:
    """A diff from the earlier review's tree to this one. None if git no longer has either."""
    old, new = tree_of(root, earlier.tree), tree_of(root, now.tree)
    if not (old and new):
        return None
    return _diff(root, "what changed", old, new, env=for_reading())
