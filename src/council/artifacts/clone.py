"""A fresh clone of the project at one tree, in which the person's checks can run."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from council.artifacts.checkout import scratch_folder, write_files
from council.artifacts.dependencies import Moves, lend_dependencies, moved
from council.artifacts.objects import for_reading, spare_store_in_use, tree_of
from council.system.git import git, git_path, git_text


@dataclass(frozen=True)
class Workspace:
    """Where a check runs."""

    folder: Path
    env: Mapping[str, str]
    root: Path | None = None
    """The project that `folder` is a copy of, if it is one."""
    lent: Moves = field(default_factory=dict)
    """Each folder of dependencies, with the one that stands for it here."""

    def adapted(self, command: str) -> str:
        """A command may name a program by its full path in the project's environment."""
        return moved(command, self.lent)

    def restored(self, output: str) -> str:
        """With the project's own paths, since the copy will be gone when they are read."""
        return moved(output, {self.folder: self.root}) if self.root else output


@contextmanager
def fresh_clone(root: Path, tree: str, commit: str | None) -> Iterator[Workspace]:
    """It holds `tree` and no ignored file, but for dependencies. Its HEAD is `commit`."""
    # In a git hook, these would point every git command back at the person's repository.
    local = dict.fromkeys(git_text("rev-parse", "--local-env-vars", cwd=root).split())
    with scratch_folder() as scratch:
        copy = scratch / "clone" / root.name
        _write_with_submodules(root, tree, copy)
        _add_repository(root, copy, tree, commit, local)
        env = {name: value for name, value in os.environ.items() if name not in local}
        lent, env = lend_dependencies(root, copy, scratch / "environment", env)
        yield Workspace(copy, env | {"PWD": str(copy)}, root, lent)


def _write_with_submodules(root: Path, tree: str, copy: Path) -> None:
    """A submodule is filled in if the project's own checkout of it has the commit."""
    write_files(root, tree, copy, run_filters=True)
    for entry in git("ls-tree", "-rz", tree, cwd=root, env=for_reading()).split(b"\0"):
        facts, _, name = os.fsdecode(entry).partition("\t")
        is_checked_out = facts.startswith("160000 ") and (root / name / ".git").exists()
        if is_checked_out and (inner := tree_of(root / name, facts.split()[2])):
            _write_with_submodules(root / name, inner, copy / name)


def _add_repository(
    root: Path, copy: Path, tree: str, commit: str | None, local: Mapping[str, None]
) -> None:
    """It shares the project's objects, and has its branches and tags but none of its hooks."""

    def run(*arguments: str) -> None:
        env = {**local, "GIT_DEFAULT_REF_FORMAT": "files"}
        git("-c", f"core.hooksPath={os.devnull}", *arguments, cwd=copy, env=env)

    hashing = git_text("rev-parse", "--show-object-format", cwd=root)
    run("init", "--quiet", "--template=", f"--object-format={hashing}")
    stores = [git_path(root, "objects"), *filter(None, [spare_store_in_use()])]
    (copy / ".git/objects/info/alternates").write_bytes(b"\n".join(map(os.fsencode, stores)))
    if (shallow := git_path(root, "shallow")).exists():
        shutil.copy(shallow, copy / ".git")
    refs = git("for-each-ref", "--format=%(objectname) %(refname)", cwd=root)
    (copy / ".git/packed-refs").write_bytes(refs)
    if commit:
        run("update-ref", "--no-deref", "HEAD", commit)
    run("read-tree", tree)
    run("update-index", "-q", "--refresh")
