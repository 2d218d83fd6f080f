"""Where `ralph` begins, and from which commit its change is reviewed."""

from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from council.artifacts.changes import between
from council.artifacts.revisions import fork_point, head
from council.core.artifact import Artifact
from council.core.loop_result import LoopResult
from council.core.text import count
from council.errors import CouncilError
from council.loops.branch import RUN_TRAILER, current_branch, is_ancestor
from council.loops.spec import LoopSpec
from council.runs.folder import BRANCH_PREFIX, RUN_FILE, Run, list_runs
from council.system.git import git, git_text, top_level

_TRUNKS = ("origin/HEAD", "main", "master")
_MOST_COMMITS = "--max-count=1000"


@dataclass(frozen=True)
class StartingPoint:
    start: str = ""
    base: str = ""
    change: Artifact | None = None
    """What lies between the two. It cannot choose the settings of its own review."""
    merge_into: str | None = None
    warnings: list[str] = field(default_factory=list)


def starting_point(root: Path, since: str | None) -> StartingPoint:
    """`since` is `--base`. Without it, the change takes in what earlier loops left unapproved."""
    start = head(root) if top_level(root) else None
    if start is None:
        raise CouncilError("ralph commits its work, so it needs a git repository with a commit")
    branch = current_branch(root)
    maker = _run_that_made(branch, root)
    base = fork_point(root, since, start) if since else _unapproved_since(root, start, maker)
    maker_spec = maker and _stored(maker)[0]
    merge_into = maker_spec.merge_into if maker_spec else branch
    if not git("diff-tree", "--ignore-submodules=none", base, start, cwd=root):
        return StartingPoint(start, base, merge_into=merge_into)
    commits = count(int(git_text("rev-list", "--count", f"{base}..", cwd=root)), "commit")
    warning = f"an earlier loop left work unapproved, so the review takes in {commits} before it"
    change = between(root, base, start, "the work so far")
    return StartingPoint(start, base, change, merge_into, [] if since else [warning])


def _unapproved_since(root: Path, start: str, maker: Run | None) -> str:
    runs = {run.id: run for run in list_runs(root)}
    base = start
    for commit, run_id in [*([(start, maker.id)] if maker else []), *_commits_of_loops(root)]:
        spec, approved = _stored(runs[run_id]) if run_id in runs else (None, None)
        if approved and is_ancestor(approved, start, root):
            # On a loop's own branch, what was added by hand since is unapproved too.
            return approved if maker and is_ancestor(approved, base, root) else base
        earlier = spec.base if spec and is_ancestor(spec.base, commit, root) else f"{commit}^"
        if is_ancestor(earlier, base, root):
            base = git_text("rev-parse", earlier, cwd=root)
    return base


def _commits_of_loops(root: Path) -> list[tuple[str, str]]:
    """Each with its run's id, latest first. Those merged into the trunk and built on are past."""
    trailer = f"--format=%H %(trailers:key={RUN_TRAILER},valueonly,separator=%x20)"
    log = git_text("rev-list", "--no-commit-header", _MOST_COMMITS, trailer, "HEAD", cwd=root)
    rows = [line.split() for line in log.splitlines()]
    unmerged = git_text(
        *("rev-list", _MOST_COMMITS, "--ignore-missing", "HEAD", "--not", *_TRUNKS, "--"), cwd=root
    )
    wanted = {*unmerged.split(), *(row[0] for row in takewhile(lambda row: row[1:], rows))}
    return [(row[0], row[1]) for row in rows if row[1:] and row[0] in wanted]


def _run_that_made(branch: str | None, root: Path) -> Run | None:
    if not (branch and branch.startswith(BRANCH_PREFIX)):
        return None
    alike = (run for run in reversed(list_runs(root)) if run.id[-4:] == branch[-4:])
    return next((run for run in alike if (spec := _stored(run)[0]) and spec.branch == branch), None)


def _stored(run: Run) -> tuple[LoopSpec | None, str | None]:
    """A loop's spec, and the commit that it approved. A record that is in doubt approves none."""
    try:
        if run.is_tracked or not run.is_loop:
            return None, None
        spec, outcome = run.load(RUN_FILE, LoopSpec), run.outcome
    except CouncilError:
        return None, None
    if isinstance(outcome, LoopResult) and outcome.status == "approved":
        return spec, outcome.history[-1].commit
    return spec, None
