"""Running many reviews side by side. One failure does not stop the rest."""

import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from council.batch.item import BatchItem
from council.batch.jobs import Batch, BatchLine, Job, line_for
from council.calls.pool import open_pool
from council.core.events import Advanced, Event, Listener, Note, Spent
from council.core.result import Result
from council.errors import CouncilError
from council.reviews.engine import run_review
from council.runs.control import Limits
from council.runs.folder import RUN_FILE, Run, new_run, runs_folder
from council.settings.config import Settings
from council.settings.seating import seat_council
from council.system.tasks import gather

Runner = Callable[[BatchItem, Run], Awaitable[Result]]
_INDEX = ".batch"


@dataclass(frozen=True)
class Parallelism:
    jobs: int = 4
    calls_at_once: int | None = None
    """For each agent. None leaves each agent's own limit."""
    scheduler: str | None = None


async def run_batch(
    batch: Batch, parallelism: Parallelism, emit: Callable[[BatchLine], None], listener: Listener
) -> None:
    settings, jobs = batch.settings, batch.jobs
    if settings.panes:
        raise CouncilError("a batch runs headless. Leave out --panes")
    waiting, done = iter(jobs), 0

    async def attempt(job: Job, run_one: Runner) -> BatchLine:
        item = batch.item(job)
        run = _run_for(item.key, batch.root)
        if (earlier := run.result) and not earlier.resumable:
            return line_for(job, earlier, skipped=True)
        try:
            return line_for(job, await run_one(item, run), skipped=False)
        finally:
            if not (run.dir / RUN_FILE).exists():
                shutil.rmtree(run.dir)

    async def work(run_one: Runner) -> None:
        nonlocal done
        for job in waiting:
            try:
                emit(await attempt(job, run_one))
            except CouncilError as error:
                emit(BatchLine(artifact=job.name, error=str(error)))
            listener(Advanced("Reviewing", done := done + 1, len(jobs)))

    async with _runner(settings, parallelism, listener) as run_one:
        listener(Advanced("Reviewing", 0, len(jobs)))
        await gather(work, [run_one] * parallelism.jobs)


def _run_for(key: str, root: Path) -> Run:
    """The run that an earlier batch began for this item, else a new one."""
    parent = runs_folder(root)
    index = Run(_INDEX, parent / _INDEX)
    name = Path((index.dir / key).read_text()).name if (index.dir / key).exists() else ""
    if name and (parent / name / RUN_FILE).exists():
        (earlier := Run(name, parent / name)).refuse_if_tracked()
        return earlier
    run = new_run(parent)
    index.write(".gitignore", "*\n")
    index.write(key, run.id)
    return run


def _runner(
    settings: Settings, parallelism: Parallelism, listener: Listener
) -> AbstractAsyncContextManager[Runner]:
    if parallelism.scheduler is None:
        return _here(settings, parallelism, listener)
    from council.batch.cluster import on_cluster

    return on_cluster(
        parallelism.scheduler, parallelism.jobs, parallelism.calls_at_once, settings.max_cost
    )


@asynccontextmanager
async def _here(
    settings: Settings, parallelism: Parallelism, listener: Listener
) -> AsyncIterator[Runner]:
    usual = seat_council(settings).limited_to(parallelism.calls_at_once)
    if any(spec.kind == "self" for spec in usual.agents):
        raise CouncilError("`self` cannot sit in a batch. Leave it out of --seats")
    for warning in usual.warnings:
        listener(Note(warning, warning=True))

    def totals_only(event: Event) -> None:
        if isinstance(event, Spent):
            listener(event)

    async with open_pool(usual.agents, settings.max_cost, listener) as pool:

        async def run_one(item: BatchItem, run: Run) -> Result:
            item.save_in(run, item.council(parallelism.calls_at_once))
            return await run_review(run, totals_only, Limits(timeout=settings.timeout), pool)

        yield run_one
