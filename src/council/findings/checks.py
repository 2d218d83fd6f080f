"""Running the person's own commands, whose output the seats get as measurements."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from council.artifacts.clone import Workspace, fresh_clone
from council.artifacts.objects import tree_of
from council.artifacts.revisions import head
from council.artifacts.snapshot import is_working_tree
from council.core.events import Listener, Note
from council.core.findings import Measurement
from council.core.record import Record
from council.core.secrets import mask
from council.core.text import one_line, printable
from council.runs.folder import Run
from council.runs.material import Material
from council.system import process

_KEPT_BYTES = 8000
_WITHOUT_THE_PATCH = "[run on the files as they are, to which the patch was not applied]\n"


class _Checked(Record):
    checks: list[Measurement]


async def run_checks(
    run: Run, commands: Sequence[str], material: Material, timeout: float, listener: Listener
) -> list[Measurement]:
    """Once for the run: a resumed council sees the same measurements."""

    async def check() -> _Checked:
        return _Checked(checks=await _check_artifact(commands, material, timeout, listener))

    return (await run.once("checks", _Checked, check)).checks if commands else []


async def check_commit(
    commands: Sequence[str], root: Path, commit: str, timeout: float, listener: Listener
) -> list[Measurement]:
    """In a fresh clone of the commit, which borrows the dependencies installed in `root`."""
    if not commands:
        return []
    with fresh_clone(root, commit, commit) as clone:
        return await _check_all(commands, clone, timeout, listener)


async def check_all(
    commands: Sequence[str], root: Path, timeout: float, listener: Listener
) -> list[Measurement]:
    """In the working tree itself."""
    return await _check_all(commands, Workspace(root, os.environ), timeout, listener)


async def _check_artifact(
    commands: Sequence[str], material: Material, timeout: float, listener: Listener
) -> list[Measurement]:
    """Against the tree under review: in place if that is the working tree, or else in a clone."""
    artifact, root = material.artifact, material.root
    tree = tree_of(root, artifact.tree or artifact.head)
    if tree is None and (artifact.tree or artifact.pull_request):
        said = "not run: the files of the change are not in this repository"
        return [Measurement(command=c, exit_code=127, output=said, seconds=0) for c in commands]
    if tree and not is_working_tree(root, tree):
        with fresh_clone(root, tree, artifact.head or head(root)) as clone:
            return await _check_all(commands, clone, timeout, listener)
    checks = await check_all(commands, root, timeout, listener)
    if artifact.kind != "diff" or artifact.tree_before or artifact.base or artifact.whole_files:
        return checks
    return [check.copy_with(output=_WITHOUT_THE_PATCH + check.output) for check in checks]


async def _check_all(
    commands: Sequence[str], place: Workspace, timeout: float, listener: Listener
) -> list[Measurement]:
    checks = []
    for command in commands:
        listener(Note(f"Checking: {one_line(command, 100)}"))
        check = await measure(place.adapted(command), [], place.folder, place.env, timeout)
        checks.append(check.copy_with(command=command, output=place.restored(check.output)))
        listener(Note(f"The check {check.ending}"))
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
