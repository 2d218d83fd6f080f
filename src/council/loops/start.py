"""From what the person asked of `ralplan` or `ralph` to a run that is ready to begin."""

from dataclasses import dataclass
from pathlib import Path

from council.agents.spec import AgentSpec
from council.artifacts.prepare import masked
from council.artifacts.sources import from_text
from council.core.artifact import Document
from council.core.loop_result import LoopKind
from council.core.text import one_line
from council.errors import CouncilError
from council.loops.base import StartingPoint, starting_point
from council.loops.branch import uncommitted_paths
from council.loops.spec import PLAN_STATUS, LoopSpec
from council.reviews.start import Invocation, empty_run
from council.runs.folder import RUN_FILE, Run
from council.settings.agents import resolve
from council.settings.config import Settings
from council.settings.discovery import discover
from council.settings.seating import Council, seat_council
from council.system.text import read_text
from council.trigger import trigger_for_task

_PANELS = {"ralplan": ("architect", "critic"), "ralph": ("architect",)}


@dataclass(frozen=True)
class LoopRequest:
    """What the person asked of a loop, beyond the council's options."""

    kind: LoopKind
    task: str
    council: bool = False
    auto_council: bool = False
    deliberate: bool = False
    plan: Path | None = None
    worktree: bool = False
    base: str | None = None


def build_loop_spec(request: LoopRequest, invocation: Invocation) -> LoopSpec:
    task, plans, warnings = _task(request, invocation.folder)
    point = _starting_point(request, invocation) if request.kind == "ralph" else StartingPoint()
    settings = invocation.settings(point.change)
    is_full_council = request.council
    if request.auto_council and not is_full_council:
        fired = trigger_for_task(
            "\n".join([task, *(plan.text for plan in plans)]), settings.trigger
        )
        is_full_council = fired.convene
        chosen = "convenes the council" if fired.convene else "does not convene the council"
        warnings.append(f"--auto-council {chosen}: {fired.explanation}")
    elif "threshold" in invocation.flags and not is_full_council:
        warnings.append("a threshold applies only with --council. Here every reviewer must approve")
    executor = choose_executor(settings) if request.kind == "ralph" else None
    planner = executor if executor and not settings.planner else _choose_planner(settings)
    panel = None if is_full_council else _PANELS[request.kind]
    council = seat_council(settings, panel, last=(executor or planner).family)
    given = [Document(name="the task", text=task), *plans, *invocation.context(settings)]
    (safe_task, *documents), maskings = masked(given)
    return LoopSpec(
        kind=request.kind,
        title=one_line(safe_task.text, 100),
        root=invocation.root,
        task=safe_task.text,
        documents=documents,
        council=council.copy_with(warnings=[]),
        settings=settings,
        planner=planner,
        executor=executor,
        deliberate=request.deliberate,
        base=point.base,
        start=point.start,
        merge_into=point.merge_into,
        in_worktree=request.worktree,
        warnings=[
            *warnings,
            *point.warnings,
            *vet_reviewers(council, executor, settings),
            *maskings,
        ],
    )


def create_loop_run(spec: LoopSpec) -> Run:
    run = empty_run(spec.root, spec.agents)
    run.save(RUN_FILE, spec.copy_with(run_id=run.id))
    return run


def vet_reviewers(council: Council, executor: AgentSpec | None, settings: Settings) -> list[str]:
    """Refuses a council that cannot gate a loop. Gives the warnings about one that can."""
    if council.advisory:
        raise CouncilError(
            "no loop accepts an advisory verdict, and no agent was found to review. Name some "
            "with --seats, or see `council doctor`"
        )
    warnings = []
    if executor and {seat.agent.family for seat in council.seats} == {executor.family}:
        warnings.append(f"the executor and its reviewers are of one family ({executor.family})")
    if executor and not settings.check:
        warnings.append("no --check was given, so nothing but the review tests this work")
    return [*warnings, *council.warnings]


def choose_executor(settings: Settings) -> AgentSpec:
    for agent in _candidates(settings.executor, settings):
        if agent.kind in ("cli", "command", "acp"):
            return agent
    raise CouncilError(
        "the executor must be an agent CLI or a command. Name one: --executor claude"
    )


def _choose_planner(settings: Settings) -> AgentSpec:
    for agent in _candidates(settings.planner, settings):
        if agent.kind in ("cli", "command", "acp", "api", "local"):
            return agent
    raise CouncilError(
        "no agent was found to plan. Name one with --planner, or see `council doctor`"
    )


def _candidates(name: str | None, settings: Settings) -> list[AgentSpec]:
    names = [name] if name else [seat.rpartition("=")[2].strip() for seat in settings.seats or ()]
    return [resolve(each, settings) for each in names] or discover(settings)[0]


def _task(request: LoopRequest, folder: Path) -> tuple[str, list[Document], list[str]]:
    """The task, the plan if there is one, and a warning if that was never approved."""
    if request.plan is None:
        if not request.task.strip():
            raise CouncilError(f'a task is needed: council {request.kind} "TASK"')
        return request.task.strip(), [], []
    text = from_text(read_text(folder / request.plan), str(request.plan)).text
    is_unapproved = text.startswith(f"{PLAN_STATUS}not approved")
    plan = text.partition("\n")[2].strip() if text.startswith(PLAN_STATUS) else text.strip()
    title = one_line(plan.partition("\n")[0].lstrip("# "), 80)
    task = request.task.strip() or f"Carry out the plan: {title}"
    warnings = ["this plan was not approved"] if is_unapproved else []
    return task, [Document(name="the plan", text=plan)], warnings


def _starting_point(request: LoopRequest, invocation: Invocation) -> StartingPoint:
    root = invocation.root
    point = starting_point(root, request.base)
    plan = request.plan and (invocation.folder / request.plan).resolve()
    dirty = [path for path in uncommitted_paths(root) if root / path != plan]
    if dirty and not request.worktree:
        names = one_line(", ".join(dirty), 120)
        raise CouncilError(
            f"the working tree is dirty: it has uncommitted changes ({names}). "
            "Commit or stash them, or use --worktree to work from HEAD in a separate folder"
        )
    return point
