"""tmux."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path

import anyio

from council.agents.panes import screens
from council.agents.panes.multiplexer import PaneSpec, PaneState, call
from council.agents.protocol import AgentError

INSTALL = "sudo apt install tmux (or: brew install tmux)"
_NAME = "@council"
_BEAT = 0.4
_BEATS_TO_APPEAR = 10


class Tmux:
    def __init__(self) -> None:
        self._caller = os.environ.get("TMUX_PANE", "")
        self._splitting = anyio.Lock()

    async def find(self, name: str) -> str | None:
        listed = await _tmux("list-panes", "-a", "-F", f"#{{pane_id}} #{{pane_dead}} #{{{_NAME}}}")
        rows = (line.split() for line in listed.splitlines())
        return next((row[0] for row in rows if row[1:] == ["0", name]), None)

    async def open(self, pane_spec: PaneSpec) -> str:
        launcher = _launcher(pane_spec)
        try:
            return await self._split(pane_spec, launcher)
        except BaseException:
            Path(launcher).unlink(missing_ok=True)  # It holds keys, and may never have run.
            raise

    async def _split(self, pane_spec: PaneSpec, launcher: str) -> str:
        command = ["/bin/sh", "-c", 'exec /usr/bin/env -i TERM="$TERM" /bin/sh "$0"', launcher]
        async with self._splitting:
            listed = await _tmux(
                "list-panes", "-t", self._caller, "-F", f"#{{pane_id}} #{{{_NAME}}}"
            )
            ours = [line.split()[0] for line in listed.splitlines() if len(line.split()) > 1]
            beside = ["-v", "-t", ours[-1]] if ours else ["-h", "-t", self._caller]
            pane = (
                await _tmux("split-window", "-d", *beside, "-P", "-F", "#{pane_id}", *command)
            ).strip()
            await _tmux(
                *("set-option", "-p", "-t", pane, _NAME, pane_spec.name, ";"),
                *("set-option", "-p", "-t", pane, "remain-on-exit", "on", ";"),
                *("select-pane", "-t", pane, "-T", pane_spec.name, ";"),
                *("select-layout", "-E", "-t", pane),
            )
        return pane

    async def look(self, pane: str) -> PaneState:
        shown = await call(
            *("tmux", "display-message", "-p", "-t", pane, "#{pane_dead}", ";"),
            *("capture-pane", "-p", "-J", "-t", pane),
        )
        dead, _, screen = shown.stdout.decode(errors="replace").partition("\n")
        if shown.returncode or dead != "0":
            return PaneState("gone", screen)
        return PaneState("working" if "esc to interrupt" in screen.lower() else "idle", screen)

    async def send(self, pane: str, text: str) -> bool:
        buffer = f"council{pane}"
        await _tmux(
            "set-buffer",
            "-b",
            buffer,
            "--",
            text,
            ";",
            "paste-buffer",
            "-dp",
            "-b",
            buffer,
            "-t",
            pane,
        )
        for _ in range(_BEATS_TO_APPEAR):
            await anyio.sleep(_BEAT)
            typed = (await self.look(pane)).screen
            if screens.shows(typed, text):
                break
        if not screens.shows(typed, text) or screens.shows_dialog(typed):
            return False
        await self.press_enter(pane)
        for _ in range(_BEATS_TO_APPEAR // 2):
            await anyio.sleep(_BEAT)
            changed = (await self.look(pane)).screen != typed
            if changed and not screens.ends_with(await self._above_cursor(pane), text):
                return True
        return False

    async def press_enter(self, pane: str) -> None:
        await _tmux("send-keys", "-t", pane, "Enter")

    async def _above_cursor(self, pane: str) -> str:
        row = (await _tmux("display-message", "-p", "-t", pane, "#{cursor_y}")).strip()
        return await _tmux("capture-pane", "-p", "-E", row, "-t", pane)


async def _tmux(*arguments: str) -> str:
    finished = await call("tmux", *arguments)
    if finished.returncode:
        raise AgentError("failed", f"tmux: {finished.stderr.decode(errors='replace').strip()}")
    return finished.stdout.decode(errors="replace")


def _launcher(pane_spec: PaneSpec) -> str:
    """A private script that removes itself. As arguments, keys would show in the process list."""
    exports = (
        f"export {name}={shlex.quote(value)}"
        for name, value in pane_spec.variables.items()
        if name.isidentifier()
    )
    start = shlex.join([shutil.which(pane_spec.cli) or pane_spec.cli, *pane_spec.arguments])
    lines = ['/bin/rm -f "$0"', *exports, f"cd {shlex.quote(str(pane_spec.desk))} && exec {start}"]
    with tempfile.NamedTemporaryFile("w", prefix="council-", delete=False) as script:
        script.write("\n".join(lines) + "\n")
    return script.name
