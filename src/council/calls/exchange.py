"""What has passed between council and one agent over one question, read from the journal.

The journal decides each next step, so a resumed run goes on where it stopped.
"""

import random
from typing import Generic, cast

from council.agents.spec import AgentSpec
from council.calls.journal import Entry, Journal
from council.calls.parsing import UnfitReplyError
from council.calls.question import DISQUALIFYING, Question, Served
from council.core.rounds import Said
from council.core.text import one_line, size
from council.prompts.render import repair_request

# Twelve tries of a passing fault span about three minutes.
_TRIES = {"transient": 12, "invalid": 2}
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30


class Exchange(Generic[Said]):
    def __init__(self, question: Question[Said], agent: AgentSpec, journal: Journal) -> None:
        self.agent, self.question = agent, question.put_to(agent)
        self.read: list[str] = []
        self.last_request = ""
        self.failures: list[Entry] = []
        """Since the last look-up, and since the run was last reopened."""
        self.answer: tuple[Entry, Said] | None = None
        self.objection: tuple[Entry, Said] | None = None
        """The last one, even from a reply that was unfit. It stands if no answer follows."""
        self.objected_clearly = False
        self.began_a_review = False
        current = {entry.number for entry in journal.failures}
        for entry in journal.entries:
            if (entry.key, entry.call.agent) == (question.key, agent.name):
                self.add(entry, is_current=entry.number in current)

    def add(self, entry: Entry, is_current: bool = True) -> None:
        if entry.failure and is_current:
            self.failures.append(entry)
        if entry.failure and (entry.failure in DISQUALIFYING or not entry.text):
            return
        try:
            reply = self.question.parse(entry.text)
        except UnfitReplyError as unfit:
            self._keep_doubt(entry, unfit)
            return
        if isinstance(reply, Served):
            if not entry.failure:
                self.question, self.failures = reply.question, []
                self.read += [lookup.path for lookup in reply.request.look if lookup.path]
                wanted = (lookup.path or lookup.search or "" for lookup in reply.request.look)
                self.last_request = one_line(", ".join(wanted), 100)
        elif not entry.failure:
            self.answer = entry, reply
        # It stands even if the agent then crashed, or if it stood in and the seat is asked again.
        if not isinstance(reply, Served) and getattr(reply, "vote", None) == "object":
            self.objection, self.objected_clearly = (entry, reply), True

    def _keep_doubt(self, entry: Entry, unfit: UnfitReplyError) -> None:
        was_the_reply = entry.failure in (None, "invalid")
        self.began_a_review |= unfit.is_attempt and was_the_reply
        if unfit.objection and (unfit.is_clear or was_the_reply):
            self.objection = entry, cast(Said, unfit.objection)
            self.objected_clearly |= unfit.is_clear

    @property
    def is_exhausted(self) -> bool:
        kinds = [entry.failure for entry in self.failures]
        return bool(kinds) and kinds.count(kinds[-1]) >= _TRIES.get(kinds[-1] or "", 1)

    @property
    def next_task(self) -> str:
        """The task, with a request to repair the reply if there was an unfit one."""
        question = self.question
        unfit = next((entry for entry in self.failures if entry.failure == "invalid"), None)
        if unfit is None:
            return question.task
        room = self.agent.max_prompt_bytes - size(question.prefix) - size(question.task)
        return question.task + repair_request(unfit.call.error or "", unfit.text, room)

    def pause(self, asked_for: float | None) -> float:
        """Before trying again. The jitter keeps five seats from coming back at one moment."""
        tries = sum(entry.failure == "transient" for entry in self.failures)
        backoff = min(_FIRST_PAUSE * 2.0 ** (tries - 1), _LONGEST_PAUSE)
        return max(asked_for or 0, backoff) + random.uniform(0, backoff / 4)
