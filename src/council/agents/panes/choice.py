"""Which multiplexer the person is in."""

import os
import shutil
from functools import cache

from council.agents.panes import herdr, tmux
from council.agents.panes.multiplexer import Multiplexer


def in_herdr() -> bool:
    return os.environ.get("HERDR_ENV") == "1"


def no_multiplexer() -> str | None:
    """Why no pane can be opened, and what to do."""
    if in_herdr():
        return herdr.not_ready()
    if os.environ.get("TMUX") and shutil.which("tmux"):
        return None
    start = "Start `tmux`" if shutil.which("tmux") else f"Install tmux: {tmux.INSTALL}"
    return f"this terminal is inside neither Herdr nor tmux. {start}. For Herdr, {herdr.INSTALL}"


@cache
def multiplexer() -> Multiplexer:
    """One for all agents, so that they split the window in turn."""
    return herdr.Herdr() if in_herdr() else tmux.Tmux()
