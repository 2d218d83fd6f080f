"""Everything that a loop needs, decided and written down before any call."""

import re
from dataclasses import dataclass
from pathlib import Path

from council.agents.spec import AgentSpec
from council.artifacts.prepare import masked
from council.artifacts.revisions import head
from council.artifacts.sources import from_text
from council.core.artifact import Document
from council.core.loop_result import LoopKind
from council.core.text import one_line
from council.errors import CouncilError
from council.loops.branch import uncommitted_paths
from council.reviews.start import Invocation, empty_run
from council.runs.folder import RUN_FILE, Header, Run
from council.settings.agents import resolve
from council.settings.config import Settings, StoredSettings
from council.settings.discovery import discover
from council.settings.seating import Council, seat_council
from council.system.git import top_level
from council.system.text import read_text
from council.trigger import trigger_for_task

PLAN_STATUS = "> Status: "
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


class LoopSpec(Header):
    """A loop's `run.json`."""

    kind: LoopKind
    run_id: str = ""
    root: Path
    task: str
    documents: list[Document]
    council: Council
    settings: StoredSettings
    planner: AgentSpec
    executor: AgentSpec | None = None
    deliberate: bool = False
    base: str = ""
    in_worktree: bool = False
    warnings: list[str]

    @property
    def agents(self) -> list[AgentSpec]:
        return [*self.council.agents, self.planner, *filter(None, [self.executor])]

    @property
    def branch(self) -> str:
        words = re.findall(r"[a-z0-9]+", self.title.lower())[:5]
        return f"ralph/{'-'.join([*words, self.run_id[-4:]])[-60:].lstrip('-')}"


def build_loop_spec(request: LoopRequest, invocation: Invocation) -> LoopSpec:
    settings = invocation.settings()
    task, plans, warnings = _task(request, invocation.folder)
    base = _base(request, invocation) if request.kind == "ralph" else ""
    convene = request.council
    if request.auto_council and not convene:
        fired = trigger_for_task(
            "\n".join([task, *(plan.text for plan in plans)]), settings.trigger
        )
        convene = fired.convene
        chosen = "convenes the council" if convene else "does not convene the council"
        warnings.append(f"--auto-council {chosen}: {fired.explanation}")
    elif "threshold" in invocation.flags and not convene:
        warnings.append("a threshold applies only with --council. Here every reviewer must approve")
    executor = _worker(settings.executor, settings, must_write=True) if base else None
    planner = executor if executor and not settings.planner else _worker(settings.planner, settings)
    panel = None if convene else _PANELS[request.kind]
    council = seat_council(settings, panel, last=(executor or planner).family)
    if council.advisory:
        raise CouncilError(
            "no loop accepts an advisory verdict, and no agent was found to review. Name some "
            "with --seats, or see `council doctor`"
        )
    if executor and {seat.agent.family for seat in council.seats} == {executor.family}:
        warnings.append(f"the executor and its reviewers are of one family ({executor.family})")
    if executor and not settings.check:
        warnings.append("no --check was given, so nothing but the review tests this work")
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
        base=base,
        in_worktree=request.worktree,
        warnings=[*warnings, *council.warnings, *maskings],
    )


def create_loop_run(spec: LoopSpec) -> Run:
    run = empty_run(spec.root, spec.agents)
    run.save(RUN_FILE, spec.copy_with(run_id=run.id))
    return run


def _task(request: LoopRequest, folder: Path) -> tuple[str, list[Document], list[str]]:
    """The task, the plan if there is one, and a warning if that was never approved."""
    if request.plan is None:
        if not request.task.strip():
            raise CouncilError(f'a task is needed: council {request.kind} "TASK"')
        return request.task.strip(), [], []
    text = from_text(read_text(folder / request.plan), str(request.plan)).text
    warnings = ["this plan was not approved"] * text.startswith(f"{PLAN_STATUS}not approved")
    plan = text.partition("\n")[2].strip() if text.startswith(PLAN_STATUS) else text.strip()
    title = one_line(plan.partition("\n")[0].lstrip("# "), 80)
    task = request.task.strip() or f"Carry out the plan: {title}"
    return task, [Document(name="the plan", text=plan)], warnings


def _base(request: LoopRequest, invocation: Invocation) -> str:
    root = top_level(invocation.folder)
    base = head(root) if root else None
    if root is None or base is None:
        raise CouncilError("ralph commits its work, so it needs a git repository with a commit")
    plan = request.plan and (invocation.folder / request.plan).resolve()
    dirty = [path for path in uncommitted_paths(root) if root / path != plan]
    if dirty and not request.worktree:
        names = one_line(", ".join(dirty), 120)
        raise CouncilError(
            f"the working tree is dirty: it has uncommitted changes ({names}). "
            "Commit or stash them, or use --worktree to work from HEAD in a separate folder"
        )
    return base


def _worker(name: str | None, settings: Settings, must_write: bool = False) -> AgentSpec:
    kinds = ("cli", "acp", "command", *([] if must_write else ["api", "local"]))
    names = [name] if name else [seat.rpartition("=")[2].strip() for seat in settings.seats or ()]
    candidates = [resolve(each, settings) for each in names] or discover(settings)[0]
    if able := [spec for spec in candidates if spec.kind in kinds]:
        return able[0]
    if must_write:
        raise CouncilError(
            "the executor must be an agent CLI or a command. Name one: --executor claude"
        )
    raise CouncilError(
        "no agent was found to plan. Name one with --planner, or see `council doctor`"
    )
