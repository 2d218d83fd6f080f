"""Running git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from council.errors import CouncilError


class GitError(CouncilError):
    """git is missing, or refused. The message holds what it said."""


def git(
    *arguments: str, cwd: Path, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> bytes:
    """git's output, undecoded: diffs and paths need not be UTF-8."""
    try:
        finished = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=cwd,
            input=stdin,
            capture_output=True,
            env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})},
            check=False,
        )
    except FileNotFoundError as error:
        missing = "git is not installed" if error.filename == "git" else f"{cwd} does not exist"
        raise GitError(missing) from error
    if finished.returncode != 0:
        said = finished.stderr.decode(errors="replace").strip()
        raise GitError(f"git failed: {said or ' '.join(arguments)}")
    return finished.stdout


def git_text(*arguments: str, cwd: Path, env: Mapping[str, str] | None = None) -> str:
    """git's output as text, without the final newline."""
    return os.fsdecode(git(*arguments, cwd=cwd, env=env)).removesuffix("\n")


def top_level(folder: Path) -> Path | None:
    """The top of the work tree that holds `folder`, or None outside one."""
    try:
        return Path(git_text("rev-parse", "--show-toplevel", cwd=folder))
    except GitError:
        return None
