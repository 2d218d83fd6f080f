"""Writing to the memory: the person's judgements, and what the loops learn."""

from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from council.artifacts.snapshot import freeze_working_tree
from council.artifacts.tree import Tree
from council.core.findings import Finding
from council.core.loop_result import LoopResult
from council.core.result import Result
from council.core.secrets import mask
from council.core.text import one_line
from council.errors import CouncilError
from council.findings.quotes import QuoteFinder
from council.memory.hermes import teach, unteach
from council.memory.recall import dismissals_like
from council.memory.record import EVERY_SEAT, Memory, MemoryKind, is_repeat, topics_of
from council.memory.shared import update_shared
from council.memory.store import MemoryStore, open_memory
from council.runs.folder import Run, open_run
from council.runs.material import Material, read_material
from council.system.git import top_level

_TOPICS = 12
_STILL_ALIKE = 0.8


def judge(
    run: Run, name: str, root: Path, dismissed: bool, reason: str, share: bool = False
) -> Finding:
    """Dismiss the finding, or confirm it. The person's last word holds.

    To confirm a finding undoes every dismissal of it, the team's too.
    """
    if dismissed and not reason.strip():
        raise CouncilError(
            "a dismissal needs a reason, which later councils are told: --reason TEXT"
        )
    run, result = _last_council(run)
    finding = _named(name, run, result)
    text, code = _material(run, finding)
    kind: MemoryKind = "dismissed" if dismissed else "confirmed"
    memory = _about(finding, kind, run.id, text).copy_with(
        code=code, reason=mask(reason)[0].strip()
    )

    def is_of_it(dismissal: Memory) -> bool:
        is_same_code = dismissal.code.split() == code.split() or not (code and dismissal.code)
        return (is_same_code or finding.dismissal == dismissal.reason) and is_repeat(
            finding, dismissal
        )

    if share or not dismissed:
        update_shared(root, remove=is_of_it, add=memory if dismissed else None)
    scopes = [EVERY_SEAT] if dismissed else finding.raised_by
    with open_memory(root) as store:
        forget(store, store.about(run.id, finding.id))
        forget(store, list(filter(is_of_it, dismissals_like(finding, store))))
        learn(store, [memory.copy_with(perspective=scope) for scope in scopes])
    return finding


def remember_loop(root: Path, loop: LoopResult, fixed: Sequence[Finding], solution: str) -> None:
    """Of an approved loop. A memory that cannot be written must not cost the approval."""
    lessons = [
        _about(finding, "fixed", loop.run_id, loop.task).copy_with(
            perspective=scope, finding=f"fix {at}"
        )
        for at, finding in enumerate(fixed)
        if finding.severity != "minor"
        for scope in dict.fromkeys([*finding.raised_by, "contrarian"])
    ]
    enough = Memory(
        kind="solution",
        perspective="first-principles",
        text=f"for “{one_line(loop.task, 100)}”: {one_line(solution, 300)}",
        topics=topics_of(f"{loop.task} {solution}", _TOPICS),
        run_id=loop.run_id,
    )
    with suppress(CouncilError), open_memory(root) as store:
        learn(store, [*lessons, enough] if solution else lessons)


def learn(store: MemoryStore, memories: Sequence[Memory]) -> list[Memory]:
    added = store.add(memories)
    for memory in added:
        for perspective in _learners(memory):
            teach(perspective, memory.line)
    return added


def forget(store: MemoryStore, memories: Sequence[Memory]) -> None:
    store.forget(memories)
    for memory in memories:
        for perspective in _learners(memory):
            unteach(perspective, memory.line)


def _learners(memory: Memory) -> Sequence[str]:
    """A profile serves every repository, so it is not told what is fine in this one."""
    return [] if memory.perspective == EVERY_SEAT else [memory.perspective]


def _about(finding: Finding, kind: MemoryKind, run_id: str, subject: str) -> Memory:
    return Memory(
        kind=kind,
        text=finding.title,
        path=finding.path,
        claims=[claim.copy_with(repro=None, see=[]) for claim in finding.members],
        topics=topics_of(subject, _TOPICS),
        run_id=run_id,
        finding=finding.id,
    )


def _last_council(run: Run) -> tuple[Run, Result]:
    if isinstance(loop := run.outcome, LoopResult) and loop.last_council:
        run = open_run(run.dir / loop.last_council)
    if run.is_loop or (result := run.result) is None:
        raise CouncilError(f"{run.id} has no findings yet. Finish it first")
    return run, result


def _named(name: str, run: Run, result: Result) -> Finding:
    wanted = f"F{name}" if name.isdigit() else name.upper()
    findings = [*result.findings, *result.unanswered]
    finding = next((finding for finding in findings if wanted in finding.ids), None)
    if finding is None:
        known = one_line(", ".join(finding.id for finding in findings), 200) or "none"
        raise CouncilError(f"{run.id} has no finding {name}. It has: {known}")
    return finding


def _material(run: Run, finding: Finding) -> tuple[str, str]:
    """The artifact's text, and the whole lines that the finding quotes."""
    if run.header is None:
        return "", finding.quote or "" if finding.evidence == "quoted" else ""
    stored = read_material(run, Material)
    quotes = QuoteFinder(stored.artifact, stored.documents, stored.root)
    found = quotes.locate(finding.quote, finding.path, finding.line) if finding.quote else None
    code = found.code if found and found.current else ""
    is_local_work = stored.artifact.head is None
    if code and finding.path and is_local_work and top_level(stored.root):
        code = _as_it_is_now(code, finding.path, stored.root)
    return stored.artifact.text, code


def _as_it_is_now(code: str, path: str, root: Path) -> str:
    """People fix one finding and then dismiss its neighbour, whose line the fix may have edited."""
    text = Tree(root, freeze_working_tree(root).tree).read(path) or ""
    lines, length = text.split("\n"), code.count("\n") + 1
    passages = ["\n".join(lines[at : at + length]) for at in range(len(lines))]
    if code in passages:
        return code
    return next(iter(get_close_matches(code, passages, n=1, cutoff=_STILL_ALIKE)), code)
