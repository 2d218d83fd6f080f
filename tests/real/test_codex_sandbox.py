"""A council that Codex starts from inside its own sandbox."""

import re

import pytest

from support.machine import PROJECT
from support.model_server import Answer, ModelServer, ToolCall
from support.real_clis import install_real, run_host

pytestmark = pytest.mark.real

SKILL = (PROJECT / "src/council/hosts/skills/council/SKILL.md").read_text()


def run_in_codex(project, *commands, network):
    """Has Codex run the commands in turn, and gives what it was shown of each."""

    def script(request):
        done = len(request.tool_results)
        if done == len(commands):
            return Answer("Done.")
        return Answer(tool=ToolCall("exec_command", commands[done]))

    seats = project.config.read_text()
    with ModelServer(script) as server:
        install_real(project, server, "codex")
        project.config.write_text(seats)
        run_host(
            project,
            *("codex", "exec", "--sandbox", "workspace-write", "--add-dir", project.root),
            *("-c", f"sandbox_workspace_write.network_access={str(network).lower()}", "go"),
        )
    return server.requests[-1].tool_results


def test_a_detached_council_finishes(project):
    project.script({"stage": "review", "sleep": 8})
    start = {"cmd": "council review app.py --detach", "login": False, "yield_time_ms": 10_000}
    wait = {"cmd": "council wait", "login": False, "yield_time_ms": 30_000}

    started, *waits = run_in_codex(project, start, wait, wait, network=True)

    assert "stays until the run ends" in started
    assert "stays until the run ends" in SKILL
    assert "APPROVE" in waits[-1]


def test_without_a_network_the_error_and_the_skill_give_the_same_advice(project):
    start = {"cmd": "council review app.py --seats codex", "login": False, "yield_time_ms": 30_000}

    (said,) = run_in_codex(project, start, network=False)

    assert re.search("outside the sandbox.*", said)[0] in SKILL
