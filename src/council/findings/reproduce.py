"""Testing findings: each seat's script runs on the change, and as a control without it."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from council.artifacts.checkout import copy_trees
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
    scratch = Path(tempfile.mkdtemp(prefix="council-")).resolve()
    try:
        copy_trees(material.artifact, material.root, scratch / "changed", scratch / "before")
        on_change = await _run_sandboxed(script, scratch / "changed", material.root, seconds)
        if on_change.passed:
            on_base = await _run_sandboxed(script, scratch / "before", material.root, seconds)
    except GitError as error:
        said = f"the changed tree could not be built: {one_line(str(error), 200)}"
        on_change = Measurement(command=script, exit_code=127, output=said, seconds=0)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    control = "before the change" if material.artifact.kind == "diff" else "in an empty folder"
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


async def _run_sandboxed(script: str, copy: Path, root: Path, seconds: float) -> Measurement:
    sandbox = script_sandbox(copy, root)
    return await measure(script, sandbox.wrapper, copy, sandbox.env, seconds)
