"""Running a loop, or what is left of one."""

from dataclasses import replace
from functools import partial

from council.artifacts.sources import from_text
from council.calls.journal import Journal, calls_in
from council.calls.pool import open_pool
from council.core.events import Listener, Note
from council.core.loop_result import LoopResult
from council.core.preview import PlannedSeat, Preview
from council.core.usage import total
from council.errors import CancelledError, CouncilError
from council.loops.loop import Loop, LoopEnded
from council.loops.ralph import ralph
from council.loops.ralplan import plan_limit, planning_task, ralplan
from council.loops.spec import LoopSpec, read_loop_spec
from council.prompts.render import render
from council.reviews.preview import preview
from council.reviews.prompts import build_prompts
from council.reviews.result_builder import save_outcome
from council.reviews.start import build_spec
from council.runs.control import Limits, until_cancelled
from council.runs.folder import RESULT_FILE, RUN_FILE, SYNTHESIS_FILE, Run


async def run_loop(run: Run, listener: Listener, limits: Limits) -> LoopResult:
    with run.locked():
        if isinstance(earlier := run.outcome, LoopResult):
            if not earlier.resumable:
                return earlier
            Journal(run).begin_attempt()
            run.remove(RESULT_FILE, SYNTHESIS_FILE)
        spec = read_loop_spec(run)
        spec = spec.copy_with(settings=limits.applied_to(spec.settings))
        listener(Note(f"{spec.kind} {run.id}: {spec.title}"))
        for warning in spec.warnings:
            listener(Note(warning, warning=True))
        async with open_pool(spec.agents, spec.settings.max_cost, listener, calls_in(run)) as pool:
            loop = Loop(run, spec, pool)
            try:
                await until_cancelled(run, partial(ralph if spec.executor else ralplan, loop))
            except LoopEnded as ended:
                loop.update(status=ended.status, reason=str(ended))
            except CancelledError:
                loop.update(status="cancelled", reason="stopped by `council cancel`")
            except CouncilError as error:
                loop.update(status="blocked", reason=str(error))
        loop.update(usage=total(call.usage for call in calls_in(run)))
        save_outcome(run, loop.record)
        return loop.record


def extend(run: Run, max_iterations: int) -> None:
    """Give a loop a new limit, which holds whenever it is resumed."""
    run.refuse_if_tracked()
    if not run.is_loop:
        raise CouncilError(f"{run.id} is a review, and only a loop has --max-iterations")
    with run.locked():
        spec, outcome = read_loop_spec(run), run.outcome
        status = outcome.status if isinstance(outcome, LoopResult) else None
        if status == "approved":
            return
        if status == "stalled":
            raise CouncilError(
                f"{run.id} stalled, so more iterations would not help. Start a new run"
            )
        least = spec.settings.max_iterations + (status == "exhausted")
        if max_iterations < least:
            raise CouncilError(
                f"--max-iterations counts from the start, and the limit of {run.id} is already "
                f"{spec.settings.max_iterations}. Give {least} or more"
            )
        settings = replace(spec.settings, max_iterations=max_iterations)
        run.save(RUN_FILE, spec.copy_with(settings=settings))
        if status == "exhausted":
            run.remove(RESULT_FILE, SYNTHESIS_FILE)


def preview_loop(spec: LoopSpec) -> Preview:
    """The work does not exist yet, so the task stands in for it."""
    artifact = from_text(spec.task, "the task")
    review_spec = build_spec(artifact, spec.documents, spec.council, spec.settings, spec.root)
    planned = preview(build_prompts(review_spec))
    worker = spec.executor or spec.planner
    name = "(executor)" if spec.executor else "(planner)"
    seat = PlannedSeat(
        name=name,
        agent=worker.name,
        family=worker.family,
        model=worker.model,
        task=_first_task(spec),
    )
    scope = (
        f"this estimates one review of the task alone; there can be {spec.settings.max_iterations}"
    )
    return planned.copy_with(seats=[seat, *planned.seats], warnings=[*spec.warnings, scope])


def _first_task(spec: LoopSpec) -> str:
    if spec.fix:
        return render("loop/findings", findings=spec.fix.findings)
    if spec.executor:
        return render("loop/stories", checks=spec.settings.check)
    return planning_task(spec, plan_limit(spec))
