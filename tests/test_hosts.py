"""Skills, and the MCP server."""

import json
import sys

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from support.replies import SEATS, objects


def files_under(folder):
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "opencode", "hermes"])
def test_install_repeats_safely_and_uninstalls_cleanly(machine, host):
    before = files_under(machine.home)

    machine.council("install", host)

    installed = files_under(machine.home)
    skills = sorted(path.parent.name for path in installed if path.name == "SKILL.md")
    assert skills == ["council", "ralph", "ralplan"]

    machine.council("install", host)

    assert files_under(machine.home) == installed

    machine.council("install", host, "--uninstall")

    assert files_under(machine.home) == before


def test_install_leaves_other_peoples_files_and_edits_alone(machine):
    theirs = machine.write(".claude/skills/ralph/SKILL.md", "Mine")
    installing = machine.council("install", "claude", "--project")
    edited = machine.repo / ".claude/skills/council/SKILL.md"
    edited.write_text("Note\n" + edited.read_text())

    machine.council("install", "claude", "--project", "--uninstall")

    assert "Left alone" in installing.stdout
    assert set(files_under(machine.repo / ".claude")) == {theirs, edited}


def test_oh_my_claudecode_is_not_shadowed(machine):
    machine.council("install", "claude")
    plugins = {"enabledPlugins": {"oh-my-claudecode@omc": True}}
    (machine.home / ".claude/settings.json").write_text(json.dumps(plugins))

    ran = machine.council("install", "claude")

    skills = sorted(path.name for path in (machine.home / ".claude/skills").iterdir())
    assert "/council:ralph" in ran.stdout
    assert skills == ["council", "council-ralph", "council-ralplan"]


@pytest.mark.anyio
async def test_the_mcp_client_runs_a_council_that_outlives_it(project):
    gate = project.root / "gate"
    project.script(objects(SEATS, shell=f"until test -e {gate}; do sleep 0.05; done"))
    server = StdioServerParameters(
        command=str(project.bin / "council"), args=["mcp"], env=project.env, cwd=project.repo
    )

    async def call(name, **arguments):
        async with (
            stdio_client(server, errlog=sys.__stderr__) as streams,
            ClientSession(*streams) as client,
        ):
            await client.initialize()
            tools = (await client.list_tools()).tools
            assert len(tools) == 4
            assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 3000
            answer = await client.call_tool(f"council_{name}", arguments)
        return answer.content[0].text if answer.is_error else json.loads(answer.content[0].text)

    refusal = await call("start", file=str(project.config))
    run = (await call("start", file="app.py"))["run_id"]

    assert "is not a file in" in refusal
    assert (await call("wait", run_id=run, seconds=0))["state"] == "running"

    gate.touch()

    assert (await call("wait", run_id=run))["verdict"] == "REJECT"
    assert (await call("dismiss", run_id=run, finding="F1", reason="Guarded"))["dismissed"] == "F1"
    assert (await call("cancel", run_id=run))["cancelled"] is False
