"""Getting one answer: deadlines, retries, one repair, stand-ins, and a record of every call."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import anyio

from council.agents.failures import classify
from council.agents.pricing import cost_of, tokens_in
from council.agents.protocol import AgentError, Reply, Request
from council.agents.spec import AgentSpec
from council.calls.budget import OverBudgetError
from council.calls.exchange import Exchange
from council.calls.journal import Entry, Journal
from council.calls.parsing import UnfitReplyError
from council.calls.pool import AgentPool
from council.calls.question import DISQUALIFYING, NoAnswer, Question, Served
from council.core.events import SeatChanged, SeatState, Spent
from council.core.result import Call, Replaced
from council.core.rounds import Said, Statement
from council.core.secrets import mask
from council.core.text import one_line, size
from council.runs.folder import Run, runs_folder

_LONGEST_NOTICE = 400
# A question that two agents hang on is not worth a third deadline.
_MOST_TIMEOUTS = 2
_POLL_SECONDS = 0.05


class Caller:
    def __init__(
        self,
        run: Run,
        root: Path,
        timeout: float,
        pool: AgentPool,
        checkout: Path | None = None,
        hidden: Sequence[Path] = (),
    ) -> None:
        self.journal, self.pool = Journal(run), pool
        self._run, self._root, self._timeout, self._checkout = run, root, timeout, checkout
        self._also_hidden = hidden
        self._in_own_seats: Counter[str] = Counter()
        self._down: set[str] = set()
        """Agents whose fault outlasted a seat's patience. No other seat waits that long again."""
        for entry in self.journal.failures:
            self._learn_from(entry)

    async def ask(
        self, question: Question[Said], agents: Sequence[AgentSpec]
    ) -> Statement[Said] | NoAnswer:
        """The first agent's answer; failing that, the next one's."""
        exchanges = [Exchange(question, spec, self.journal) for spec in agents]
        answered = _latest_answer(exchanges)
        absence = None
        if answered is None:
            # An objection with no failure that still counts was settled before the run reopened.
            if not any(each.objection and not each.failures for each in exchanges):
                absence = await self._ask_in_turn(exchanges)
        elif self.journal.is_reopened(answered[0]):
            absence = await self._ask_in_turn(exchanges[:1])
        if statement := self._statement(exchanges):
            # An agent that holds a seat reads the progress, and its first review must be blind.
            is_watched = any(spec.kind == "self" for spec in self.pool.agents)
            is_secret = is_watched and question.stage == "review"
            vote = None if is_secret else getattr(statement.reply, "vote", None)
            self.pool.listener(
                SeatChanged(
                    question.stage, question.seat, statement.agent, "done", statement.model, vote
                )
            )
            return statement
        assert absence is not None
        self._report(exchanges[0], "missing", absence.reason)
        return absence

    async def _ask_in_turn(self, exchanges: Sequence[Exchange[Said]]) -> NoAnswer | None:
        absences: list[NoAnswer] = []
        for exchange in exchanges:
            kinds = [absence.kind for absence in absences]
            if kinds.count("timeout") >= _MOST_TIMEOUTS:
                break
            if absences and await self._gives_junk(exchange.agent, wait="invalid" in kinds):
                continue
            self._report(exchange, "reseated" if absences else "waiting")
            self._in_own_seats[exchange.agent.name] += not absences
            try:
                async with self.pool.turns[exchange.agent.name]:
                    absence = await self._ask_agent(exchange)
            except OverBudgetError as error:
                return NoAnswer(exchange.question.seat, str(error), "budget")
            finally:
                self._in_own_seats[exchange.agent.name] -= not absences
            if absence is None:
                return None
            absences.append(absence)
            # Whoever stood in might approve what this agent was objecting to.
            if exchange.objection or exchange.began_a_review:
                break
        reasons = "; ".join(absence.reason for absence in absences)
        return NoAnswer(absences[0].seat, reasons, absences[-1].kind)

    async def _gives_junk(self, spec: AgentSpec, wait: bool) -> bool:
        """Whether all its replies were unusable. With `wait`, its own seats are waited for."""
        while True:
            failures = [e.failure for e in self.journal.latest if e.call.agent == spec.name]
            if None in failures:
                return False
            if not (wait and self._in_own_seats[spec.name]):
                return failures.count("invalid") >= 2
            await anyio.sleep(_POLL_SECONDS)

    async def _ask_agent(self, exchange: Exchange[Said]) -> NoAnswer | None:
        """Call until there is an answer. Look-ups, retries and the repair share one deadline."""
        spec, seat, time_left = exchange.agent, exchange.question.seat, self._timeout
        while True:
            failed = exchange.failures[-1] if exchange.failures else None
            is_passing = failed is not None and failed.failure == "transient"
            is_down = is_passing and spec.name in self._down
            if failed and (exchange.is_exhausted or time_left <= 0 or is_down):
                self._down |= {spec.name} if is_passing else set()
                return NoAnswer(seat, f"{spec.name}: {failed.call.error}", failed.failure or "")
            if time_left <= 0:
                return NoAnswer(seat, f"{spec.name}: {self._timed_out}", "timeout")
            task = exchange.next_task
            async with self.pool.budget.covering(spec, size(exchange.question.prefix) + size(task)):
                if reason := self.pool.out.get(spec.name):
                    return NoAnswer(seat, f"{spec.name}: {reason}", "unavailable")
                self._report_call(exchange)
                entry, asked_to_wait = await self._call(exchange.question, spec, task, time_left)
            exchange.add(entry)
            if entry.is_answer:
                return None
            time_left -= entry.call.seconds
            if entry.failure == "transient" and not exchange.is_exhausted:
                pause = exchange.pause(asked_to_wait)
                time_left -= pause
                if time_left > 0:
                    said = one_line(entry.call.error or "", 80)
                    self._report(exchange, "retrying", f"again in {pause:.0f} s: {said}")
                    await anyio.sleep(pause)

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
            checkout=self._checkout,
            hidden=self._hidden,
            perspective=question.perspective,
            vocabulary=question.vocabulary,
        )
        started_at, began = datetime.now(UTC), time.monotonic()
        reply, error = await self._attempt(request, spec)
        is_lookup = False
        try:
            is_lookup = error is None and isinstance(question.parse(reply.text), Served)
        except UnfitReplyError as unfit:
            error = _as_failure(unfit, reply.text)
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
            is_lookup=is_lookup,
            model=reply.model,
            family=reply.family or spec.family,
            isolation=reply.isolation,
        )
        self.journal.add(entry, request.prompt)
        self.pool.budget.pay(spec.name, usage.cost_usd)
        self.pool.listener(Spent(usage))
        self._learn_from(entry)
        return entry, error.retry_after if error else None

    async def _attempt(self, request: Request, spec: AgentSpec) -> tuple[Reply, AgentError | None]:
        try:
            with anyio.fail_after(request.timeout):
                return _masked(await self.pool.agents[spec].ask(request)), None
        except TimeoutError:
            return Reply(text=""), AgentError("timeout", self._timed_out)
        except AgentError as error:
            return _masked(error.reply or Reply(text="")), error

    @property
    def _timed_out(self) -> str:
        return f"timed out: no answer within {self._timeout:g} s"

    @property
    def _hidden(self) -> tuple[Path, ...]:
        everything = runs_folder(self._root)
        runs = everything if self._run.dir.is_relative_to(everything) else self._run.dir.parent
        return (runs, *self._also_hidden)

    def _learn_from(self, entry: Entry) -> None:
        if entry.failure in DISQUALIFYING:
            self.pool.out[entry.call.agent] = entry.call.error or ""
        elif entry.failure == "timeout":
            self.pool.slow.add(entry.call.agent)
        elif entry.failure is None:
            self._down.discard(entry.call.agent)

    def _statement(self, exchanges: Sequence[Exchange[Said]]) -> Statement[Said] | None:
        answered = _latest_answer(exchanges)
        objector = next((exchange for exchange in exchanges if exchange.objection), None)
        chosen = answered or (objector and objector.objection)
        if not chosen:
            return None
        (entry, reply), note, text = chosen, None, chosen[0].text
        if objector and objector.objection and getattr(reply, "vote", None) == "approve":
            if objector.objected_clearly:
                text, reply = objector.objection[0].text, objector.objection[1]
                note = "it objected, and a repair cannot withdraw an objection"
        elif not answered:
            note = f"counted as an objection: {entry.call.error or 'its reply leaves doubt'}"
        at = [exchange.agent.name for exchange in exchanges].index(entry.call.agent)
        question = exchanges[at].question
        return Statement(
            seat=question.seat,
            reply=reply,
            text=text,
            agent=entry.call.agent,
            family=entry.family or "unknown",
            part=question.part,
            model=entry.model,
            isolation=entry.isolation,
            replaced=tuple(self._replaced(exchange) for exchange in exchanges[:at]),
            read=tuple(exchanges[at].read),
            note=note,
        )

    def _replaced(self, exchange: Exchange[Said]) -> Replaced:
        name = exchange.agent.name
        failed = [e for e in self.journal.entries if e.call.agent == name and e.failure]
        here = [entry for entry in failed if entry.key == exchange.question.key]
        out = [entry for entry in failed if entry.failure in DISQUALIFYING]
        reasons = [entry.call.error for entry in here or out or failed]
        reason = reasons[-1] if reasons else self.pool.out.get(name)
        return Replaced(agent=name, reason=reason or "it failed")

    def _report_call(self, exchange: Exchange[Said]) -> None:
        if exchange.failures:
            is_repair = exchange.next_task != exchange.question.task
            error = exchange.failures[-1].call.error or ""
            self._report(exchange, "repairing" if is_repair else "retrying", error)
        elif exchange.last_request:
            self._report(exchange, "looking", exchange.last_request)
        else:
            self._report(exchange, "working")

    def _report(self, exchange: Exchange[Said], state: SeatState, detail: str = "") -> None:
        question, spec = exchange.question, exchange.agent
        self.pool.listener(
            SeatChanged(question.stage, question.seat, spec.name, state, spec.model, None, detail)
        )


def _latest_answer(exchanges: Sequence[Exchange[Said]]) -> tuple[Entry, Said] | None:
    answers = [exchange.answer for exchange in exchanges if exchange.answer]
    return max(answers, key=lambda answer: answer[0].number, default=None)


def _as_failure(unfit: UnfitReplyError, text: str) -> AgentError:
    """A usage-limit notice can come as an ordinary reply."""
    is_notice = len(text) < _LONGEST_NOTICE and not unfit.objection and classify(text) == "quota"
    return AgentError("quota", one_line(text)) if is_notice else AgentError("invalid", str(unfit))


def _masked(reply: Reply) -> Reply:
    """A seat that reads the repository can quote a credential that the artifact had masked."""
    return reply.copy_with(text=mask(reply.text)[0])


def fallbacks(first: AgentSpec, pool: Sequence[AgentSpec], turn: int = 0) -> list[AgentSpec]:
    """`first`, then the others: other families first, rotated so that seats spread over them."""
    foreign = [spec for spec in pool if spec.family != first.family and spec.kind != "self"]
    kin = [spec for spec in pool if spec.family == first.family and spec.name != first.name]
    start = turn % len(foreign) if foreign else 0
    return [first, *foreign[start:], *foreign[:start], *kin]
