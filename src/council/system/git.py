"""Running git."""

import os
import subprocess
import tempfile
from collections.abc import Container, Mapping
from pathlib import Path

from council.errors import CouncilError

GitEnv = Mapping[str, str | None]
"""Variables to set for git. None removes one."""


class GitError(CouncilError):
    """git is missing, or refused. The message holds what it said."""


def git(
    *arguments: str,
    cwd: Path,
    stdin: bytes = b"",
    env: GitEnv | None = None,
    limit: int | None = None,
    accepted: Container[int] = (0,),
) -> bytes:
    """git's output, undecoded: diffs and paths need not be UTF-8.

    Once it has written more than `limit` bytes, git is stopped, and `limit + 1` are returned.
    An exit code that is not `accepted` raises GitError.
    """
    variables = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **(env or {})}
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        try:
            running = subprocess.Popen(
                ["git", "-c", "core.fsmonitor=false", *arguments],
                cwd=cwd,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={name: value for name, value in variables.items() if value is not None},
            )
        except FileNotFoundError as error:
            missing = "git is not installed" if error.filename == "git" else f"{cwd} does not exist"
            raise GitError(missing) from error
        with running:
            assert running.stdout
            output: bytes = running.stdout.read(-1 if limit is None else limit + 1)
            if limit is not None and len(output) > limit:
                running.kill()
                return output
        if running.returncode not in accepted:
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
            raise GitError(f"git failed: {said or ' '.join(arguments)}")
    return output


def git_text(*arguments: str, cwd: Path, env: GitEnv | None = None) -> str:
    """git's output as text, without the final newline."""
    return os.fsdecode(git(*arguments, cwd=cwd, env=env)).removesuffix("\n")


def git_or_none(*arguments: str, cwd: Path, env: GitEnv | None = None) -> str | None:
    """For the questions that git answers with "no" by failing."""
    try:
        return git_text(*arguments, cwd=cwd, env=env)
    except GitError:
        return None


def git_path(root: Path, name: str) -> Path:
    """Where the repository keeps a file of its own, such as "index" or "objects"."""
    return root / git_text("rev-parse", "--git-path", name, cwd=root)


def top_level(folder: Path) -> Path | None:
    """The top of the work tree that holds `folder`, or None outside one."""
    found = git_or_none("rev-parse", "--show-toplevel", cwd=folder)
    return Path(found) if found else None
