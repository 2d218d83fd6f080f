"""From an agent's spec to the agent. Each kind is imported only when it is used."""

import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from importlib import import_module

from council.agents.protocol import Agent
from council.agents.spec import AgentSpec
from council.core.events import Listener

_SLOW_TO_IMPORT = ("api", "acp")
_importing = threading.Lock()


@asynccontextmanager
async def connect(spec: AgentSpec, listener: Listener) -> AsyncIterator[Agent]:
    # A package that two threads import at once can be seen half loaded.
    if spec.kind in _SLOW_TO_IMPORT:
        with _importing:
            pass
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
        case "acp":
            from council.agents.acp.agent import AcpAgent

            yield AcpAgent(spec)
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
    slow = [spec for spec in specs if spec.kind in _SLOW_TO_IMPORT]
    if slow and _importing.acquire(blocking=False):
        # The one package that this thread may need too, before it connects.
        import_module("genai_prices.data_snapshot")
        threading.Thread(target=_import_for, args=[slow], daemon=True).start()


def _import_for(specs: Iterable[AgentSpec]) -> None:
    try:
        # A module that cannot be imported is reported when its agent is called.
        with suppress(ImportError):
            for spec in specs:
                import_module(f"council.agents.{spec.kind}.agent")
                if spec.kind == "api":
                    from council.agents.api.clients import sdk_module

                    import_module(sdk_module(spec))
    finally:
        _importing.release()
