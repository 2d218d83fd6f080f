"""What both loops share: asking their worker, passing their gate, and keeping the account."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from council.agents.spec import AgentSpec
from council.errors import CouncilError
from council.flows.agenda import set_agenda
from council.flows.bench import Bench
from council.flows.caller import Absence, Caller, Question
from council.flows.docket import Docket, draw_up, file_docket, read_docket
from council.flows.loops.charter import Charter
from council.flows.review import hold, reopen
from council.prompts.render import render
from council.rules.artifact import Artifact, Document
from council.rules.events import Note, StageBegan
from council.rules.findings import Finding, Measurement
from council.rules.loop import Iteration, LoopResult, LoopStatus
from council.rules.record import Record
from council.rules.replies import Stage
from council.rules.result import Result
from council.rules.rounds import Said, Statement
from council.rules.settling import movement
from council.rules.text import size
from council.store.runs import RUN_FILE, Run


class Halt(Exception):
    """How a loop ends, from whichever step finds that it must."""

    def __init__(self, status: LoopStatus, reason: str) -> None:
        super().__init__(reason)
        self.status: LoopStatus = status


@dataclass(frozen=True)
class Submission:
    artifact: Artifact
    documents: Sequence[Document]
    root: Path
    changes: str = ""
    """What is different since the last review."""
    checks: Sequence[Measurement] = ()


class _Accepted(Record):
    verdict: str


class Loop:
    def __init__(self, run: Run, charter: Charter, bench: Bench) -> None:
        self.run, self.charter, self.bench = run, charter, bench
        self.fixed: list[Finding] = []
        self.record = LoopResult(
            kind=charter.kind,
            run_id=run.id,
            dir=str(run.dir),
            task=charter.task,
            status="blocked",
            reason="",
            iterations=0,
            warnings=charter.warnings,
        )

    def update(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)

    def warn(self, warning: str) -> None:
        if warning not in self.record.warnings:
            self.update(warnings=[*self.record.warnings, warning])
            self.bench.listener(Note(warning, warning=True))

    def begin(self, number: int, last: int) -> None:
        self.update(iterations=number)
        self.bench.listener(Note(f"Iteration {number} of at most {last}"))

    def log(self, iteration: Iteration) -> None:
        self.update(history=[*self.record.history, iteration])

    async def ask(
        self,
        worker: AgentSpec,
        stage: Stage,
        key: str,
        task: str,
        parse: Callable[[str], Said],
        root: Path,
    ) -> Statement[Said] | Absence:
        """Halts for what the person can mend. Any other failure is the loop's to judge."""
        prefix = render("loop/prefix", task=self.charter.task, documents=self.charter.documents)
        if size(prefix + task) > worker.max_prompt_bytes:
            raise Halt("blocked", f"the prompt is over the `max_prompt_bytes` of {worker.name}")
        self.bench.listener(StageBegan(stage))
        caller = Caller(self.run, root, self.charter.work_timeout, self.bench)
        seat = "executor" if stage == "implement" else "planner"
        said = await caller.ask(Question(key, stage, seat, prefix, task, parse), [worker])
        caller.journal.unseal()
        if isinstance(said, Absence) and said.is_mendable:
            raise Halt("blocked", f"the {seat} could not be asked: {said.reason}")
        return said

    async def review(self, number: int, submission: Submission) -> tuple[Result, Iteration]:
        folder = f"councils/{number:02}"
        council = Run(f"{self.run.id}-{number:02}", self.run.dir / folder)

        async def sit() -> _Accepted:
            return _Accepted(verdict=(await self._sit(council, submission)).verdict)

        await self.run.once(f"review-{number}", _Accepted, sit)
        result = council.result
        if result is None:
            raise CouncilError(f"the review in {council.dir} has gone. Start a new run")
        moved = movement(self.record.open_findings, result)
        self.update(open_findings=moved.open)
        self.fixed += moved.closed
        for problem in result.problems:
            self.warn(problem)
        return result, Iteration(
            number=number,
            outcome=f"{result.verdict}: {result.reason}",
            verdict=result.verdict,
            council=folder,
            opened=[finding.title for finding in moved.opened],
            closed=[finding.title for finding in moved.closed],
        )

    async def _sit(self, council: Run, submission: Submission) -> Result:
        if not (council.dir / RUN_FILE).exists():
            file_docket(self._docket(submission), council)
        docket = read_docket(council).model_copy(update={"council": self.charter.council})
        for _ in range(2):  # If only missing seats stand in the way, they are asked once more.
            if (earlier := council.result) and earlier.resumable:
                reopen(council, earlier)
            result = council.result or await hold(council, docket, self.bench, submission.checks)
            if result.verdict == "BLOCKED" or not result.awaits_seats:
                break
        if result.verdict == "BLOCKED" or result.awaits_seats:
            absent = "".join(f"; {s.name}: {s.missing}" for s in result.seats if s.missing)
            raise Halt("blocked", f"the review could not finish: {result.reason}{absent}")
        return result

    def _docket(self, submission: Submission) -> Docket:
        charter, earlier = self.charter, self.record.open_findings
        documents = [
            Document(name="the task", text=charter.task),
            *charter.documents,
            *submission.documents,
        ]
        if earlier:
            listed = render("loop/earlier", findings=earlier)
            documents.append(Document(name="the findings of the last review", text=listed))
        if changes := submission.changes:
            room = min(spec.max_prompt_bytes for spec in charter.council.agents) // 5
            text = changes if size(changes) <= room else "Too much to show: take all of it as new."
            documents.append(Document(name="what changed since the last review", text=text))
        instructions = render("loop/gate", charter=charter, earlier=earlier, is_again=bool(changes))
        try:
            docket = draw_up(
                submission.artifact,
                documents,
                charter.council,
                charter.settings,
                submission.root,
                instructions,
            )
            set_agenda(docket, submission.checks)
        except CouncilError as error:
            raise Halt("stalled", f"the work cannot be reviewed: {error}") from error
        return docket
