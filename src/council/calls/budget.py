"""Keeping calls within `--max-cost`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from council.agents.pricing import estimate
from council.agents.spec import AgentSpec
from council.core.text import dollars

# A reply can be much longer than expected, so calls run side by side only with this much to spare.
_MARGIN = 4


class OverBudgetError(Exception):
    """The call was not made."""


class Budget:
    def __init__(self, limit: float | None) -> None:
        self.limit, self.spent = limit, 0.0
        self._dearest: dict[str, float] = {}
        self._reserved: list[float] = []
        self._settled = anyio.Event()

    def pay(self, agent: str, cost: float | None) -> None:
        if cost is not None:
            self.spent += cost
            self._dearest[agent] = max(cost, self._dearest.get(agent, 0))

    @asynccontextmanager
    async def covering(self, spec: AgentSpec, prompt_bytes: int) -> AsyncIterator[None]:
        """Wait until the call can be afforded. Raises OverBudgetError if it cannot."""
        if self.limit is None:
            yield
            return
        estimated = estimate(spec, prompt_bytes) or 0
        while True:
            expected = max(estimated, self._dearest.get(spec.name, 0))
            left = self.limit - self.spent
            if not self._reserved or sum(self._reserved) + expected * _MARGIN <= left:
                break
            await self._settled.wait()
        if expected > left:
            raise OverBudgetError(
                f"the next call (about {dollars(expected)}) would pass --max-cost "
                f"{dollars(self.limit)}, with {dollars(self.spent)} spent"
            )
        self._reserved.append(expected * _MARGIN)
        try:
            yield
        finally:
            self._reserved.remove(expected * _MARGIN)
            self._settled.set()
            self._settled = anyio.Event()
