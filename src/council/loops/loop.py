"""What the loops share: asking the planner or executor, getting a review, and recording both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from council.agents.spec import AgentSpec
from council.calls.caller import Caller
from council.calls.pool import AgentPool
from council.calls.question import NoAnswer, Question
from council.core.artifact import Artifact, Document
from council.core.events import Note, StageBegan
from council.core.findings import Finding, Measurement
from council.core.loop_result import Iteration, LoopResult, LoopStatus
from council.core.record import Record
from council.core.replies import Stage
from council.core.result import Result
from council.core.rounds import Said, Statement
from council.core.text import size
from council.errors import CouncilError
from council.loops.spec import LoopSpec
from council.memory.lessons import remember_loop
from council.prompts.render import render
from council.reviews.continuation import Previous
from council.reviews.engine import reopen, run_stages
from council.reviews.prompts import build_prompts
from council.reviews.spec import ReviewSpec, save_spec
from council.reviews.start import build_spec
from council.runs.folder import RUN_FILE, Run
from council.runs.material import read_material


class LoopEnded(Exception):
    """How a loop ends, from whichever step finds that it must."""

    def __init__(self, status: LoopStatus, reason: str) -> None:
        super().__init__(reason)
        self.status: LoopStatus = status


@dataclass(frozen=True)
class Submission:
    artifact: Artifact
    documents: Sequence[Document] = ()


class _Accepted(Record):
    verdict: str


class Loop:
    def __init__(self, run: Run, spec: LoopSpec, pool: AgentPool) -> None:
        self.run, self.spec, self.pool = run, spec, pool
        self.fixed: list[Finding] = []
        self._last_review = Run(spec.fix.review, spec.fix.review_dir) if spec.fix else None
        self.record = LoopResult(
            kind=spec.kind,
            run_id=run.id,
            dir=str(run.dir),
            task=spec.task,
            status="blocked",
            reason="",
            iterations=0,
            warnings=spec.warnings,
        )

    def update(self, **changes: object) -> None:
        self.record = self.record.copy_with(**changes)

    def warn(self, warning: str) -> None:
        if warning not in self.record.warnings:
            self.update(warnings=[*self.record.warnings, warning])
            self.pool.listener(Note(warning, warning=True))

    def begin(self, number: int, last: int) -> None:
        self.update(iterations=number)
        self.pool.listener(Note(f"Iteration {number} of at most {last}"))

    def log(self, iteration: Iteration) -> None:
        self.update(history=[*self.record.history, iteration])

    def remember(self, solution: str) -> None:
        if self.spec.settings.memory:
            remember_loop(self.spec.root, self.record, self.fixed, solution)

    async def ask(
        self,
        worker: AgentSpec,
        stage: Stage,
        key: str,
        task: str,
        parse: Callable[[str], Said],
        root: Path,
    ) -> Statement[Said] | NoAnswer:
        """Halts for what the person can mend. Any other failure is the loop's to judge."""
        prefix = render("loop/prefix", spec=self.spec)
        if size(prefix + task) > worker.max_prompt_bytes:
            raise LoopEnded(
                "blocked", f"the prompt is over the `max_prompt_bytes` of {worker.name}"
            )
        self.pool.listener(StageBegan(stage))
        caller = Caller(self.run, root, self.spec.settings.work_seconds, self.pool)
        seat = "executor" if stage == "implement" else "planner"
        said = await caller.ask(Question(key, stage, seat, prefix, task, parse), [worker])
        caller.journal.unseal()
        if isinstance(said, NoAnswer) and said.person_can_fix:
            raise LoopEnded("blocked", f"the {seat} could not be asked: {said.reason}")
        return said

    async def review(
        self, number: int, submit: Callable[[], Submission], checks: Sequence[Measurement] = ()
    ) -> tuple[Result, Iteration]:
        """`submit` is not called when a resumed run finds that this review has begun."""
        council = self._council(number)

        async def run_it() -> _Accepted:
            if not self.has_reviewed(number):
                save_spec(self._review_spec(submit, checks), council)
            return _Accepted(verdict=(await self._run_review(council, checks)).verdict)

        await self.run.once(f"review-{number}", _Accepted, run_it)
        result = council.result
        if result is None:
            raise CouncilError(f"the review in {council.dir} has gone. Start a new run")
        self._last_review = council
        for problem in result.problems:
            self.warn(problem)
        opened, closed = self._take_findings(result)
        return result, Iteration(
            number=number,
            outcome=f"{result.verdict}: {result.reason}",
            verdict=result.verdict,
            council=str(council.dir.relative_to(self.run.dir)),
            opened=[finding.title for finding in opened],
            closed=[finding.title for finding in closed],
        )

    def has_reviewed(self, number: int) -> bool:
        """Whether that iteration's review has at least begun."""
        return (self._council(number).dir / RUN_FILE).exists()

    def _council(self, number: int) -> Run:
        return Run(f"{self.run.id}-{number:02}", self.run.dir / "councils" / f"{number:02}")

    def _take_findings(self, result: Result) -> tuple[list[Finding], list[Finding]]:
        """Gives the findings that this review opened, and those that it closed."""
        before, now = self.record.open_findings, result.open_findings
        if result.verdict == "APPROVE" and result.unanswered:
            ids = ", ".join(finding.id for finding in result.unanswered)
            self.warn(f"the reviewers approved without saying what became of {ids}")
            now = [finding for finding in now if finding not in result.unanswered]
        # An id names the same finding only where one review continues another.
        earlier = {finding.id for finding in result.earlier}
        standing = earlier & {name for finding in now for name in finding.ids}
        closed = [finding for finding in before if finding.id not in standing]
        dismissed = {finding.id for finding in result.findings if finding.dismissed}
        self.fixed += [finding for finding in closed if finding.id not in dismissed]
        self.update(open_findings=now)
        return [finding for finding in now if not earlier & set(finding.ids)], closed

    async def _run_review(self, council: Run, checks: Sequence[Measurement]) -> Result:
        review_spec = read_material(council, ReviewSpec).copy_with(settings=self.spec.settings)
        for _ in range(2):  # If only missing seats stand in the way, they are asked once more.
            if (earlier := council.result) and earlier.resumable:
                reopen(council, earlier)
            result = council.result or await run_stages(council, review_spec, self.pool, checks)
            if result.verdict == "BLOCKED" or not result.awaits_seats:
                break
        if result.verdict == "BLOCKED" or result.awaits_seats:
            absent = "".join(f"; {s.name}: {s.missing}" for s in result.seats if s.missing)
            raise LoopEnded("blocked", f"the review could not finish: {result.reason}{absent}")
        return result

    def _review_spec(
        self, submit: Callable[[], Submission], checks: Sequence[Measurement]
    ) -> ReviewSpec:
        spec = self.spec
        task = [] if spec.fix else [Document(name="the task", text=spec.task)]
        try:
            submission = submit()
            review_spec = build_spec(
                submission.artifact,
                spec.documents,
                spec.council,
                replace(spec.settings, if_changed=False),
                spec.root,
                render("loop/gate", spec=spec),
                notes=[*task, *submission.documents],
                previous=Previous.of(self._last_review) if self._last_review else None,
            )
            build_prompts(review_spec, checks)
        except CouncilError as error:
            raise LoopEnded("stalled", f"the work cannot be reviewed: {error}") from error
        return review_spec
