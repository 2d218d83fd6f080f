"""Skills, and the MCP server."""

import json
import sys
from contextlib import asynccontextmanager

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


@asynccontextmanager
async def mcp_client(project):
    command = str(project.bin / "council")
    server = StdioServerParameters(command=command, args=["mcp"], env=project.env, cwd=project.repo)
    async with (
        stdio_client(server, errlog=sys.__stderr__) as streams,
        ClientSession(*streams) as it,
    ):
        await it.initialize()
        yield it


async def call(client, name, **arguments):
    """The tool's JSON, or the text of its error."""
    answer = await client.call_tool(f"council_{name}", arguments)
    return answer.content[0].text if answer.is_error else json.loads(answer.content[0].text)


@pytest.mark.anyio
async def test_the_mcp_client_runs_a_council_that_outlives_it(project):
    gate = project.root / "gate"
    project.script(objects(SEATS, shell=f"until test -e {gate}; do sleep 0.05; done"))
    async with mcp_client(project) as client:
        run = (await call(client, "start", file="app.py"))["run_id"]

    async with mcp_client(project) as client:
        early = await call(client, "wait", run_id=run, seconds=0)
        gate.touch()
        late = await call(client, "wait", run_id=run)
        dismissal = await call(client, "dismiss", run_id=run, finding="F1", reason="Guarded")
        cancelling = await call(client, "cancel", run_id=run)

    assert early["state"] == "running"
    assert late["verdict"] == "REJECT"
    assert dismissal["dismissed"] == "F1"
    assert cancelling["cancelled"] is False


@pytest.mark.anyio
async def test_mcp_narrows_focuses_and_reuses_a_review(project):
    project.commit({"src/new.py": "inside = 1\n", "docs/new.md": "Outside\n"})
    wanted = {"commit": "HEAD", "paths": ["src"], "focus": "misnomers", "quick": True}

    async with mcp_client(project) as client:
        run = (await call(client, "start", **wanted))["run_id"]
        result = await call(client, "wait", run_id=run)
        again = await call(client, "start", **wanted, if_changed=True)

    assert [file["path"] for file in result["artifact"]["left_out"]] == ["docs/new.md"]
    assert again["run_id"] == run
    assert ["misnomers" in asked["prompt"] for asked in project.calls()] == [True, True]


@pytest.mark.anyio
async def test_mcp_is_small_and_refuses_what_a_model_may_not_choose(project):
    async with mcp_client(project) as client:
        tools = (await client.list_tools()).tools
        outside = await call(client, "start", file=str(project.config))
        unknown = await call(client, "start", file="app.py", check="make")
        elsewhere = await call(client, "start", pr="http://127.0.0.1:1/a/b/pull/1")

    assert len(tools) == 4
    assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) < 4000
    assert "is not a file in" in outside
    assert "no argument `check`" in unknown
    assert "integer" in elsewhere
    assert not (project.repo / ".council").exists()
