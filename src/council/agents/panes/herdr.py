"""Herdr, through its command line."""

import os
import re
import shutil
import subprocess

import anyio
from pydantic import ValidationError

from council.agents.panes.multiplexer import Activity, PaneSpec, PaneState, call
from council.agents.protocol import AgentError
from council.core.record import Record
from council.core.text import one_line
from council.system.environment import is_credential

INSTALL = "see https://github.com/herdrdev/herdr"
_OLDEST = (0, 8, 2)
_ACTIVITIES: dict[str, Activity] = {"working": "working", "blocked": "blocked"}
_GONE = ("agent_not_found", "pane_not_found", "agent_not_running")
_UNCONFIRMED = ("agent_prompt_stalled", "timeout", "agent_blocked", "agent_not_ready")
_START_ATTEMPTS = 8


class _Pane(Record):
    pane_id: str
    agent_status: str = "unknown"
    tab_id: str = ""
    label: str = ""


class _Success(Record):
    pane: _Pane | None = None
    agent: _Pane | None = None
    panes: list[_Pane] = []


class _Refusal(Record):
    code: str
    message: str = ""


class _Response(Record):
    result: _Success = _Success()
    error: _Refusal | None = None

    def required(self, *tolerated: str) -> _Success:
        if self.error and self.error.code not in tolerated:
            raise AgentError("failed", one_line(f"Herdr: {self.error.message} ({self.error.code})"))
        return self.result


class _Server(Record):
    running: bool = False
    compatible: bool | None = None
    version: str | None = None


def executable() -> str | None:
    return shutil.which("herdr") or os.environ.get("HERDR_BIN_PATH")


def not_ready() -> str | None:
    """Why panes cannot be opened in Herdr, and what to do."""
    program = executable()
    if program is None:
        return f"HERDR_ENV is set, but `herdr` is not installed: {INSTALL}"
    try:
        asked = subprocess.run(
            [program, "status", "server", "--json"], capture_output=True, timeout=10
        )
        server = _Server.model_validate_json(asked.stdout)
    except (OSError, subprocess.TimeoutExpired, ValidationError):
        return f"`herdr status server --json` gave no usable answer. Update Herdr: {INSTALL}"
    if not server.running:
        return "Herdr's server is not running. Start it with `herdr`"
    if not server.compatible:
        return "Herdr's server and its command differ in version. Restart Herdr"
    if tuple(map(int, re.findall(r"\d+", server.version or "")[:3])) < _OLDEST:
        return f"Herdr {server.version} is too old; 0.8.2 is needed: {INSTALL}"
    return (
        None
        if os.environ.get("HERDR_PANE_ID")
        else "HERDR_PANE_ID is not set. Run this in a Herdr pane"
    )


class Herdr:
    def __init__(self) -> None:
        self._program = executable() or "herdr"
        self._splitting = anyio.Lock()

    async def find(self, name: str) -> str | None:
        agent = (await self._ask("agent", "get", name)).required(*_GONE).agent
        return agent.pane_id if agent else None

    async def open(self, pane_spec: PaneSpec) -> str:
        pane = await self._split(pane_spec)
        start = ("agent", "start", pane_spec.name, "--kind", pane_spec.cli, "--pane", pane)
        for _ in range(_START_ATTEMPTS):
            started = await self._ask(
                *start, "--timeout", "30000", "--", *pane_spec.arguments, patience=40
            )
            code = started.error and started.error.code
            if code != "agent_pane_busy":
                break
            await anyio.sleep(0.5)
        # A start can time out though the agent is usable. Its name was released, so it is put back.
        if code == "timeout" and await self.find(pane):
            await self._ask("agent", "rename", pane, pane_spec.name)
        else:
            started.required("agent_not_ready")
        return pane

    async def look(self, pane: str) -> PaneState:
        agent = (await self._ask("agent", "get", pane)).required(*_GONE).agent
        read = await call(self._program, "pane", "read", pane, "--source", "visible")
        activity = _ACTIVITIES.get(agent.agent_status, "idle") if agent else "gone"
        return PaneState(activity, read.stdout.decode(errors="replace"))

    async def send(self, pane: str, text: str) -> bool:
        until = ("--wait", "--until", "working", "--until", "blocked", "--timeout", "10000")
        response = await self._ask("agent", "prompt", pane, text, *until, patience=20)
        response.required(*_UNCONFIRMED, *_GONE)
        return response.error is None

    async def press_enter(self, pane: str) -> None:
        (await self._ask("agent", "send-keys", pane, "enter")).required(*_GONE)

    async def _split(self, pane_spec: PaneSpec) -> str:
        # As arguments, keys would show in the process list. The pane's own shell supplies them.
        settings = [f"{k}={v}" for k, v in pane_spec.variables.items() if not is_credential(k)]
        caller = os.environ.get("HERDR_PANE_ID", "")
        async with self._splitting:
            panes = (await self._ask("pane", "list")).required().panes
            tab = next((pane.tab_id for pane in panes if pane.pane_id == caller), None)
            ours = [p.pane_id for p in panes if p.tab_id == tab and p.label.startswith("council-")]
            target, direction = (ours[-1], "down") if ours else (caller, "right")
            split = await self._ask(
                *("pane", "split", target, "--direction", direction, "--no-focus"),
                *("--cwd", str(pane_spec.desk)),
                *(word for setting in settings for word in ("--env", setting)),
            )
            opened = split.required().pane
            if opened is None:
                raise AgentError("failed", "Herdr did not say which pane it opened")
            await self._ask("pane", "rename", opened.pane_id, pane_spec.name)
        return opened.pane_id

    async def _ask(self, *arguments: str, patience: float = 10) -> _Response:
        finished = await call(self._program, *arguments, patience=patience)
        said = finished.stderr if finished.returncode else finished.stdout
        try:
            return _Response.model_validate_json(said)
        except ValidationError:
            message = said.decode(errors="replace")[:300]
            return _Response(error=_Refusal(code=f"exit {finished.returncode}", message=message))
