"""Throwaway copies of the project, with an artifact's change and without it."""

import os
import shutil
from pathlib import Path

from council.core.artifact import Artifact
from council.system.git import GitError, git, top_level


def copy_trees(artifact: Artifact, root: Path, changed: Path, before: Path) -> None:
    """For what is not a diff, `before` stays empty. Raises GitError if a diff does not apply."""
    changed.mkdir()
    before.mkdir()
    if artifact.kind != "diff":
        _copy_working_tree(root, changed, artifact.path)
    elif artifact.base or artifact.head or artifact.staged:
        if artifact.head or artifact.staged:
            _check_out(root, artifact.head, changed)
        else:
            _copy_working_tree(root, changed)
        if artifact.base:
            _check_out(root, artifact.base, before)
    else:
        _copy_working_tree(root, changed)
        _copy_working_tree(root, before)
        try:
            _apply(artifact.text, before, "--reverse")
        except GitError:  # The working tree does not hold the change yet.
            _apply(artifact.text, changed)
    for secrets in (*changed.rglob(".env"), *before.rglob(".env")):
        if not secrets.is_dir():
            secrets.unlink()


def _copy_working_tree(root: Path, copy: Path, also: str | None = None) -> None:
    names = [also] if also and not Path(also).is_absolute() else []
    if top_level(root):
        listed = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root)
        names += os.fsdecode(listed).split("\0")
    for name in dict.fromkeys(names):
        if (root / name).is_symlink() or (root / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, copy / name, follow_symlinks=False)


def _check_out(root: Path, commit: str | None, copy: Path) -> None:
    """With no commit, what is staged."""
    env = {"GIT_INDEX_FILE": f"{copy}.index"} if commit else {}
    if commit:
        git("read-tree", commit, cwd=root, env=env)
    git("checkout-index", "--all", f"--prefix={copy}/", cwd=root, env=env)


def _apply(diff: str, copy: Path, *flags: str) -> None:
    outside_any_repository = {"GIT_CEILING_DIRECTORIES": str(copy.parent)}
    git("apply", *flags, cwd=copy, stdin=diff.encode(), env=outside_any_repository)
