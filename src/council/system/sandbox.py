"""Finding out whether bubblewrap works here."""

import shutil
import subprocess
from functools import lru_cache

INSTALL_BUBBLEWRAP = "sudo apt install bubblewrap"


def bubblewrap() -> str | None:
    """Its path, if it is installed and the system lets it make namespaces."""
    path = shutil.which("bwrap")
    return path if path and _works(path) else None


@lru_cache(maxsize=4)
def _works(path: str) -> bool:
    trial = [path, "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "/bin/sh", "-c", ":"]
    return subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
