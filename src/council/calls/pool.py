"""The agents that a run calls on: opened once, taken in turn, and set aside when they are out."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace

import anyio

from council.agents.connect import connect
from council.agents.pricing import estimate
from council.agents.protocol import Agent
from council.agents.spec import AgentSpec
from council.calls.budget import Budget
from council.core.events import Listener, Note
from council.core.result import Call


@dataclass(frozen=True)
class AgentPool:
    """Shared by all the councils of a loop or a batch."""

    budget: Budget
    listener: Listener
    agents: dict[AgentSpec, Agent] = field(default_factory=dict)
    turns: dict[str, anyio.Semaphore] = field(default_factory=dict)
    out: dict[str, str] = field(default_factory=dict)
    """The agents that are not to be asked again, with the reason."""
    slow: set[str] = field(default_factory=set)
    """The agents that have missed a deadline."""

    @asynccontextmanager
    async def with_agents(
        self, specs: Iterable[AgentSpec], listener: Listener
    ) -> AsyncIterator["AgentPool"]:
        """The same budget and limits on concurrency, with those agents open too."""
        agents = dict(self.agents)
        async with AsyncExitStack() as stack:
            for spec in (spec for spec in specs if spec not in agents):
                agents[spec] = await stack.enter_async_context(connect(spec, listener))
                self.turns.setdefault(spec.name, anyio.Semaphore(spec.concurrency))
            yield replace(self, agents=agents, listener=listener)


@asynccontextmanager
async def open_pool(
    specs: Sequence[AgentSpec],
    max_cost: float | None,
    listener: Listener,
    paid: Iterable[Call] = (),
) -> AsyncIterator[AgentPool]:
    """`paid` are the calls that the run made before it was resumed."""
    if max_cost is not None and (notice := unknown_cost_notice(specs)):
        listener(Note(notice, warning=True))
    budget = Budget(max_cost)
    for call in paid:
        budget.pay(call.agent, call.usage.cost_usd)
    async with AgentPool(budget, listener).with_agents(specs, listener) as pool:
        yield pool


def unknown_cost_notice(specs: Iterable[AgentSpec]) -> str | None:
    unknown = ", ".join(dict.fromkeys(spec.name for spec in specs if estimate(spec, 1) is None))
    if not unknown:
        return None
    return (
        f"the cost of a call to {unknown} cannot be known beforehand, so --max-cost counts only "
        "what it reports. To count it all, give the agent a `price` in the settings"
    )
