"""The commits of a range that have something to review."""

from dataclasses import dataclass
from pathlib import Path

from council.artifacts import changes
from council.artifacts.objects import scratch_index, tree_of
from council.core.artifact import Artifact
from council.errors import CouncilError
from council.system.git import GitError, git, git_text


@dataclass(frozen=True)
class Commit:
    root: Path
    id: str
    automatic: str | None = None
    """Of a merge, the tree that git makes of its parents unaided."""

    def change(self) -> Artifact:
        if self.automatic:
            return changes.of_merge(self.root, self.id, self.automatic)
        return changes.of_commits(self.root, self.id)


def commits_in(root: Path, revisions: str) -> list[Commit]:
    """Oldest first. A merge that adds nothing of its own is left out."""
    asked = ("--reverse", "--topo-order", "--parents", "--end-of-options", revisions, "--")
    try:
        listed = git_text("rev-list", *asked, cwd=root)
    except GitError as error:
        raise CouncilError(f"'{revisions}' is no range of commits here. Try main..HEAD") from error
    commits = []
    for commit, *parents in map(str.split, listed.splitlines()):
        automatic = _automatic_merge(root, parents) if len(parents) == 2 else None
        if automatic is None or automatic != tree_of(root, commit):
            commits.append(Commit(root, commit, automatic))
    return commits


def _automatic_merge(root: Path, parents: list[str]) -> str | None:
    """With markers where they conflict. None before git 2.38, so the whole merge is reviewed."""
    asked = ("merge-tree", "--write-tree", "--allow-unrelated-histories", *parents)
    try:
        with scratch_index(root) as index:
            written = git(*asked, cwd=root, env=index.env, accepted=(0, 1))
    except GitError:
        return None
    return written.partition(b"\n")[0].decode() or None
