"""From a review's findings to a loop that mends them on the current branch."""

import re
from collections.abc import Sequence
from pathlib import Path

from council.artifacts.diff import parse_diff
from council.artifacts.revisions import fork_point, head
from council.artifacts.scope import OUTSIDE
from council.core.artifact import Artifact
from council.core.findings import Finding
from council.core.loop_result import LoopResult
from council.core.result import Result
from council.core.text import count, one_line
from council.errors import CouncilError
from council.findings.quotes import QuoteFinder
from council.loops.branch import current_branch, is_ancestor, uncommitted_paths
from council.loops.spec import FixSpec, LoopSpec
from council.loops.start import choose_executor, vet_reviewers
from council.memory.recall import with_dismissals
from council.memory.shared import SHARED_FILE
from council.reviews.spec import ReviewSpec
from council.reviews.start import Invocation
from council.runs.folder import Run, find_run, open_run
from council.runs.material import read_material
from council.runs.watch import outcome_of
from council.settings.seating import seat_council
from council.system.git import git_text, top_level
from council.system.text import name_of

_UNFINISHED_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def build_fix_spec(
    reference: str | None, wanted: Sequence[str], invocation: Invocation
) -> LoopSpec:
    """`wanted` are the ids of findings. The review's own settings choose the council."""
    root = invocation.root
    branch, start = _current_position(root)
    run, result = _review(find_run(reference, invocation.folder))
    review = read_material(run, ReviewSpec)
    artifact = review.artifact
    _require_same_work(run, artifact, branch, root)
    settings = invocation.settings(artifact, earlier=review.settings)
    quotes = QuoteFinder(artifact, review.documents, root)
    findings = with_dismissals([*result.findings, *result.unanswered], quotes, settings.memory)
    chosen = _choose(findings, wanted, run)
    uncommitted = _reviewed_changes(artifact, root)
    executor, council = choose_executor(settings), seat_council(settings)
    warnings = vet_reviewers(council, executor, settings)
    if uncommitted:
        warnings.append(
            "your uncommitted changes are committed first, apart from the fixes. To have all of it "
            f"uncommitted again afterwards: git reset {start[:10]}"
        )
    paths = _whole_paths(artifact)
    since = None if paths else _steady_base(artifact, branch) or start
    task = f"Fix {count(len(chosen), 'finding')} of the review {run.id} ({artifact.name})"
    return LoopSpec(
        kind="fix",
        title=one_line(f"{', '.join(finding.id for finding in chosen)} in {artifact.name}", 100),
        root=root,
        task=task,
        documents=invocation.context(settings)
        if "context" in invocation.flags
        else review.documents,
        council=council.copy_with(warnings=[]),
        settings=settings,
        planner=executor,
        executor=executor,
        base=fork_point(root, since, start) if since else start,
        start=start,
        fix=FixSpec(
            review=run.id,
            review_dir=run.dir,
            findings=chosen,
            tree=artifact.tree,
            branch=branch,
            since=since,
            paths=paths,
            uncommitted=uncommitted,
        ),
        warnings=warnings,
    )


def _current_position(root: Path) -> tuple[str, str]:
    """The branch, and its tip."""
    start = head(root) if top_level(root) else None
    if start is None:
        raise CouncilError("fix commits its work, so it needs a git repository with a commit")
    branch = current_branch(root)
    if branch is None:
        raise CouncilError(
            "fix commits on the current branch, and HEAD is on none. Finish any rebase, or make "
            "a branch: git switch -c NAME"
        )
    git_folder = Path(git_text("rev-parse", "--absolute-git-dir", cwd=root))
    for marker, operation in _UNFINISHED_OPERATIONS.items():
        if (git_folder / marker).exists():
            raise CouncilError(f"a {operation} is under way. Finish or abort it first")
    return branch, start


