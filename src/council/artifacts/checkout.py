"""Writing a git tree out as files, in a throwaway folder."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from council.artifacts.objects import scratch_index, tree_of
from council.artifacts.paths import is_in_run_folder
from council.core.artifact import Artifact
from council.system.git import git_or_none


@contextmanager
def checked_out(artifact: Artifact, root: Path) -> Iterator[Path | None]:
    """A throwaway folder that holds the tree under review, or None if there is no such tree."""
    if not (tree := tree_of(root, artifact.tree)):
        yield None
        return
    with scratch_folder() as scratch:
        write_files(root, tree, scratch / "tree")
        _remove_what_seats_must_not_reach(scratch / "tree")
        yield scratch / "tree"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="council-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


def write_files(root: Path, tree: str, folder: Path, run_filters: bool = False) -> None:
    """A filter is a program, such as git-lfs, that the tree's .gitattributes can call for."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = [] if run_filters else _without_filters(root)
    with scratch_index(root, tree) as index:
        index.git(*settings, "checkout-index", "--all", f"--prefix={folder}/")


def _without_filters(root: Path) -> list[str]:
    keys = git_or_none("config", "--name-only", "--get-regexp", r"^filter\.", cwd=root) or ""
    filters = {key.rpartition(".")[0] for key in keys.splitlines()}
    settings = (f"{name}.{key}=" for name in filters for key in ("smudge", "process", "required"))
    return [word for setting in settings for word in ("-c", setting)]


def _remove_what_seats_must_not_reach(folder: Path) -> None:
    """Run folders, and links that lead outside."""
    unwanted = []
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in (*folders, *files)):
            if path.is_symlink():
                if not Path(os.path.realpath(path)).is_relative_to(folder):
                    unwanted.append(path)
            elif is_in_run_folder(f"{path.name}/") and path.name in folders:
                folders.remove(path.name)
                shutil.rmtree(path)
    for link in unwanted:
        link.unlink()
