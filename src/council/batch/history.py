"""The bug fixes in a repository's history, and the commits that their messages blame."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from council.artifacts.revisions import find_commit
from council.system.git import git, git_or_none
from council.system.text import to_text

_FIX = re.compile(r"\b(fix(es|ed)?|bug(fix)?|hotfix|regression)\b", re.IGNORECASE)
_COSMETIC = re.compile(
    r"\b(typos?|spelling|lint\w*|docs?|docstrings?|comments?|format\w*|style|typing|type hints?"
    r"|mypy|flake8|ruff|warnings?|revert|tests?|ci|build)\b",
    re.IGNORECASE,
)
_BLAMES = (
    r"\b(?:regress\w*|brok\w*|breaks?|breakage|caused|bugs?(?!:)"
    # Features are introduced too.
    r"|(?:this|it|crash|issue|problem|leak|error|failure)\s+(?:(?:was|got)\s+)?introduced)\b"
)
_SAME_SENTENCE = r"(?:(?!\.\s|\n(?-i:[A-Z\n])|\b(?:fixed|resolved|follow-up)\b).){0,80}?"
_HASH = r"(?<![\w#-])([0-9a-f]{7,64})\b"
_BLAMED = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"{_BLAMES}{_SAME_SENTENCE}{_HASH}",
        rf"{_HASH}(?={_SAME_SENTENCE}\b(?:broke|breaks|(?:caused|introduced) an? (?:bug|regress)))",
        rf"\bfix{_SAME_SENTENCE}\bintroduced{_SAME_SENTENCE}{_HASH}",
        rf"\bfix(?:es|ed)?:?\s+(?:commit\s+)?{_HASH}",
        # After "fixes" or "bug", a number is that of the report and not of the cause.
        r"\b(?:regress\w*|introduced|broken?|caused)\s+(?:in|by|from)\s+(?:PR\s+)?(#\d+)",
    )
]
_PULL_REQUEST = re.compile(r"\((#\d+)\)$|^Merge pull request (#\d+)")
_COMMITS_SEARCHED = 5000
_LONGEST_MESSAGE = 5000


@dataclass(frozen=True)
class Fix:
    commit: str
    blamed: str | None = None


@dataclass(frozen=True)
class _Commit:
    id: str
    parents: int
    subject: str
    message: str


def fixes_in(root: Path) -> Iterator[Fix]:
    """First those that name the commit at fault, then every fix. Each kind comes newest first."""
    log = _log(root)
    merged_by = {
        found[1] or found[2]: commit.id
        for commit in log
        if (found := _PULL_REQUEST.search(commit.subject))
    }
    candidates = [each for each in log if each.parents == 1 and not _COSMETIC.search(each.subject)]
    for commit in candidates:
        if blamed := _blamed_by(commit, root, merged_by):
            yield Fix(commit.id, blamed)
    yield from (Fix(commit.id) for commit in candidates if _FIX.search(commit.subject))


def _log(root: Path) -> list[_Commit]:
    asked = ("-z", "--no-show-signature", f"-{_COMMITS_SEARCHED}", "--format=%H %P%n%B")
    log = git("log", *asked, cwd=root)
    commits = []
    for entry in filter(None, log.split(b"\0")):
        ids, _, message = to_text(entry[:_LONGEST_MESSAGE]).partition("\n")
        commit, *parents = ids.split()
        commits.append(_Commit(commit, len(parents), message.partition("\n")[0], message))
    return commits


def _blamed_by(fix: _Commit, root: Path, merged_by: Mapping[str, str]) -> str | None:
    for name in (name for pattern in _BLAMED for name in pattern.findall(fix.message)):
        found = merged_by.get(name) if name.startswith("#") else find_commit(root, name)
        if found and git_or_none("merge-base", found, f"{fix.id}^", cwd=root) == found:
            return found
    return None
