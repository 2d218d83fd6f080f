"""Testing findings: each seat's script runs on the change, and as a control without it."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from council.artifacts.trees import copy_trees
from council.flows.checks import measure
from council.flows.docket import Docket
from council.rules.events import Listener, Note
from council.rules.findings import Claim, Finding, Measurement, Reproduction
from council.rules.text import one_line
from council.store.runs import Run
from council.system.git import GitError
from council.system.jail import jail

_SECONDS = 30
_MOST_SCRIPTS = 25


async def with_reproductions(
    findings: Sequence[Finding], run: Run, docket: Docket, listener: Listener
) -> list[Finding]:
    tested, scripts_left = [], _MOST_SCRIPTS
    for finding in findings:
        proof = None
        for claim in (claim for claim in finding.members if (claim.repro or "").strip()):
            if scripts_left and not (proof and proof.reproduced):
                scripts_left -= 1
                step = hashlib.sha256(f"{claim.seat} {claim.repro}".encode()).hexdigest()[:12]
                proof = await run.once(f"repro-{step}", Reproduction, partial(_test, claim, docket))
                listener(Note(f"{one_line(claim.title, 60)}: {proof.explanation}"))
        outcome = {"reproduction": proof, "reproduced": bool(proof and proof.reproduced)}
        tested.append(finding.model_copy(update=outcome))
    return tested


async def _test(claim: Claim, docket: Docket) -> Reproduction:
    script, on_base = claim.repro or "", None
    scratch = Path(tempfile.mkdtemp(prefix="council-")).resolve()
    try:
        copy_trees(docket.artifact, docket.root, scratch / "changed", scratch / "before")
        on_change = await _jailed(script, scratch / "changed", docket)
        if on_change.passed:
            on_base = await _jailed(script, scratch / "before", docket)
    except GitError as error:
        said = f"the changed tree could not be built: {one_line(str(error), 200)}"
        on_change = Measurement(command=script, exit_code=127, output=said, seconds=0)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    control = "before the change" if docket.artifact.kind == "diff" else "in an empty folder"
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


async def _jailed(script: str, copy: Path, docket: Docket) -> Measurement:
    sandbox, council = jail(copy, docket.root), docket.council
    seconds = docket.settings.check_timeout or min(_SECONDS, council.timeout)
    return await measure(script, sandbox.wrapper, copy, sandbox.env, seconds)
