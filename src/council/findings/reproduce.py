"""Testing findings: each seat's script runs on the change, and as a control without it."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from council.artifacts.checkout import scratch_folder, write_files
from council.core.artifact import Artifact
from council.core.events import Listener, Note
from council.core.findings import Claim, Finding, Measurement, Reproduction
from council.core.text import one_line
from council.findings.checks import measure
from council.runs.folder import Run
from council.runs.material import Material
from council.system.git import GitError
from council.system.script_sandbox import script_sandbox

_MOST_SCRIPTS = 25


async def with_reproductions(
    findings: Sequence[Finding], run: Run, material: Material, seconds: float, listener: Listener
) -> list[Finding]:
    tested, scripts_left = [], _MOST_SCRIPTS
    for finding in findings:
        proof = None
        for claim in (claim for claim in finding.members if (claim.repro or "").strip()):
            if scripts_left and not (proof and proof.reproduced):
                scripts_left -= 1
                step = hashlib.sha256(f"{claim.seat} {claim.repro}".encode()).hexdigest()[:12]
                proof = await run.once(
                    f"repro-{step}", Reproduction, partial(_test, claim, material, seconds)
                )
                listener(Note(f"{one_line(claim.title, 60)}: {proof.explanation}"))
        reproduced = bool(proof and proof.reproduced)
        tested.append(finding.copy_with(reproduction=proof, reproduced=reproduced))
    return tested


async def _test(claim: Claim, material: Material, seconds: float) -> Reproduction:
    script, on_base = claim.repro or "", None
    artifact, root = material.artifact, material.root
    try:
        with scratch_folder() as scratch:
            _write_with_change(artifact, root, scratch / "changed")
            on_change = await _run_sandboxed(script, scratch / "changed", root, seconds)
            if on_change.passed:
                _write_without_change(artifact, root, scratch / "before")
                on_base = await _run_sandboxed(script, scratch / "before", root, seconds)
    except GitError as error:
        said = f"the changed tree could not be built: {one_line(str(error), 200)}"
        on_change = Measurement(command=script, exit_code=127, output=said, seconds=0)
    control = "before the change" if _is_change(artifact) else "in an empty folder"
    reproduced = on_base is not None and on_base.exit_code not in (0, None)
    if reproduced:
        explanation = f"reproduced: the script showed the defect, and did not {control}"
    elif on_base is None:
        explanation = f"not reproduced: the script {on_change.ending}"
    else:
        explanation = f"not reproduced: the script {on_base.ending} {control} too"
    return Reproduction(
        seat=claim.seat,
        on_change=on_change,
        on_base=on_base,
        reproduced=reproduced,
        explanation=explanation,
    )


def _is_change(artifact: Artifact) -> bool:
    return artifact.kind == "diff" and not artifact.whole_files


def _write_with_change(artifact: Artifact, root: Path, copy: Path) -> None:
    if _is_change(artifact) and not (artifact.tree_before or artifact.base or artifact.head):
        raise GitError("the patch does not apply to the files here")
    copy.mkdir()
    if tree := artifact.tree or artifact.head:
        write_files(root, tree, copy)
    # A file that was named may be ignored, or in no repository.
    for name in artifact.paths if artifact.whole_files else filter(None, [artifact.path]):
        is_missing = not os.path.lexists(copy / name) and (root / name).is_file()
        if is_missing and (copy / name).resolve().is_relative_to(copy):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, copy / name)


def _write_without_change(artifact: Artifact, root: Path, copy: Path) -> None:
    copy.mkdir()
    if tree := artifact.tree_before or artifact.base:
        write_files(root, tree, copy)


async def _run_sandboxed(script: str, copy: Path, root: Path, seconds: float) -> Measurement:
    for secrets in list(copy.rglob(".env")):
        if not secrets.is_dir():
            secrets.unlink()
    sandbox = script_sandbox(copy, root)
    return await measure(script, sandbox.wrapper, copy, sandbox.env, seconds)