def _review(run: Run) -> tuple[Run, Result]:
    """The run itself, or a loop's last review."""
    run.refuse_if_tracked()
    outcome = outcome_of(run)
    if not isinstance(outcome, LoopResult):
        return run, outcome
    if outcome.kind == "ralplan":
        raise CouncilError(f"{run.id} made a plan. To carry it out: council ralph --plan PATH")
    if outcome.last_council is None:
        raise CouncilError(
            f"{run.id} had no review, so no findings. Name a review: `council runs` lists them"
        )
    return _review(open_run(run.dir / outcome.last_council))


def _require_same_work(run: Run, artifact: Artifact, branch: str, root: Path) -> None:
    """The findings must be about the code that the executor will find here."""
    if artifact.kind == "diff" and artifact.base:
        if artifact.series and artifact.series.startswith("branch "):
            is_here = artifact.series.split()[1] == branch
        else:
            is_here = is_ancestor(artifact.head or artifact.base, "HEAD", root)
        if not is_here:
            raise CouncilError(
                f"{run.id} reviewed {artifact.series or artifact.name}, and you are on {branch}. "
                "Switch to what it reviewed, or name another run: `council runs` lists them"
            )
    elif not (paths := _whole_paths(artifact)) or not all(_is_committable(p, root) for p in paths):
        raise CouncilError(
            f"{run.id} reviewed {one_line(artifact.name, 60)}, which is neither a change nor a "
            "file of this repository. Name another run: `council runs` lists them"
        )


def _steady_base(artifact: Artifact, branch: str) -> str | None:
    """A name such as main outlasts a rebase, but HEAD~2 would move with each fix."""
    counted_from = re.split(r"[~^]|@\{\d", artifact.since or "HEAD")[0]
    moves = counted_from.removeprefix("refs/heads/") in ("", "@", "HEAD", branch)
    return artifact.base if moves else artifact.since


def _whole_paths(artifact: Artifact) -> tuple[str, ...]:
    """The files and folders that were reviewed whole. None were, in a change or a question."""
    if artifact.whole_files:
        return artifact.paths or (".",)
    return (artifact.path,) if artifact.kind == "file" and artifact.path else ()


def _is_committable(path: str, root: Path) -> bool:
    listing = ("--literal-pathspecs", "ls-files", "--cached", "--others", "--exclude-standard")
    if Path(path).is_absolute():
        return False
    return bool(git_text(*listing, "--", path, cwd=root))


def _choose(findings: Sequence[Finding], wanted: Sequence[str], run: Run) -> list[Finding]:
    known = one_line(", ".join(finding.id for finding in findings), 200) or "none"
    names = [name.upper() for text in wanted for name in text.replace(",", " ").split()]
    ids = {f"F{name}" if name.isdigit() else name for name in names}
    if unknown := ids - {name for finding in findings for name in finding.ids}:
        raise CouncilError(f"{run.id} has no finding {min(unknown)}. It has: {known}")
    if ids:
        return [finding for finding in findings if ids & set(finding.ids)]
    if chosen := [f for f in findings if f.severity != "minor" and not f.dismissed]:
        return chosen
    hint = f". To fix a minor or dismissed one, name it with --finding: {known}" if findings else ""
    raise CouncilError(f"nothing to fix: {run.id} has no open finding above minor{hint}")


def _reviewed_changes(artifact: Artifact, root: Path) -> list[str]:
    """The uncommitted paths, all of which must be part of what was reviewed."""
    uncommitted = uncommitted_paths(root)
    files = parse_diff(artifact.text) if artifact.kind == "diff" else []
    reviewed = {artifact.path, *(path for file in files for path in (file.path, file.old_path))}
    reviewed |= {file.path for file in artifact.left_out if file.reason != OUTSIDE}
    reviewed.add(SHARED_FILE)  # `dismiss --share` comes between a review and its fix.
    if others := [path for path in uncommitted if name_of(path) not in reviewed]:
        raise CouncilError(
            "fix commits on this branch, and there are uncommitted changes that the review did "
            f"not cover ({one_line(', '.join(others), 120)}). Commit or stash them, or review again"
        )
    return uncommitted
