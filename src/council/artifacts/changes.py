"""Changes in a git repository, as artifacts. Each is the diff between two frozen trees."""

import re
from collections.abc import Mapping
from pathlib import Path

from council.artifacts.diff import parse_diff
from council.artifacts.objects import empty_tree, read_file, tree_of
from council.artifacts.paths import is_code, listed
from council.artifacts.prepare import safe_text
from council.artifacts.revisions import (
    branch_named,
    commit_messages,
    first_parent,
    fork_point,
    head,
    resolve,
)
from council.artifacts.scope import EVERYTHING, OUTSIDE, Scope
from council.artifacts.snapshot import freeze_index, freeze_working_tree
from council.artifacts.tree_diff import changed_paths, diff_trees, narrowed
from council.core.artifact import Artifact, LeftOut
from council.core.result import Subject
from council.errors import CouncilError
from council.system.text import name_of

_RANGE = re.compile(r"(.*?)\.{2,3}(.*)")


def uncommitted(root: Path, since: str | None = None, scope: Scope = EVERYTHING) -> Artifact:
    """The working tree, new files too, against HEAD or against where it forked from `since`."""
    last = head(root)
    base = last if since is None else fork_point(root, since, "HEAD")
    name = f"changes since {name_of(since)}" if since else "uncommitted changes"
    snapshot = freeze_working_tree(root, scope.covers)
    restaged = [name_of(path) for path in snapshot.restaged if scope.covers(path)]
    problems = [
        f"not reviewed: the staged version of {listed(restaged)}, which differs from the working "
        "tree and is what `git commit` would take. Review it with --staged"
    ] * bool(restaged)
    advice = "Name a file, or use --commit HEAD or --base BRANCH"
    if scope.paths:
        advice = "Check the paths, or leave out --base to review them whole"
    if restaged:
        advice = f"Only the staged version of {listed(restaged)} differs: use --staged"
    artifact = _change(root, base, snapshot.tree, name, scope, snapshot.skipped)
    if not artifact.text:
        raise CouncilError(f"there are no {artifact.name} to review. {advice}")
    return artifact.copy_with(
        since=since,
        series=_series(root, "HEAD", scope),
        intent=commit_messages(root, base, last),
        problems=problems,
    )


def staged(root: Path, scope: Scope = EVERYTHING) -> Artifact:
    artifact = _change(root, head(root), freeze_index(root), "staged changes", scope)
    if not artifact.text:
        raise CouncilError(
            f"{scope.name('nothing is staged')}. Run `git add`, or leave out --staged"
        )
    return artifact.copy_with(staged=True, series=_series(root, "HEAD", scope))


def of_commits(root: Path, revisions: str, scope: Scope = EVERYTHING) -> Artifact:
    """One commit, or a range. `A..B` is what B has changed since it forked from A."""
    if not (span := _RANGE.fullmatch(revisions)):
        commit = resolve(root, revisions)
        return between(root, first_parent(root, commit), commit, f"commit {commit[:10]}", scope)
    start, end = span[1] or "HEAD", span[2] or "HEAD"
    base, name = fork_point(root, start, end), f"commits {name_of(revisions)}"
    artifact = between(root, base, resolve(root, end), name, scope)
    return artifact.copy_with(series=_series(root, end, scope))


def between(
    root: Path, base: str | None, end: str, name: str, scope: Scope = EVERYTHING
) -> Artifact:
    """From one commit to another."""
    artifact = _change(root, base, tree_of(root, end) or end, name, scope)
    if not artifact.text:
        raise CouncilError(
            f"{scope.name(f'{name} changes no file')}, so there is nothing to review"
        )
    return artifact.copy_with(head=end, intent=commit_messages(root, base, end))


def of_merge(root: Path, commit: str, automatic: str) -> Artifact:
    """What a merge changes in `automatic`, the tree that git makes of its parents unaided."""
    name, parent = f"what merge {commit[:10]} adds of its own", first_parent(root, commit)
    artifact = _change(root, automatic, tree_of(root, commit) or commit, name, EVERYTHING)
    return artifact.copy_with(
        base=parent, head=commit, intent=commit_messages(root, parent, commit)
    )


def changes_since(root: Path, earlier: Subject, now: Artifact) -> str | None:
    """A masked diff from the earlier review's tree to this one, or None if it cannot be made.

    It keeps to the paths of the two artifacts, so that a rebase brings in no other file.
    """
    old, new = tree_of(root, earlier.tree), tree_of(root, now.tree)
    if not (old and new) or (now.path and read_file(root, new, now.path) is None):
        return None
    scope = Scope((now.path,) if now.path else now.paths)
    left_out = {file.path for file in now.left_out}
    paths = {file.path for file in parse_diff(now.text) if file.path not in left_out or file.hunks}
    if now.kind == "diff" and not now.whole_files:
        for base, tree in ((earlier.base, old), (now.base, new)):
            before = tree_of(root, base) if base else empty_tree(root)
            paths |= (
                set(map(name_of, changed_paths(root, before, tree) if before else ())) - left_out
            )
    else:
        paths |= set(map(name_of, changed_paths(root, old, new))) - left_out
    kept, _ = narrowed(root, old, new, lambda path: name_of(path) in paths and scope.covers(path))
    try:
        diff = diff_trees(root, old, kept, "what changed").text
    except CouncilError:  # It is too large, or git has pruned part of the old tree.
        return None
    return "".join(safe_text(file.text, file.path)[0] for file in parse_diff(diff)) if diff else ""


def outside_note(paths: list[str]) -> str:
    """Seats are told, so that they do not report as missing what was merely not shown."""
    return f"(Also changed, and not under review: {listed(paths, 40)}.)\n" if paths else ""


def _change(
    root: Path,
    base: str | None,
    tree: str,
    name: str,
    scope: Scope,
    skipped: Mapping[str, str] | None = None,
) -> Artifact:
    """Its text is empty if nothing in the scope has changed."""
    before = tree_of(root, base) or empty_tree(root)
    shown, outside = narrowed(root, before, tree, scope.covers) if scope.paths else (tree, [])
    diff = diff_trees(root, before, shown, name)
    for path, reason in (skipped or {}).items():
        if scope.covers(path):
            diff.leave_out(name_of(path), reason, is_code(path) and not (root / path).is_dir())
        else:
            outside.append(name_of(path))
    changed = changed_paths(root, before, shown) if len(scope.paths) > 1 else None
    return Artifact(
        kind="diff",
        name=scope.name(name),
        text=outside_note(outside) + diff.text if diff.pieces else "",
        base=base,
        tree=tree,
        tree_before=before,
        paths=scope.paths,
        left_out=(*diff.left_out, *(LeftOut(path=path, reason=OUTSIDE) for path in outside)),
        unread=tuple(diff.unread),
        warnings=() if changed is None else _unmatched(scope, changed),
    )


def _unmatched(scope: Scope, changed: list[str]) -> tuple[str, ...]:
    """A mistyped path would otherwise narrow the review in silence."""
    unused = scope.unused(changed)
    return (f"nothing has changed in {listed(unused)}",) if unused else ()


def _series(root: Path, revision: str, scope: Scope) -> str | None:
    branch = branch_named(root, revision)
    return scope.series(branch and f"branch {name_of(branch)}")
