"""What is installed, what would be seated, and how to get the rest."""

import os
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import anyio

from council.agents.acp.catalog import ACP_AGENTS
from council.agents.api.catalog import PROVIDERS, api_problem, api_spec, key_in
from council.agents.cli.catalog import CLIS, cli_spec, logged_out, not_usable, notices, reads_files
from council.agents.cli.probes import version_of
from council.agents.connect import connect
from council.agents.local.catalog import not_installed
from council.agents.panes import herdr, tmux
from council.agents.panes.choice import in_herdr
from council.agents.protocol import AgentError, Request
from council.agents.spec import AgentSpec
from council.core.events import ignore
from council.core.record import Record
from council.core.secrets import mask
from council.core.text import one_line
from council.errors import CouncilError
from council.settings.config import load_settings
from council.settings.seating import seat_council
from council.system.sandbox import INSTALL_BUBBLEWRAP
from council.system.script_sandbox import require_script_sandbox
from council.system.tasks import gather

_LIVE_SECONDS = 60
_BUBBLEWRAP_REFUSED = (
    "bubblewrap is installed, but may not make namespaces here. On Ubuntu, AppArmor forbids that "
    "until its profile bwrap-userns-restrict is loaded. In a container, its own limits do"
)


class Tool(Record):
    name: str
    kind: Literal["cli", "acp", "key", "cloud", "model", "multiplexer", "sandbox"]
    found: bool
    version: str | None = None
    logged_in: bool | None = None
    """None when that cannot be told without a call."""
    family: str | None = None
    fix: str | None = None
    note: str | None = None


class Placement(Record):
    name: str
    agent: str
    family: str
    reads_files: bool = False
    """Whether it has file tools of its own."""
    looks_up: bool = False
    """Whether it can ask council for files and searches."""


class LiveCall(Record):
    agent: str
    ok: bool
    seconds: float
    error: str | None = None


class Diagnosis(Record):
    tools: list[Tool]
    seats: list[Placement] = []
    chair: str | None = None
    advisory: bool = False
    problems: list[str] = []
    warnings: list[str] = []
    live: list[LiveCall] = []


def diagnose(root: Path, config_file: Path | None, live: bool) -> Diagnosis:
    settings = load_settings(root, explicit=config_file)
    with ThreadPoolExecutor(len(CLIS)) as pool:
        tools = [*pool.map(_cli, CLIS), *map(_acp_agent, ACP_AGENTS), *_apis(), *_others()]
    try:
        council = seat_council(settings)
    except CouncilError as error:
        return Diagnosis(tools=tools, problems=[str(error)])
    agents = [spec for spec in dict.fromkeys(council.agents) if spec.kind != "self"]
    # The embedded model is not called unless it was asked for: that could download gigabytes.
    calls = anyio.run(gather, _call, agents) if live and not council.advisory else []
    return Diagnosis(
        tools=tools,
        seats=[
            Placement(
                name=seat.name,
                agent=seat.agent.name,
                family=seat.agent.family,
                reads_files=reads_files(seat.agent),
                looks_up=settings.lookups > 0 and not seat.agent.compact,
            )
            for seat in council.seats
        ],
        chair=council.chair.name if council.chair else None,
        advisory=council.advisory,
        warnings=council.warnings,
        live=calls,
    )


def _cli(name: str) -> Tool:
    profile, spec = CLIS[name], cli_spec(name)
    untested = ["built from its documentation, and untested"] if name == "agy" else []
    if not shutil.which(name):
        note = "; ".join(untested) or None
        return Tool(name=name, kind="cli", found=False, fix=profile.install, note=note)
    no_login = logged_out(spec)
    return Tool(
        name=name,
        kind="cli",
        found=True,
        version=version_of(name),
        logged_in=False if no_login else profile.account(None).logged_in or None,
        family=spec.family,
        fix=not_usable(spec) or no_login,
        note="; ".join([*untested, *notices(spec)]) or None,
    )


def _acp_agent(name: str) -> Tool:
    """It is not run: `goose` and `copilot` are also the names of other programs."""
    program = ACP_AGENTS[name]
    untested = [] if program.tested else ["untested"]
    if not shutil.which(program.command[0]):
        note = "; ".join(untested) or None
        return Tool(name=name, kind="acp", found=False, fix=program.install, note=note)
    note = "; ".join([f"it sits only when named: --seats {name}", *untested])
    return Tool(name=name, kind="acp", found=True, family=program.family, note=note)


def _apis() -> Iterator[Tool]:
    for name, provider in PROVIDERS.items():
        problem = api_problem(api_spec(name, "MODEL").copy_with(name=name))
        by_name = not problem and not provider.default_model and name != "openrouter"
        note = f"it sits only when named: --seats {name}:MODEL" if by_name else None
        if not provider.keys:
            # Its SDK finds the credentials, so only a call can show that they work.
            if provider.sdk or provider.needs:
                yield Tool(name=name, kind="cloud", found=not problem, fix=problem, note=note)
        elif key_in(provider.keys):
            key, family = provider.keys[0], provider.family
            yield Tool(name=key, kind="key", found=True, family=family, fix=problem, note=note)
        else:
            key = provider.keys[0]
            yield Tool(name=key, kind="key", found=False, fix=f"export {key}=...")


def _others() -> list[Tool]:
    lacking = not_installed()
    tools = [Tool(name="embedded model", kind="model", found=not lacking, fix=lacking)]
    for name, flag, install, inside in (
        ("herdr", "--version", herdr.INSTALL, in_herdr()),
        ("tmux", "-V", tmux.INSTALL, bool(os.environ.get("TMUX"))),
    ):
        found = bool(shutil.which(name))
        version, fix = (version_of(name, flag), None) if found else (None, install)
        note = "you are inside it" if inside else None
        tools.append(
            Tool(name=name, kind="multiplexer", found=found, version=version, fix=fix, note=note)
        )
    try:
        require_script_sandbox()
    except CouncilError:
        fix = _BUBBLEWRAP_REFUSED if shutil.which("bwrap") else INSTALL_BUBBLEWRAP
        return [*tools, Tool(name="sandbox", kind="sandbox", found=False, fix=fix)]
    kind = "Seatbelt" if sys.platform == "darwin" else "bubblewrap"
    return [
        *tools,
        Tool(name="sandbox", kind="sandbox", found=True, version=version_of("bwrap"), note=kind),
    ]


async def _call(spec: AgentSpec) -> LiveCall:
    task = "This is a test of the connection. Reply with the one word: ready"
    request = Request("review", "doctor", "doctor", "", task, _LIVE_SECONDS)
    began, error = anyio.current_time(), None
    try:
        async with connect(spec, ignore) as agent:
            with anyio.fail_after(_LIVE_SECONDS):
                error = None if (await agent.ask(request)).text.strip() else "the reply was empty"
    except TimeoutError:
        error = f"no answer within {_LIVE_SECONDS} s"
    except (AgentError, CouncilError) as failure:
        error = one_line(mask(str(failure))[0], 300)
    return LiveCall(
        agent=spec.name,
        ok=error is None,
        seconds=round(anyio.current_time() - began, 1),
        error=error,
    )
