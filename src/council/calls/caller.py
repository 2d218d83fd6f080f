"""Getting one answer: deadlines, retries, one repair, stand-ins, and a record of every call."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic

import anyio

from council.agents.failures import classify
from council.agents.pricing import cost_of, tokens_in
from council.agents.protocol import AgentError, Reply, Request, Vocabulary
from council.agents.spec import AgentSpec
from council.calls.budget import OverBudgetError
from council.calls.journal import Entry, Journal
from council.calls.parsing import UnfitReplyError
from council.calls.pool import AgentPool
from council.core.events import SeatChanged, SeatState, Spent
from council.core.replies import Stage
from council.core.result import Call, Replaced
from council.core.rounds import Said, Statement
from council.core.secrets import mask
from council.core.text import one_line, size
from council.prompts.render import repair_request
from council.runs.folder import Run, runs_folder

_ATTEMPTS = {"transient": 3, "invalid": 2}
_FIRST_PAUSE = 0.5
_LONGEST_NOTICE = 400
_DISQUALIFYING = ("quota", "auth", "unavailable")
# A question that two agents hang on is not worth a third deadline.
_MOST_TIMEOUTS = 2


@dataclass(frozen=True)
class Question(Generic[Said]):
    key: str
    """Names the question in the journal, so that it is never paid for twice."""
    stage: Stage
    seat: str
    prefix: str
    task: str
    parse: Callable[[str], Said]
    part: int = 1
    perspective: str | None = None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)


@dataclass(frozen=True)
class NoAnswer:
    seat: str
    reason: str
    kind: str
    """The kind of the last failure, or "budget"."""

    @property
    def person_can_fix(self) -> bool:
        """By the person: with a login, a program, more quota or a higher --max-cost."""
        return self.kind in (*_DISQUALIFYING, "budget")


class Caller:
    def __init__(self, run: Run, root: Path, timeout: float, pool: AgentPool) -> None:
        self.journal, self.pool = Journal(run), pool
        self._run, self._root, self._timeout = run, root, timeout
        for entry in self.journal.failures:
            self._learn_from(entry)

    async def ask(
        self, question: Question[Said], agents: Sequence[AgentSpec]
    ) -> Statement[Said] | NoAnswer:
        """The first agent's answer; failing that, the next one's."""
        answer = self.journal.answer(question.key)
        if answer is None or self.journal.is_reopened(answer):
            outcome = await self._ask_in_turn(question, agents[:1] if answer else agents)
            if isinstance(outcome, Entry):
                answer = outcome
            elif answer is None:
                self._report(question, agents[0], "missing", outcome.reason)
                return outcome
        statement = self._statement(question, answer, agents)
        vote = getattr(statement.reply, "vote", None)
        self.pool.listener(
            SeatChanged(question.stage, question.seat, statement.agent, "done", answer.model, vote)
        )
        return statement

    async def _ask_in_turn(
        self, question: Question[Said], agents: Sequence[AgentSpec]
    ) -> Entry | NoAnswer:
        absences: list[NoAnswer] = []
        for spec in agents:
            if sum(absence.kind == "timeout" for absence in absences) >= _MOST_TIMEOUTS:
                break
            self._report(question, spec, "reseated" if absences else "waiting")
            try:
                async with self.pool.turns[spec.name]:
                    outcome = await self._ask_agent(question, spec)
            except OverBudgetError as error:
                return NoAnswer(question.seat, str(error), "budget")
            if isinstance(outcome, Entry):
                return outcome
            absences.append(outcome)
        reasons = "; ".join(absence.reason for absence in absences)
        return NoAnswer(question.seat, reasons, absences[-1].kind)

    async def _ask_agent(self, question: Question[Said], spec: AgentSpec) -> Entry | NoAnswer:
        """The journal decides each step, so that a resumed run goes on where it stopped."""
        time_left = self._timeout
        while True:
            failures = self._failures(question, spec)
            kinds = [entry.failure or "" for entry in failures]
            if failures and (
                kinds.count(kinds[-1]) >= _ATTEMPTS.get(kinds[-1], 1) or time_left <= 0
            ):
                return NoAnswer(question.seat, f"{spec.name}: {failures[-1].call.error}", kinds[-1])
            task = self._task(question, spec, failures)
            async with self.pool.budget.covering(spec, size(question.prefix) + size(task)):
                if reason := self.pool.out.get(spec.name):
                    return NoAnswer(question.seat, f"{spec.name}: {reason}", "unavailable")
                state: SeatState = "repairing" if task != question.task else "retrying"
                detail = failures[-1].call.error if failures else None
                self._report(question, spec, state if failures else "working", detail or "")
                entry, asked_to_wait = await self._call(question, spec, task, time_left)
            if entry.failure is None:
                return entry
            time_left -= entry.call.seconds
            if (
                entry.failure == "transient"
                and kinds.count("transient") + 1 < _ATTEMPTS["transient"]
            ):
                pause = asked_to_wait or _FIRST_PAUSE * 2 ** len(kinds)
                time_left -= pause
                await anyio.sleep(pause if time_left > 0 else 0)

    def _failures(self, question: Question[Said], spec: AgentSpec) -> list[Entry]:
        asked = (question.key, spec.name)
        return [entry for entry in self.journal.failures if (entry.key, entry.call.agent) == asked]

    def _task(self, question: Question[Said], spec: AgentSpec, failures: Sequence[Entry]) -> str:
        unfit = next((entry for entry in failures if entry.failure == "invalid"), None)
        if unfit is None:
            return question.task
        room = spec.max_prompt_bytes - size(question.prefix) - size(question.task)
        return question.task + repair_request(unfit.call.error or "", unfit.text, room)

    async def _call(
        self, question: Question[Said], spec: AgentSpec, task: str, timeout: float
    ) -> tuple[Entry, float | None]:
        """One call, on disk before anything else happens; and how long it said to wait."""
        request = Request(
            stage=question.stage,
            seat=question.seat,
            run_id=self._run.id,
            prefix=question.prefix,
            task=task,
            timeout=timeout,
            repository=self._root,
            hidden=self._hidden,
            perspective=question.perspective,
            vocabulary=question.vocabulary,
        )
        started_at, began = datetime.now(UTC), time.monotonic()
        reply, error = await self._attempt(request, spec, question.parse)
        usage = reply.usage
        if usage.cost_usd is None and spec.price:
            cost = cost_of(spec, tokens_in(size(request.prompt)), tokens_in(size(reply.text)))
            usage = usage.copy_with(cost_usd=cost)
        entry = Entry(
            number=self.journal.next_number,
            key=question.key,
            call=Call(
                stage=question.stage,
                seat=question.seat,
                agent=spec.name,
                started_at=started_at,
                seconds=round(time.monotonic() - began, 3),
                usage=usage,
                error=error and mask(error.reason)[0],
            ),
            text=reply.text,
            failure=error and error.kind,
            model=reply.model,
            family=reply.family or spec.family,
            isolation=reply.isolation,
        )
        self.journal.add(entry, request.prompt)
        self.pool.budget.pay(spec.name, usage.cost_usd)
        self.pool.listener(Spent(usage))
        self._learn_from(entry)
        return entry, error.retry_after if error else None

    async def _attempt(
        self, request: Request, spec: AgentSpec, parse: Callable[[str], object]
    ) -> tuple[Reply, AgentError | None]:
        try:
            with anyio.fail_after(request.timeout):
                reply = _masked(await self.pool.agents[spec].ask(request))
        except TimeoutError:
            reason = f"timed out: no answer within {self._timeout:g} s"
            return Reply(text=""), AgentError("timeout", reason)
        except AgentError as error:
            return _masked(error.reply or Reply(text="")), error
        try:
            parse(reply.text)
        except UnfitReplyError as error:
            # A usage-limit notice can come as an ordinary reply.
            if len(reply.text) < _LONGEST_NOTICE and classify(reply.text) == "quota":
                return reply, AgentError("quota", one_line(reply.text))
            return reply, AgentError("invalid", str(error))
        return reply, None

    @property
    def _hidden(self) -> tuple[Path, ...]:
        everything = runs_folder(self._root)
        return (
            (everything,) if self._run.dir.is_relative_to(everything) else (self._run.dir.parent,)
        )

    def _learn_from(self, entry: Entry) -> None:
        if entry.failure in _DISQUALIFYING:
            self.pool.out[entry.call.agent] = entry.call.error or ""
        elif entry.failure == "timeout":
            self.pool.slow.add(entry.call.agent)

    def _statement(
        self, question: Question[Said], answer: Entry, agents: Sequence[AgentSpec]
    ) -> Statement[Said]:
        names = [spec.name for spec in agents]
        before = names[: names.index(answer.call.agent)] if answer.call.agent in names else []
        errors = {
            e.call.agent: e.call.error for e in self.journal.entries if e.failure in _DISQUALIFYING
        }
        errors |= {
            e.call.agent: e.call.error for e in self.journal.entries if e.key == question.key
        }
        return Statement(
            seat=question.seat,
            reply=question.parse(answer.text),
            text=answer.text,
            agent=answer.call.agent,
            family=answer.family or "unknown",
            part=question.part,
            model=answer.model,
            isolation=answer.isolation,
            replaced=tuple(
                Replaced(
                    agent=name, reason=errors.get(name) or self.pool.out.get(name, "it failed")
                )
                for name in before
            ),
        )

    def _report(
        self, question: Question[Said], spec: AgentSpec, state: SeatState, detail: str = ""
    ) -> None:
        self.pool.listener(
            SeatChanged(question.stage, question.seat, spec.name, state, spec.model, None, detail)
        )


def _masked(reply: Reply) -> Reply:
    """A seat that reads the repository can quote a credential that the artifact had masked."""
    return reply.copy_with(text=mask(reply.text)[0])


def fallbacks(first: AgentSpec, pool: Sequence[AgentSpec], turn: int = 0) -> list[AgentSpec]:
    """`first`, then the others: other families first, rotated so that seats spread over them."""
    foreign = [spec for spec in pool if spec.family != first.family and spec.kind != "self"]
    kin = [spec for spec in pool if spec.family == first.family and spec.name != first.name]
    start = turn % len(foreign) if foreign else 0
    return [first, *foreign[start:], *foreign[:start], *kin]
