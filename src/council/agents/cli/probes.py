"""Short runs of an installed program that tell whether it can be used. None calls a model."""

import hashlib
import re
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from council.agents.cli.profile import basic_variables, settings_text
from council.system.files import write_atomically

_PATIENCE_SECONDS = 30


def probe(
    argv: Sequence[str], variables: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str] | None:
    """None if it could not be run, or did not end. It starts where no project's settings are."""
    try:
        return subprocess.run(
            argv,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=Path("/"),
            env={**basic_variables(), **(variables or {})},
            timeout=_PATIENCE_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None


def version_of(executable: str, flag: str = "--version") -> str | None:
    ran = probe([executable, flag])
    found = re.search(r"\d+\.\d+[\w.-]*", ran.stdout) if ran and ran.returncode == 0 else None
    return found[0] if found else None


def is_older(version: str, than: str) -> bool:
    """A version in an unknown form, or a build from source (0.0.0), is given the benefit."""
    found = re.match(r"(\d+)\.(\d+)\.(\d+)", version)
    numbers = [int(number) for number in found.groups()] if found else []
    return any(numbers) and numbers < [int(number) for number in than.split(".")]


def cached_version(executable: str, oldest: str) -> str | None:
    """Some CLIs take seconds to say their version, so it is kept until the file changes.

    One that is too old is always asked again: a version manager's shim outlives an upgrade.
    """
    file = Path(executable).resolve()
    stat = file.stat()
    identity = ascii((str(file), stat.st_ino, stat.st_size, stat.st_ctime_ns))
    record = user_cache_path("council") / "versions" / hashlib.sha256(identity.encode()).hexdigest()
    if (known := settings_text(record)) and not is_older(known, oldest):
        return known
    if version := version_of(executable):
        with suppress(OSError):
            write_atomically(record, version)
    return version
