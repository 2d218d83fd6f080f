"""The agents that a run calls on: opened once, taken in turn, and set aside when they are out."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager

import anyio

from council.agents.connect import connect
from council.agents.pricing import estimate
from council.agents.protocol import Agent
from council.agents.spec import AgentSpec
from council.flows.purse import Purse
from council.rules.events import Listener, Note


class Bench:
    """Shared by all the councils of a loop or a batch."""

    def __init__(self, agents: dict[AgentSpec, Agent], purse: Purse, listener: Listener) -> None:
        self.agents, self.purse, self.listener = agents, purse, listener
        self.turns = {spec.name: anyio.Semaphore(spec.concurrency) for spec in agents}
        self.out: dict[str, str] = {}
        """The agents that are not to be asked again, with the reason."""
        self.slow: set[str] = set()
        """The agents that have missed a deadline."""

    def heard_by(self, listener: Listener) -> "Bench":
        """The same bench, reporting elsewhere."""
        other = Bench(self.agents, self.purse, listener)
        other.turns, other.out, other.slow = self.turns, self.out, self.slow
        return other


@asynccontextmanager
async def open_bench(
    specs: Iterable[AgentSpec], max_cost: float | None, listener: Listener
) -> AsyncIterator[Bench]:
    wanted = list(dict.fromkeys(specs))
    if max_cost is not None and (notice := unknown_cost_notice(wanted)):
        listener(Note(notice, warning=True))
    async with AsyncExitStack() as stack:
        agents = {spec: await stack.enter_async_context(connect(spec, listener)) for spec in wanted}
        yield Bench(agents, Purse(max_cost), listener)


def unknown_cost_notice(specs: Iterable[AgentSpec]) -> str | None:
    unknown = ", ".join(dict.fromkeys(spec.name for spec in specs if estimate(spec, 1) is None))
    if not unknown:
        return None
    return (
        f"the cost of a call to {unknown} cannot be known beforehand, so --max-cost counts only "
        "what it reports. To count it all, give the agent a `price` in the settings"
    )
