"""Removing old runs, and the worktrees of loops whose work has been merged."""

import re
import shutil
import time
from datetime import timedelta
from pathlib import Path
from typing import Literal

from council.core.loop_result import LoopResult
from council.core.record import Record
from council.errors import CouncilError
from council.runs.folder import (
    BRANCH_PREFIX,
    MANIFEST_FILE,
    RESULT_FILE,
    RUN_FILE,
    Run,
    list_runs,
    runs_folder,
    worktree_of,
)
from council.system.git import GitError, git, git_text

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


class OldFolder(Record):
    kind: Literal["run", "worktree"]
    run_id: str
    dir: str
    kept: str | None = None
    """Why it stays. None if it is removed, or would be."""


def parse_age(text: str) -> timedelta:
    found = re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]+)?) ?([smhdw])", text.strip().lower())
    if found is None:
        raise CouncilError(
            f"--older-than: '{text}' is not an age. Give a number and s, m, h, d or w, such as 30d"
        )
    return timedelta(**{_UNITS[found[2]]: float(found[1])})


def clean_up(root: Path, age: timedelta, dry_run: bool) -> list[OldFolder]:
    """Every run that has lain untouched for `age`, and its worktree, with what became of each."""
    if _is_linked(folder := runs_folder(root)):
        raise CouncilError(
            f"{folder} is reached through a link, and nothing is removed through one. To clean "
            "the folder that it leads to, name the state folder in RAMOS_STATE_DIR"
        )
    cutoff = time.time() - age.total_seconds()
    old = [run for run in list_runs(root) if _last_written(run) <= cutoff]
    return [folder for run in old for folder in _clean_run(run, root, dry_run)]


def _clean_run(run: Run, root: Path, dry_run: bool) -> list[OldFolder]:
    record = OldFolder(kind="run", run_id=run.id, dir=str(run.dir), kept=_why_run_stays(run))
    if record.kept:
        return [record]
    folders = [record]
    if (worktree := worktree_of(root, run.id)).exists():
        if reason := _why_worktree_stays(worktree, root):
            return [record.copy_with(kept=reason)]
        folders.append(OldFolder(kind="worktree", run_id=run.id, dir=str(worktree)))
    if not dry_run:
        try:
            with run.locked():
                if worktree.exists():
                    git("worktree", "remove", str(worktree), cwd=root)
                shutil.rmtree(run.dir)
        except (CouncilError, OSError) as error:
            return [record.copy_with(kept=str(error))]
    return folders


def _why_run_stays(run: Run) -> str | None:
    if run.dir.is_symlink():
        return "it is a link"
    if run.state == "running":
        return "it is running"
    if run.is_tracked:
        return "it is tracked by git"
    try:
        return None if run.state == "cancelled" else _what_it_waits_for(run)
    except CouncilError:
        return "its record cannot be read"


def _what_it_waits_for(run: Run) -> str | None:
    if run.header is None:
        return "it is waiting for its seats" if run.result is None else None
    outcome = run.outcome
    if outcome is None or outcome.resumable:
        return "it is waiting for `council resume`"
    if isinstance(outcome, LoopResult) and outcome.approval == "pending":
        return "its plan is waiting for your approval"
    return None


def _why_worktree_stays(worktree: Path, root: Path) -> str | None:
    if _is_linked(worktree) or not (worktree / ".git").is_file():
        return "its worktree is not the one that council made"
    try:
        if git("status", "--porcelain", "--untracked-files=normal", cwd=worktree):
            return "its worktree has uncommitted changes"
        tip = git_text("rev-parse", "HEAD", cwd=worktree)
        holders = git_text("branch", "--contains", tip, "--format=%(refname:short)", cwd=root)
    except GitError as error:
        return str(error)
    # The name of a detached HEAD is in brackets.
    is_merged = any(not name.startswith((BRANCH_PREFIX, "(")) for name in holders.splitlines())
    return None if is_merged else "its worktree is not merged"


def _is_linked(folder: Path) -> bool:
    return folder.resolve() != folder


def _last_written(run: Run) -> float:
    records = [run.dir / name for name in (RUN_FILE, MANIFEST_FILE, RESULT_FILE)]
    return max((path.stat().st_mtime for path in records if path.exists()), default=time.time())
