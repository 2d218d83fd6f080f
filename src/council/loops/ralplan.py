"""Plan until approved."""

import difflib
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from council.agents.failures import classify
from council.calls.caller import NoAnswer
from council.calls.parsing import UnfitReplyError
from council.core.artifact import Artifact
from council.core.findings import Finding
from council.core.loop_result import Iteration, LoopResult, LoopStatus
from council.core.record import Record
from council.core.result import Result
from council.core.text import count, printable, size
from council.loops.convergence import merit, plan_limit
from council.loops.loop import Loop, LoopEnded, Submission
from council.loops.spec import PLAN_STATUS, LoopSpec
from council.prompts.render import render
from council.reviews.result_builder import save_outcome
from council.runs.folder import RESULT_FILE, Run
from council.system.git import GitError, git_text
from council.system.tree_watch import TreeWatch

PLAN_FILE = "plan.md"
_PENDING = "pending approval. The reviewers approved this plan, and you have not yet."
_LISTING_BYTES = 6000


@dataclass(frozen=True)
class _Version:
    number: int
    text: str
    review: Result
    open_findings: list[Finding]


class _ChangeRequest(Record):
    """What the person asked to have changed in an approved plan."""

    text: str


async def ralplan(loop: Loop) -> None:
    versions: list[_Version] = []
    try:
        await _revise_until_approved(loop, versions)
    except LoopEnded as ended:
        if ended.status == "approved":
            _publish(loop, versions[-1], _PENDING)
            loop.update(approval="pending")
            loop.remember(_decision(versions[-1].text))
        elif versions:
            best = max(reversed(versions), key=lambda version: merit(version.review))
            _publish(loop, best, f"not approved. This is the best version, number {best.number}.")
        raise


async def _revise_until_approved(loop: Loop, versions: list[_Version]) -> None:
    number, last, repeats, change_request = 0, loop.spec.settings.max_iterations, 0, ""
    limit: int | None = None
    while number < last:
        loop.begin(number := number + 1, last)
        previous = versions[-1] if versions else None
        text = await _write(loop, number, previous, change_request, limit)
        limit = limit or plan_limit(size(text))
        if previous and text.split() == previous.text.split():
            loop.log(
                Iteration(number=number, outcome="the plan did not change", plan_bytes=size(text))
            )
            if (repeats := repeats + 1) == 2:
                raise LoopEnded("stalled", "the planner gave the same plan back twice running")
            continue
        repeats, change_request = 0, ""
        result, iteration = await loop.review(number, _submission(loop, text, previous))
        loop.log(iteration.copy_with(plan_bytes=size(text)))
        versions.append(_Version(number, text, result, loop.record.open_findings))
        if result.verdict == "APPROVE":
            requested = loop.run.load(_change_request_file(number), _ChangeRequest)
            if requested is None:
                raise LoopEnded("approved", f"{result.reason}. The plan is pending your approval")
            # The limit is on the models' going round in circles, not on the person's requests.
            change_request, last, limit = (
                requested.text,
                number + loop.spec.settings.max_iterations,
                plan_limit(size(text)),
            )
            del versions[:-1]
    raise LoopEnded("exhausted", f"no plan was approved in {count(last, 'iteration')}")


def planning_task(spec: LoopSpec, **revision: object) -> str:
    fresh = {"previous": None, "change_request": "", "limit": None, "number": 1}
    return render("loop/plan", spec=spec, files=_listing(spec.root), **fresh | revision)


async def _write(
    loop: Loop, number: int, previous: _Version | None, change_request: str, limit: int | None
) -> str:
    spec = loop.spec
    task = planning_task(
        spec, previous=previous, change_request=change_request, limit=limit, number=number
    )
    tree = TreeWatch(spec.root)
    parse = partial(_parse_plan, limit=limit)
    said = await loop.ask(spec.planner, "plan", f"plan.{number}", task, parse, spec.root)
    if changed := tree.changes():
        loop.warn(f"the working tree changed while the planner wrote: {', '.join(changed[:10])}")
    if isinstance(said, NoAnswer):
        status: LoopStatus = "stalled" if said.kind == "invalid" and previous else "blocked"
        raise LoopEnded(status, f"the planner gave no usable plan: {said.reason}")
    loop.run.write(f"plans/{number:02}.md", said.reply + "\n")
    return said.reply


def _parse_plan(reply: str, limit: int | None) -> str:
    text = printable(reply).strip()
    if fenced := re.fullmatch(r"```(?:markdown|md)\n(.*)\n```", text, re.DOTALL):
        text = fenced[1].strip()
    is_notice = "\n" not in text and not text.startswith("#") and classify(text) == "quota"
    if not text or is_notice or text.lower().startswith(("<!doctype", "<html")):
        raise UnfitReplyError("the reply was not a plan")
    if "# Your task: plan\n" in text:
        raise UnfitReplyError("it only repeated the prompt")
    if limit and size(text) > limit:
        raise UnfitReplyError(
            f"the plan has grown to {size(text):,} bytes, and its limit is {limit:,}"
        )
    return text


def _submission(loop: Loop, text: str, previous: _Version | None) -> Submission:
    artifact = Artifact(kind="file", name="the plan", text=text + "\n", path=PLAN_FILE)
    changes = ""
    if previous:
        lines = difflib.unified_diff(
            previous.text.splitlines(), text.splitlines(), "before", "now", lineterm=""
        )
        changes = "\n".join([f"From {size(previous.text):,} to {size(text):,} bytes.", *lines])
    return Submission(artifact, [], loop.spec.root, changes)


def _listing(root: Path) -> list[str]:
    """For a planner that has no tools."""
    try:
        return (
            git_text("ls-files", cwd=root)
            .encode(errors="replace")[:_LISTING_BYTES]
            .decode(errors="replace")
            .splitlines()
        )
    except GitError:
        return []


def _decision(plan: str) -> str:
    section = re.search(r"(?ims)^#+ *decision record\b.*?$(.*?)(?=^#|\Z)", plan)
    return section[1] if section else plan


def _publish(loop: Loop, version: _Version, status: str) -> None:
    remaining = [] if status == _PENDING else version.open_findings
    appendix = (
        f"\n\n## Still open\n\n{render('loop/earlier', findings=remaining)}" if remaining else "\n"
    )
    loop.run.write(PLAN_FILE, printable(f"{PLAN_STATUS}{status}\n\n{version.text}{appendix}"))
    loop.update(plan=str(loop.run.dir / PLAN_FILE), open_findings=version.open_findings)


def _change_request_file(number: int) -> str:
    return f"steps/wish-{number}.json"


def ask_for_changes(run: Run, outcome: LoopResult, change_request: str) -> None:
    """Resuming the run then revises the plan, and has it reviewed again."""
    run.save(_change_request_file(outcome.iterations), _ChangeRequest(text=change_request))
    run.remove(RESULT_FILE)


def give_approval(run: Run, outcome: LoopResult) -> LoopResult:
    plan = (run.dir / PLAN_FILE).read_text(encoding="utf-8")
    run.write(PLAN_FILE, plan.replace(_PENDING, "approved by the reviewers, and by you.", 1))
    given = outcome.copy_with(approval="given", reason="you and the reviewers approve")
    save_outcome(run, given)
    return given
