"""A seat's question in either round: it says what the seat can see, and serves its look-ups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from council.agents.spec import AgentSpec
from council.calls.parsing import UnfitReplyError, parse_look, prose_of
from council.calls.question import Question, Served
from council.context.lookups import Lookups, written_out
from council.core.rounds import Said
from council.core.text import size
from council.reviews.prompts import REPAIR_BYTES, Prompts

_MOST_SERVED_AT_ONCE = 50_000
_LEAST_WORTH_SERVING = 1500
_LONGEST_NOTES = 3000


@dataclass(frozen=True, kw_only=True)
class SeatQuestion(Question[Said]):
    prompts: Prompts
    lookups: Lookups
    parse: Callable[..., Said | Served[Said]]
    """Takes the reply, and then the texts that the seat was given."""

    def put_to(self, agent: AgentSpec) -> Question[Said]:
        left = self.prompts.lookups_for(agent)
        task = self.task + self.prompts.sight(agent)
        return self._turn(agent, task, (self.prefix, self.task, self.prompts.material), left)

    def _turn(
        self, agent: AgentSpec, task: str, given: tuple[str, ...], left: int
    ) -> Question[Said]:
        return replace(self, task=task, parse=partial(self._read, agent, task, given, left))

    def _read(
        self, agent: AgentSpec, task: str, given: tuple[str, ...], left: int, reply: str
    ) -> Said | Served[Said]:
        request = parse_look(reply, given)
        if request is None:
            return self.parse(reply, given)
        if not left:
            raise UnfitReplyError("it asked to look, and no look-up is left", is_attempt=True)
        room = agent.max_prompt_bytes - size(self.prefix) - size(task) - REPAIR_BYTES
        notes = prose_of(reply)[-min(_LONGEST_NOTES, max(room // 20, 1)) :]
        room -= size(self.prompts.writer.results(notes, "", left))
        found = self.lookups.find(request.look)
        # Some room is kept for the next request.
        results = written_out(found, min(room * 2 // 3 if left > 1 else room, _MOST_SERVED_AT_ONCE))
        if size(results) > room:
            results = "There is no room for the results."
        left = left - 1 if room - size(results) >= _LEAST_WORTH_SERVING else 0
        task += self.prompts.writer.results(notes, results, left)
        given = (*given, *(each.source for each in found))
        return Served(request, self._turn(agent, task, given, left))
