"""Trying the person's seats on their own repository's past bugs."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from council.artifacts.sources import from_text
from council.batch.history import Case
from council.batch.jobs import BatchLine, Job
from council.batch.run import Parallelism, run_batch
from council.batch.scoring import Evaluation, Trial, evaluate
from council.core.events import Listener
from council.reviews.start import Invocation
from council.runs.folder import open_run
from council.system.folders import data_folder


def jobs_of(cases: Sequence[Case]) -> list[Job]:
    """Both twins reach the seats under one name, with no message."""
    return [
        Job(f"{case.commit[:10]} {twin}", partial(from_text, diff, "a change"))
        for case in cases
        for twin, diff in (("reversed", case.defective), ("as fixed", case.clean))
    ]


async def run_evaluation(
    cases: Sequence[Case], invocation: Invocation, parallelism: Parallelism, listener: Listener
) -> Evaluation:
    # The repository holds each fix and the memory may too, so the seats get neither.
    empty = data_folder() / "eval" / hashlib.sha256(bytes(invocation.root)).hexdigest()[:12]
    empty.mkdir(parents=True, exist_ok=True)
    blind = {
        "memory": False,
        "check": [],
        "reproduce": False,
        "chair": invocation.flags.get("chair", "none"),
    }
    invocation = replace(invocation, flags={**invocation.flags, **blind})
    jobs, lines = jobs_of(cases), list[BatchLine]()
    await run_batch(jobs, invocation, parallelism, lines.append, listener, root=empty)
    defects = {job.name: case.defect for job, case in zip(jobs[::2], cases, strict=True)}
    trials = [
        Trial(result, defects.get(line.artifact, ()))
        for line in lines
        if line.dir and (result := open_run(Path(line.dir)).result)
    ]
    errors = [
        f"{line.artifact}: {line.error or line.reason}"
        for line in lines
        if line.verdict in (None, "BLOCKED")
    ]
    return evaluate(trials, [case.commit for case in cases], errors)
