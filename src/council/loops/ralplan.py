"""Plan until approved."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

from council.agents.failures import classify
from council.artifacts.files import with_working_tree
from council.calls.parsing import UnfitReplyError
from council.calls.question import NoAnswer
from council.core.artifact import Artifact
from council.core.findings import Finding
from council.core.loop_result import Iteration, LoopResult, LoopStatus
from council.core.record import Record
from council.core.result import Result
from council.core.text import count, one_line, printable, size
from council.loops.convergence import merit
from council.loops.loop import Loop, LoopEnded, Submission
from council.loops.spec import PLAN_STATUS, LoopSpec
from council.prompts.render import render
from council.reviews.result_builder import save_outcome
from council.runs.folder import RESULT_FILE, Run
from council.system.git import GitError, git, top_level
from council.system.tree_watch import TreeWatch

PLAN_FILE = "plan.md"
_PENDING = "pending approval. The reviewers approved this plan, and you have not yet."
_LISTING_BYTES = 6000
_PLAN_BYTES = 16_000
_DELIBERATE_PLAN_BYTES = 24_000
_ROOM_TO_MEND = 4000


@dataclass(frozen=True)
class _Version:
    number: int
    text: str
    review: Result
    open_findings: list[Finding]

    @property
    def needs_rethinking(self) -> bool:
        """Only when most seats say so. Any other plan is mended, whatever its verdict."""
        return 2 * sum(seat.rethink for seat in self.review.seats) > len(self.review.seats)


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
    limit = plan_limit(loop.spec)
    while number < last:
        loop.begin(number := number + 1, last)
        previous = versions[-1] if versions else None
        text = await _write(loop, number, previous, change_request, limit)
        if size(text) > limit:
            limit = size(text) + _ROOM_TO_MEND
        if previous and text.split() == previous.text.split():
            loop.log(
                Iteration(number=number, outcome="the plan did not change", plan_bytes=size(text))
            )
            if (repeats := repeats + 1) == 2:
                raise LoopEnded("stalled", "the planner gave the same plan back twice running")
            continue
        repeats, change_request = 0, ""
        result, iteration = await loop.review(number, partial(_submission, text, loop.spec.root))
        loop.log(iteration.copy_with(plan_bytes=size(text)))
        versions.append(_Version(number, text, result, loop.record.open_findings))
        if result.verdict == "APPROVE":
            requested = loop.run.load(_change_request_file(number), _ChangeRequest)
            if requested is None:
                raise LoopEnded("approved", f"{result.reason}. The plan is pending your approval")
            # The limit is on the models' going round in circles, not on the person's requests.
            change_request, last = requested.text, number + loop.spec.settings.max_iterations
            limit = max(limit, size(text) + _ROOM_TO_MEND)
            del versions[:-1]
    raise LoopEnded("exhausted", f"no plan was approved in {count(last, 'iteration')}")


def plan_limit(spec: LoopSpec) -> int:
    """In bytes. Without a limit, a plan grows with every objection until nobody can review it."""
    return _DELIBERATE_PLAN_BYTES if spec.deliberate else _PLAN_BYTES


def planning_task(
    spec: LoopSpec,
    limit: int,
    number: int = 1,
    previous: _Version | None = None,
    change_request: str = "",
) -> str:
    return render(
        "loop/plan",
        spec=spec,
        files=_listing(spec.root),
        limit=limit,
        number=number,
        previous=previous,
        change_request=change_request,
    )


async def _write(
    loop: Loop, number: int, previous: _Version | None, change_request: str, limit: int
) -> str:
    spec, file = loop.spec, f"plans/{number:02}.md"
    task = planning_task(spec, limit, number, previous, change_request)
    tree = TreeWatch(spec.root)
    # A first version that runs over is kept, and so is any that a resumed run once accepted.
    is_limited = previous is not None and not (loop.run.dir / file).exists()
    parse = partial(_parse_plan, limit=limit if is_limited else None)
    said = await loop.ask(spec.planner, "plan", f"plan.{number}", task, parse, spec.root)
    if changed := tree.changes():
        loop.warn(f"the working tree changed while the planner wrote: {', '.join(changed[:10])}")
    if isinstance(said, NoAnswer):
        status: LoopStatus = "stalled" if said.kind == "invalid" and previous else "blocked"
        raise LoopEnded(status, f"the planner gave no usable plan: {said.reason}")
    loop.run.write(file, said.reply + "\n")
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


def _submission(text: str, root: Path) -> Submission:
    plan = Artifact(kind="file", name="the plan", text=text + "\n")
    return Submission(with_working_tree(plan, top_level(root)).copy_with(path=PLAN_FILE))


def _listing(root: Path) -> list[str]:
    """For a planner that has no tools. If not all files fit, those nearest the top are listed."""
    try:
        listed = git("ls-files", "-z", cwd=root).decode(errors="replace").split("\0")[:-1]
    except GitError:
        return []
    names = sorted(map(one_line, listed), key=lambda name: (name.startswith("."), name.count("/")))
    totals = accumulate(size(name) + 1 for name in names)
    shown = sorted(names[: sum(total <= _LISTING_BYTES for total in totals)])
    rest = len(names) - len(shown)
    return [*shown, f"(and {count(rest, 'other file')})"] if rest else shown


def _decision(plan: str) -> str:
    section = re.search(r"(?ims)^#+ *decision record\b.*?$(.*?)(?=^#|\Z)", plan)
    return section[1] if section else plan


def _publish(loop: Loop, version: _Version, status: str) -> None:
    """The open findings are part of the file, so that whoever carries the plan out has them."""
    text = render("loop/plan_file", status=PLAN_STATUS + status, version=version)
    loop.run.write(PLAN_FILE, printable(text))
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
