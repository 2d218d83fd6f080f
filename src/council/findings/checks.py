"""Running the person's own commands, whose output the seats get as measurements."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from council.core.events import Listener, Note
from council.core.findings import Measurement
from council.core.record import Record
from council.core.secrets import mask
from council.core.text import one_line, printable
from council.runs.folder import Run
from council.runs.material import Material
from council.system import process

_KEPT_BYTES = 8000


class _Checked(Record):
    checks: list[Measurement]


async def run_checks(
    run: Run, commands: Sequence[str], material: Material, timeout: float, listener: Listener
) -> list[Measurement]:
    """Once for the run: a resumed council sees the same measurements."""

    async def check() -> _Checked:
        return _Checked(checks=await check_all(commands, material.root, timeout, listener))

    return (await run.once("checks", _Checked, check)).checks if commands else []


async def check_all(
    commands: Sequence[str], root: Path, timeout: float, listener: Listener
) -> list[Measurement]:
    checks = []
    for command in commands:
        listener(Note(f"Checking: {one_line(command, 100)}"))
        checks.append(await measure(command, [], root, os.environ, timeout))
        listener(Note(f"The check {checks[-1].ending}"))
    return checks


async def measure(
    script: str, wrapper: Sequence[str], folder: Path, env: Mapping[str, str], timeout: float
) -> Measurement:
    """Run a shell script, and keep the end of what it printed."""
    began = time.monotonic()
    try:
        finished = await process.run(
            [*wrapper, "/bin/sh", "-c", script],
            cwd=folder,
            env=env,
            limit=_KEPT_BYTES,
            timeout=timeout,
            transcript=True,
        )
    except process.StartError as error:
        return Measurement(command=script, exit_code=127, output=str(error), seconds=0)
    notice = "[earlier output left out]\n" if finished.overflowed else ""
    return Measurement(
        command=script,
        exit_code=finished.code,
        output=notice + mask(printable(finished.stdout))[0],
        seconds=round(time.monotonic() - began, 2),
    )
