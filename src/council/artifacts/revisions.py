"""Commits: finding them by name, where a branch forked, and what their messages say."""

import re
from pathlib import Path

from council.errors import CouncilError
from council.system.git import git, git_or_none
from council.system.text import to_text

_MOST_MESSAGES = 50


def find_commit(root: Path, revision: str) -> str | None:
    wanted = f"{revision}^{{commit}}"
    found = git_or_none("rev-parse", "--verify", "--end-of-options", wanted, cwd=root)
    return found if found and found.isalnum() else None


def resolve(root: Path, revision: str) -> str:
    if commit := find_commit(root, revision):
        return commit
    raise CouncilError(
        f"'{revision}' names no commit here. Check the name, or `git fetch` more history"
    )


def head(root: Path) -> str | None:
    """None before the first commit."""
    return find_commit(root, "HEAD")


def first_parent(root: Path, commit: str) -> str | None:
    # From the object itself: a shallow clone hides parents, which makes the whole tree look new.
    header = git("cat-file", "commit", commit, cwd=root).partition(b"\n\n")[0]
    parent = re.search(rb"^parent (\w+)", header, re.MULTILINE)
    return resolve(root, parent[1].decode()) if parent else None


def fork_point(root: Path, base: str, end: str) -> str:
    """Where `end` left `base`, or left its upstream, which a local branch is often behind."""
    upstream = find_commit(root, f"{base}@{{upstream}}")
    if upstream is None and base != "HEAD":
        upstream = find_commit(root, f"refs/remotes/origin/{base}")
    local = find_commit(root, base) or upstream or resolve(root, base)
    # Given three commits, git takes the last two as one merged history.
    if found := git_or_none("merge-base", resolve(root, end), local, upstream or local, cwd=root):
        return found
    raise CouncilError(
        f"{base} and {end} share no history here. In a shallow clone: git fetch --unshallow"
    )


def branch_named(root: Path, revision: str = "HEAD") -> str | None:
    """The local branch that the revision is a name for, if it is one."""
    if revision == "HEAD":
        name = git_or_none("symbolic-ref", "HEAD", cwd=root)
    else:
        name = git_or_none(
            "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision, cwd=root
        )
    return name.removeprefix("refs/heads/") if name and name.startswith("refs/heads/") else None


def commit_messages(root: Path, base: str | None, end: str | None) -> str:
    """Of the commits after `base`, oldest first."""
    if end is None or end == base:
        return ""
    log = git(
        *("log", "--format=%B", "-z", "--reverse", "--first-parent", f"-{_MOST_MESSAGES}"),
        *("--no-show-signature", "--encoding=UTF-8", f"{base}..{end}" if base else end, "--"),
        cwd=root,
    )
    return "\n\n".join(filter(None, (to_text(message).strip() for message in log.split(b"\0"))))
