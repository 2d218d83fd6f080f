"""Trying the person's seats on their own repository's past bugs."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from council.artifacts.revisions import head
from council.batch.cases import Case, CaseMaker
from council.batch.jobs import Batch, BatchLine, Job
from council.batch.run import Parallelism, run_batch
from council.batch.scoring import Evaluation, Trial, evaluate
from council.batch.store import Store, hashing_of
from council.core.events import Listener
from council.errors import CouncilError
from council.reviews.start import Invocation
from council.runs.folder import open_run
from council.settings.config import Settings
from council.system.folders import data_folder
from council.system.git import git_path


@dataclass(frozen=True)
class EvaluationPlan:
    cases: Sequence[Case]
    batch: Batch
    """Each case's defective change, then its clean one."""


def plan_evaluation(invocation: Invocation, most: int, most_lines: int) -> EvaluationPlan:
    """The repository holds each fix and the memory may too, so the seats get neither."""
    root = invocation.root
    if not head(root):
        raise CouncilError(
            "eval builds its cases from history, so it needs a git repository with commits"
        )
    blind = {"memory": False, "check": [], "reproduce": False}
    invocation = replace(invocation, flags={"chair": "none", **invocation.flags, **blind})
    settings = invocation.settings()
    folder = data_folder() / "eval" / hashlib.sha256(bytes(root)).hexdigest()[:12]
    store = Store.made_in(folder, hashing_of(root))
    store.borrow_objects(root)
    cases = CaseMaker(root, store, most_lines).cases(most)
    jobs = [
        Job(name, artifact.copy_with, settings)
        for case in cases
        for name, artifact in zip(_names(case), (case.defective, case.clean), strict=True)
    ]
    hidden = (folder / ".git", *_places_of_the_fixes(root, settings))
    documents = invocation.context(settings)
    return EvaluationPlan(cases, Batch(jobs, invocation, folder, settings, documents, hidden))


async def run_evaluation(
    plan: EvaluationPlan, parallelism: Parallelism, listener: Listener
) -> Evaluation:
    lines = list[BatchLine]()
    await run_batch(plan.batch, parallelism, lines.append, listener)
    defects = {_names(case)[0]: case.defect for case in plan.cases}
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
    return evaluate(trials, [case.fix for case in plan.cases], errors)


def _names(case: Case) -> tuple[str, str]:
    """For the person alone."""
    fix, blamed = case.fix.commit[:10], case.fix.blamed
    return f"{blamed[:10]} as committed" if blamed else f"{fix} reversed", f"{fix} as fixed"


def _places_of_the_fixes(root: Path, settings: Settings) -> list[Path]:
    """The whole repository, unless agents may be installed in it: then its other folders."""
    commands = (word for entry in settings.agents.values() for word in entry.acp or ())
    programs = [Path(name).resolve() for name in (*os.get_exec_path(), *commands) if "/" in name]
    folders = [root]
    if any(program.is_relative_to(root) for program in programs):
        inside = (path for path in root.iterdir() if path.is_dir() and not path.is_symlink())
        folders = [path for path in inside if not any(p.is_relative_to(path) for p in programs)]
    # A linked worktree keeps its history elsewhere.
    history = git_path(root, "objects").resolve().parent
    return folders if any(map(history.is_relative_to, folders)) else [*folders, history]
