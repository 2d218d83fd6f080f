"""Cases from history: a fix reversed has a known defect, and the fix is its clean twin."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from council.artifacts.diff import parse_diff
from council.artifacts.paths import ROUTINE_FILES, SOURCE_FILES, matcher
from council.errors import CouncilError
from council.system.git import GitError, git, git_text
from council.system.text import decode

_FIX = re.compile(r"\b(fix(es|ed)?|bug(fix)?|hotfix|regression)\b", re.IGNORECASE)
_COSMETIC = re.compile(
    r"\b(typos?|spelling|lint\w*|docs?|docstrings?|comments?|format\w*|style|typing|type hints?"
    r"|mypy|flake8|ruff|warnings?|revert|tests?|ci|build)\b",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"^\s*(#(?!\w|\[|!)|//|/\*|\*[ /]|--\s).*|\s+(#|//) [^'\"]*$")
_MOST_FILES = 2
_CONTEXT_LINES = 10
_COMMITS_SEARCHED = 5000


@dataclass(frozen=True)
class Case:
    commit: str
    defective: str
    clean: str

    @property
    def defect(self) -> set[tuple[str, int]]:
        """The lines at which the defective change differs from the fixed code."""
        files = parse_diff(self.defective)
        return {
            (f.path, row.line) for f in files for row in f.rows if row.kind in ("added", "removed")
        }


def cases_in(root: Path, most: int, most_lines: int) -> list[Case]:
    """The latest small fixes."""
    try:
        log = git_text(
            "log",
            "--no-merges",
            "--min-parents=1",
            "--no-show-signature",
            f"-{_COMMITS_SEARCHED}",
            "--format=%H %s",
            cwd=root,
        )
    except GitError as error:
        raise CouncilError(
            "eval builds its cases from history, so it needs a git repository with commits"
        ) from error
    commits = (line.partition(" ") for line in log.split("\n"))
    fixes = (
        name
        for name, _, subject in commits
        if _FIX.search(subject) and not _COSMETIC.search(subject)
    )
    cases = list(islice(filter(None, (_case(root, fix, most_lines) for fix in fixes)), most))
    if not cases:
        raise CouncilError(
            f"no commit here says that it fixes a bug and changes at most {most_lines} lines of "
            "source. Raise --max-lines, or fetch more history"
        )
    return cases


def _case(root: Path, commit: str, most_lines: int) -> Case | None:
    is_source, is_routine = matcher(SOURCE_FILES), matcher(ROUTINE_FILES)
    listed = git_text(
        "diff-tree", "-r", "-z", "--no-renames", "--name-status", f"{commit}^", commit, cwd=root
    ).split("\0")
    changed = {
        path: how
        for how, path in zip(listed[::2], listed[1::2], strict=False)
        if is_source(path) and not is_routine(path)
    }
    if not 0 < len(changed) <= _MOST_FILES or set(changed.values()) != {"M"}:
        return None
    defective, clean = "", ""
    for path in changed:
        before, after = (
            (decode(git("cat-file", "blob", f"{at}:{path}", cwd=root)) or "").split("\n")
            for at in (f"{commit}^", commit)
        )
        before, after = list(_without_hints(before, after)), list(_without_hints(after, before))
        defective += _diff(path, after, before)
        clean += _diff(path, before, after)
    size = sum(len(file.lines("added", "removed")) for file in parse_diff(clean))
    return Case(commit, defective, clean) if 0 < size <= most_lines else None


def _without_hints(lines: list[str], other: list[str]) -> Iterator[str]:
    """A comment that came or went with the fix would give it away."""
    shared = set(other)
    for line in lines:
        bare = line if line in shared else _COMMENT.sub("", line)
        if bare.strip() or not line.strip():
            yield bare


def _diff(path: str, old: list[str], new: list[str]) -> str:
    lines = list(
        difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=_CONTEXT_LINES, lineterm="")
    )
    return (
        "".join(f"{line}\n" for line in [f"diff --git a/{path} b/{path}", *lines]) if lines else ""
    )
