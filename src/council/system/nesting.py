"""Places in which a council cannot be convened."""

import contextlib
import os

import psutil

from council.errors import CouncilError


def refuse_if_nested() -> None:
    if os.environ.get("COUNCIL_SEAT") or _descends_from_a_reviewer():
        raise CouncilError(
            "this process belongs to a council's seat (COUNCIL_SEAT is set), and a seat cannot "
            "convene another council. Give your own review instead"
        )


def refuse_if_offline() -> None:
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED") == "1":
        raise CouncilError(
            "this is Codex's sandbox, which has no network, so no seat could reach its model. Run "
            "the command outside the sandbox (ask for escalated permissions), or use `council mcp`"
        )


def sandbox_ends_with_command() -> bool:
    """Codex on Linux runs each command in a process namespace, which ends when the command does."""
    with contextlib.suppress(psutil.Error):
        return bool(host_cli()) and psutil.Process(1).name().startswith(("bwrap", "codex"))
    return False


def _descends_from_a_reviewer() -> bool:
    """Some agent CLIs clear the environment of the MCP servers that they start."""
    for ancestor in psutil.Process().parents():
        with contextlib.suppress(psutil.Error):
            # An executor may run a test suite that convenes councils in a clean environment.
            if ancestor.environ().get("COUNCIL_STAGE") in ("review", "cross", "chair"):
                return True
    return False


def host_cli() -> str | None:
    """The agent CLI whose shell this is, by the mark that it leaves in the environment."""
    marks = {
        "claude": "CLAUDECODE",
        "codex": "CODEX_THREAD_ID",
        "gemini": "GEMINI_CLI",
        "opencode": "OPENCODE",
        "hermes": "HERMES_SESSION_ID",
    }
    return next((name for name, variable in marks.items() if os.environ.get(variable)), None)
