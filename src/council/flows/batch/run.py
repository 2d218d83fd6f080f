"""Holding many councils side by side. One failure does not stop the rest."""

import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from council.errors import CouncilError
from council.flows.batch.jobs import Job, Line, line_for
from council.flows.batch.order import Order
from council.flows.bench import open_bench
from council.flows.convene import Wishes
from council.flows.supervise import Limits, conduct
from council.rules.events import Advanced, Event, Listener, Note, Spent
from council.rules.result import Result
from council.settings.config import Config
from council.settings.seating import form_council
from council.store.runs import RUN_FILE, Run, new_run, runs_folder
from council.system.tasks import gather

Holder = Callable[[Order, Run], Awaitable[Result]]
_INDEX = ".batch"


@dataclass(frozen=True)
class Pace:
    jobs: int = 4
    calls_at_once: int | None = None
    """For each agent. None leaves each agent's own limit."""
    scheduler: str | None = None


async def run_batch(
    jobs: Sequence[Job],
    wishes: Wishes,
    pace: Pace,
    emit: Callable[[Line], None],
    listener: Listener,
    root: Path | None = None,
) -> None:
    """`root` is what the seats may read and where the runs are kept, if not the repository."""
    settings = wishes.settings()
    if settings.panes:
        raise CouncilError("a batch runs headless. Leave out --panes")
    documents, home = wishes.context(settings), root or wishes.root
    waiting, done = iter(jobs), 0

    async def attempt(job: Job, hold: Holder) -> Line:
        artifact = job.read()
        order = Order(
            name=job.name,
            artifact=artifact,
            documents=documents,
            settings=wishes.settings(artifact),
            root=home,
        )
        run = _run_for(order.key, home)
        if (earlier := run.result) and not earlier.resumable:
            return line_for(job, earlier, skipped=True)
        try:
            return line_for(job, await hold(order, run), skipped=False)
        finally:
            if not (run.dir / RUN_FILE).exists():
                shutil.rmtree(run.dir)

    async def work(hold: Holder) -> None:
        nonlocal done
        for job in waiting:
            try:
                emit(await attempt(job, hold))
            except CouncilError as error:
                emit(Line(artifact=job.name, error=str(error)))
            listener(Advanced("Reviewing", done := done + 1, len(jobs)))

    async with _holder(settings, pace, listener) as hold:
        listener(Advanced("Reviewing", 0, len(jobs)))
        await gather(work, [hold] * pace.jobs)


def _run_for(key: str, root: Path) -> Run:
    """The run that an earlier batch began for this order, else a new one."""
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


def _holder(
    settings: Config, pace: Pace, listener: Listener
) -> AbstractAsyncContextManager[Holder]:
    if pace.scheduler is None:
        return _here(settings, pace, listener)
    from council.flows.batch.cluster import on_cluster

    return on_cluster(pace.scheduler, pace.jobs, pace.calls_at_once, settings.max_cost)


@asynccontextmanager
async def _here(settings: Config, pace: Pace, listener: Listener) -> AsyncIterator[Holder]:
    usual = form_council(settings).limited_to(pace.calls_at_once)
    if any(spec.kind == "self" for spec in usual.agents):
        raise CouncilError("`self` cannot sit in a batch. Leave it out of --seats")
    for warning in usual.warnings:
        listener(Note(warning, warning=True))

    def totals_only(event: Event) -> None:
        if isinstance(event, Spent):
            listener(event)

    async with open_bench(usual.agents, usual.max_cost, listener) as bench:

        async def hold(order: Order, run: Run) -> Result:
            order.file_in(run, order.council(pace.calls_at_once))
            return await conduct(run, totals_only, Limits(timeout=settings.timeout), bench)

        yield hold
