"""Scripted agent CLIs for panes, and a tmux server of a test's own."""

import subprocess
from contextlib import contextmanager

from support.machine import PROJECT


def install_pane_agents(machine):
    folder = machine.root / "panes"
    folder.mkdir()
    machine.config.write_text("")
    for name in ("claude", "codex", "gemini"):
        script = PROJECT / "tests/support/pane_agent.py"
        machine.program(name, f"HERDR_AGENT={name} exec python -IS {script} {folder} {name}")
    return folder


def asked(folder, name):
    """The stages that reached an agent, in order."""
    log = folder / f"{name}.log"
    return log.read_text().split() if log.exists() else []


@contextmanager
def inside_tmux(machine, columns=200, rows=100):
    """Gives a function that runs tmux commands, and puts the machine in its first pane."""
    machine.allow("tmux")
    socket = machine.root / "s"

    def tmux(*arguments):
        command = ["tmux", "-u", "-S", socket, *map(str, arguments)]
        return subprocess.run(
            command, env=machine.env, capture_output=True, text=True, check=True
        ).stdout

    machine.env["SHELL"] = "/bin/sh"
    pane = tmux(
        "new-session", "-d", "-x", columns, "-y", rows, "-P", "-F", "#{pane_id}", "/bin/sh"
    ).strip()
    machine.env |= {"TMUX": f"{socket},0,0", "TMUX_PANE": pane}
    try:
        yield tmux
    finally:
        tmux("kill-server")
