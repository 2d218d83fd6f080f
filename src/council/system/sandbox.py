"""bubblewrap: whether it works here, and the view of the machine that a reviewer gets."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

INSTALL_BUBBLEWRAP = "sudo apt install bubblewrap"


def bubblewrap() -> str | None:
    """Its path, if it is installed and the system lets it make namespaces."""
    path = shutil.which("bwrap")
    return path if path and _works(path) else None


@lru_cache(maxsize=4)
def _works(path: str) -> bool:
    trial = [path, "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "/bin/sh", "-c", ":"]
    return subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def read_only_view(
    bwrap: str,
    read_only: Sequence[Path] = (),
    hidden: Sequence[Path] = (),
    shown: Sequence[Path] = (),
) -> list[str]:
    """What to put before a command so that it sees the machine, less those folders or writes.

    `shown` are the paths inside hidden folders that it can still read.
    """
    argv = [bwrap, "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    for path in read_only:
        argv += ["--ro-bind", str(path), str(path)]
    for path in hidden:
        argv += ["--tmpfs", str(path)]
    for path in shown:
        argv += ["--ro-bind", str(path), str(path)]
    return [*argv, "--"]
