"""Keeping the runs safe from an agent that may write to the repository.

The runs are ignored files in the working tree, so `git clean -fdx` or `git stash --all` takes them.
While such an agent works, each file has a second name inside the git folder.
"""

import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio

from council.runs.folder import RUN_FILE, Run
from council.system.git import git_text
from council.system.tasks import task_group

_POLL_SECONDS = 0.05


@asynccontextmanager
async def backed_up(run: Run, work_tree: Path) -> AsyncIterator[None]:
    """Puts back this run and those beside it, if they are removed from the work tree."""
    runs = run.dir.parent
    if not runs.is_relative_to(work_tree):
        yield
        return
    backup = Path(git_text("rev-parse", "--absolute-git-dir", cwd=work_tree), f"council-{run.id}")
    shutil.rmtree(backup, ignore_errors=True)
    for folder in {run.dir, *runs.glob("c-*")}:
        _link_missing(folder, backup / folder.name)
    was_removed = False

    def restore() -> None:
        nonlocal was_removed
        # Once true it stays so: the removal may still be going on.
        was_removed = was_removed or not (run.dir / RUN_FILE).exists()
        if was_removed:
            _link_missing(backup, runs)

    async def watch() -> None:
        """So that `council wait` and `council cancel` find the run before the agent is done."""
        while True:
            await anyio.sleep(_POLL_SECONDS)
            if not (run.dir / RUN_FILE).exists():
                with suppress(OSError):
                    restore()

    try:
        async with task_group() as tasks:
            tasks.start_soon(watch)
            yield
            tasks.cancel_scope.cancel()
    finally:
        restore()
        shutil.rmtree(backup, ignore_errors=True)


def _link_missing(source: Path, target: Path) -> None:
    """Hard links cost no space, and keep a run's lock and its open log the same files."""
    for folder, _, names in os.walk(source):
        copy = target / Path(folder).relative_to(source)
        copy.mkdir(parents=True, exist_ok=True)
        for name in names:
            try:
                (copy / name).hardlink_to(Path(folder, name))
            except (FileExistsError, FileNotFoundError):
                continue
            except OSError:  # Another file system, or one without hard links.
                shutil.copy2(Path(folder, name), copy / name)
