"""Running a loop, or what is left of one."""

from functools import partial

from council.artifacts.sources import from_text
from council.errors import CancelledError, CouncilError
from council.flows.agenda import set_agenda
from council.flows.bench import open_bench
from council.flows.counting import record
from council.flows.docket import draw_up
from council.flows.loops.charter import Charter
from council.flows.loops.loop import Halt, Loop
from council.flows.loops.ralph import ralph
from council.flows.loops.ralplan import planning_task, ralplan
from council.flows.preview import preview
from council.flows.supervise import Limits, until_cancelled
from council.prompts.render import render
from council.rules.events import Listener, Note
from council.rules.loop import LoopResult
from council.rules.preview import PlannedSeat, Preview
from council.rules.usage import total
from council.store.journal import Journal, calls_in
from council.store.runs import RESULT_FILE, RUN_FILE, SYNTHESIS_FILE, Run


async def conduct_loop(run: Run, listener: Listener, limits: Limits) -> LoopResult:
    with run.held():
        if isinstance(earlier := run.outcome, LoopResult):
            if not earlier.resumable:
                return earlier
            Journal(run).begin_sitting()
            run.remove(RESULT_FILE, SYNTHESIS_FILE)
        charter = _read_charter(run, limits)
        listener(Note(f"{charter.kind} {run.id}: {charter.title}"))
        for warning in charter.warnings:
            listener(Note(warning, warning=True))
        async with open_bench(
            charter.agents, charter.council.max_cost, listener, calls_in(run)
        ) as bench:
            loop = Loop(run, charter, bench)
            try:
                await until_cancelled(run, partial(ralph if charter.executor else ralplan, loop))
            except Halt as halt:
                loop.update(status=halt.status, reason=str(halt))
            except CancelledError:
                loop.update(status="cancelled", reason="stopped by `council cancel`")
            except CouncilError as error:
                loop.update(status="blocked", reason=str(error))
        loop.update(usage=total(call.usage for call in calls_in(run)))
        record(run, loop.record)
        return loop.record


def _read_charter(run: Run, limits: Limits) -> Charter:
    charter = run.load(RUN_FILE, Charter)
    if charter is None or not charter.root.is_dir():
        raise CouncilError(f"the repository that {run.id} worked in has moved. Start a new run")
    council = charter.council.model_copy(update=limits.changes)
    return charter.model_copy(
        update={"council": council, "work_timeout": limits.timeout or charter.work_timeout}
    )


def preview_loop(charter: Charter) -> Preview:
    """The work does not exist yet, so the task stands in for it."""
    artifact = from_text(charter.task, "the task")
    docket = draw_up(artifact, charter.documents, charter.council, charter.settings, charter.root)
    planned = preview(set_agenda(docket))
    worker = charter.executor or charter.planner
    first = (
        render("loop/stories", checks=charter.council.checks)
        if charter.executor
        else planning_task(charter)
    )
    name = "(executor)" if charter.executor else "(planner)"
    seat = PlannedSeat(
        name=name, agent=worker.name, family=worker.family, model=worker.model, task=first
    )
    scope = f"this estimates one review of the task alone; there can be {charter.max_iterations}"
    return planned.model_copy(
        update={"seats": [seat, *planned.seats], "warnings": [*charter.warnings, scope]}
    )
