"""An agent CLI in a pane. The prompt and the reply are files, which a short message names."""

import hashlib
import itertools
import time
from contextlib import ExitStack
from pathlib import Path

import anyio

from council.agents.cli.catalog import CLIS, reads_files
from council.agents.cli.profile import basic_variables
from council.agents.file_exchange import Turn, prompt_file
from council.agents.panes import screens
from council.agents.panes.choice import multiplexer, no_multiplexer
from council.agents.panes.multiplexer import PaneSpec, PaneState
from council.agents.protocol import AgentError, Reply, Request
from council.agents.spec import AgentSpec
from council.core.events import Listener, Note
from council.core.text import one_line
from council.system.folders import desks_folder
from council.system.locks import LockedError, locked

_BEAT = 0.4
_SETTLED_SECONDS = 1.2
# A working agent shows a spinner, so a screen that stands still this long has stopped.
_STILL_SECONDS = 3
_RESTLESS_SECONDS = 15


class Pane:
    def __init__(self, pane: str, pane_spec: PaneSpec, listener: Listener) -> None:
        self.desk, self.turns = pane_spec.desk, anyio.Lock()
        self._id, self._name, self._listener = pane, pane_spec.name, listener
        self._last = PaneState("idle", "")
        self._changed_at = time.monotonic()
        self._dialog_shown = False

    async def answer(self, turn: Turn) -> str:
        if turn.answer() is None:  # It may have finished while council was not running.
            await self._deliver(turn)
        while (text := turn.answer()) is None:
            look = await self._look(turn)
            stopped = look.activity == "idle" and self._still_for > _STILL_SECONDS
            refusal = screens.refusal(look.screen, turn.instruction) if stopped else None
            if refusal and turn.answer() is None:
                raise refusal
        return text

    def silence(self, turn: Turn) -> str:
        """Why the deadline passed, as far as can be seen."""
        if self._dialog_shown:
            cause = "a dialog in its pane was not answered"
        else:
            cause = "its file lacks the marker" if turn.reply.exists() else "it wrote no file"
        return f"timed out: {cause}. {self._name} shows: {self._excerpt}"

    async def _deliver(self, turn: Turn) -> None:
        """The message is sent again only if neither the screen nor the desk shows it."""
        for _ in range(2):
            await self._settle(turn)
            if await multiplexer().send(self._id, turn.instruction):
                return
            look = await self._look(turn)
            if turn.reply.exists() or look.activity == "working":
                return
            if screens.shows(look.screen, turn.instruction):
                if not self._dialog_shown:
                    await multiplexer().press_enter(self._id)
                return
        raise AgentError("failed", f"the message never reached {self._name}: {self._excerpt}")

    async def _settle(self, turn: Turn) -> None:
        """Enter would answer a dialog, and text typed during start-up is lost."""
        began = self._changed_at = time.monotonic()
        while True:
            look = await self._look(turn)
            if self._dialog_shown:
                began = time.monotonic()
            elif time.monotonic() - began > _RESTLESS_SECONDS or (
                look.screen.strip() and self._still_for > _SETTLED_SECONDS
            ):
                return

    async def _look(self, turn: Turn) -> PaneState:
        await anyio.sleep(_BEAT)
        look = await multiplexer().look(self._id)
        if look != self._last:
            self._last, self._changed_at = look, time.monotonic()
        if look.activity == "gone" and turn.answer() is None:
            raise AgentError(
                "failed", f"its pane was closed, or it exited. {self._excerpt}".strip()
            )
        is_asking = look.activity == "blocked" or screens.shows_dialog(look.screen)
        if is_asking and not self._dialog_shown:
            notice = f"pane {self._name} is asking something. Answer it there: {self._excerpt}"
            self._listener(Note(notice, warning=True))
        self._dialog_shown = is_asking
        return look

    @property
    def _still_for(self) -> float:
        return time.monotonic() - self._changed_at

    @property
    def _excerpt(self) -> str:
        return one_line(" | ".join(screens.bottom(self._last.screen, 8)), 500)


class PaneAgent:
    """Each seat has a pane of its own, since one conversation could not give two blind reviews."""

    def __init__(self, spec: AgentSpec, listener: Listener, claims: ExitStack) -> None:
        self._spec, self._listener, self._claims = spec, listener, claims
        self._panes: dict[str, Pane] = {}
        self._opening = anyio.Lock()

    async def ask(self, request: Request) -> Reply:
        # Just short of the caller's deadline, so that the reason can say what the pane shows.
        deadline = anyio.current_time() + request.timeout - 0.1
        pane = await self._pane_for(request)
        async with pane.turns:
            with prompt_file(pane.desk, request, reads_files(self._spec)) as turn:
                with anyio.CancelScope(deadline=deadline):
                    return Reply(text=await pane.answer(turn), model=self._spec.model)
                raise AgentError("timeout", pane.silence(turn))

    async def _pane_for(self, request: Request) -> Pane:
        async with self._opening:
            if request.stage == "chair" and self._panes:
                return next(iter(self._panes.values()))
            if request.seat not in self._panes:
                self._panes[request.seat] = await self._take_pane(request)
            return self._panes[request.seat]

    async def _take_pane(self, request: Request) -> Pane:
        """An earlier council's, if it is alive and free; else a new one."""
        if problem := no_multiplexer():
            raise AgentError("unavailable", problem)
        numbers = itertools.count()
        while True:
            pane_spec = self._pane_spec(request, next(numbers))
            if not self._claim(pane_spec.desk):
                continue
            found = await multiplexer().find(pane_spec.name)
            if found is None or (await multiplexer().look(found)).activity != "working":
                return Pane(found or await multiplexer().open(pane_spec), pane_spec, self._listener)

    def _claim(self, desk: Path) -> bool:
        desk.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            self._claims.enter_context(locked(desk.with_suffix(".lock"), patience=0))
        except LockedError:
            return False
        return True

    def _pane_spec(self, request: Request, number: int) -> PaneSpec:
        """The desk keeps its name, so that a CLI asks only once whether to trust it."""
        spec, profile = self._spec, CLIS[self._spec.provider or ""]
        model = f"{spec.model} {spec.effort}" if spec.effort else spec.model
        identity = f"{request.repository} {spec.name} {model} {request.seat} {number}"
        name = f"council-{request.seat[:18]}-{hashlib.sha256(identity.encode()).hexdigest()[:5]}"
        variables = {**basic_variables(), **profile.account(spec.model).variables}
        variables.pop("TERM", None)  # The pane has its own.
        return PaneSpec(
            name=name,
            cli=profile.name,
            arguments=profile.interactive(spec),
            desk=desks_folder() / name,
            variables={**variables, "COUNCIL_SEAT": request.seat},
        )
