"""From an agent's spec to the agent. Each kind is imported only when it is used."""

import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from importlib import import_module

from council.agents.protocol import Agent
from council.agents.spec import AgentSpec
from council.core.events import Listener


@asynccontextmanager
async def connect(spec: AgentSpec, listener: Listener) -> AsyncIterator[Agent]:
    match spec.kind:
        case "command":
            from council.agents.command import CommandAgent

            yield CommandAgent(spec.command)
        case "cli":
            from council.agents.cli.agent import CliAgent

            yield CliAgent(spec)
        case "api":
            from council.agents.api.agent import open_api

            async with open_api(spec) as agent:
                yield agent
        case "local":
            from council.agents.local.agent import open_local

            async with open_local(spec, listener) as agent:
                yield agent
        case "pane":
            from council.agents.panes.agent import PaneAgent

            with ExitStack() as claims:
                yield PaneAgent(spec, listener, claims)
        case "self":
            from council.agents.file_exchange import CallerAgent

            yield CallerAgent(listener)


def preload(specs: Iterable[AgentSpec]) -> None:
    """Begin importing what those agents need, so that it overlaps with the work before a call."""
    if any(spec.kind == "api" for spec in specs):
        threading.Thread(target=import_module, args=["council.agents.api.agent"]).start()
