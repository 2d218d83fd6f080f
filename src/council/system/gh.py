"""Running GitHub's command line."""

import subprocess
from pathlib import Path

from council.errors import CouncilError


def gh(*arguments: str, cwd: Path, purpose: str, stdin: bytes = b"") -> bytes:
    try:
        finished = subprocess.run(["gh", *arguments], cwd=cwd, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise CouncilError(
            f"to {purpose}, install GitHub's `gh`: https://cli.github.com"
        ) from error
    if finished.returncode != 0:
        said = finished.stderr.decode(errors="replace").strip()[:300]
        raise CouncilError(f"gh could not {purpose}: {said}")
    return finished.stdout
