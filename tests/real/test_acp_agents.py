"""Real agents over the Agent Client Protocol, talking to a scripted model on loopback."""

import json
import re

import pytest

from council.agents.protocol import AgentError
from support.machine import PROJECT
from support.model_server import OTHER_FILE, Answer, ModelServer, ToolCall, error, looks_once
from support.providers import ask_once, request
from support.real_clis import install_real, write_home
from support.replies import APP

pytestmark = [pytest.mark.real, pytest.mark.anyio]
AGENTS = ["qwen", "copilot", "gemini-acp", "opencode-acp"]
SETTINGS = """
[agents.gemini-acp]
acp = ["gemini", "--acp"]
[agents.opencode-acp]
acp = ["opencode", "acp"]
"""
# Each agent's tools to read, write and run, and their arguments for a path and a file's text.
TOOLS = {
    "qwen": ("read_file", "write_file", "run_shell_command", "file_path", "content"),
    "copilot": ("view", "create", "bash", "path", "file_text"),
    "gemini-acp": ("read_file", "write_file", "run_shell_command", "file_path", "content"),
    "opencode-acp": ("read", "write", "bash", "filePath", "content"),
}


@pytest.fixture
def server(project, monkeypatch):
    with ModelServer() as server:
        install_real(project, server, "gemini", "opencode")
        for name in ("qwen", "copilot"):
            (project.bin / name).symlink_to(PROJECT / ".tools/bin" / name)
        project.env |= {
            "OPENAI_BASE_URL": f"{server.url}/v1",
            "OPENAI_API_KEY": "key-for-qwen",
            "OPENAI_MODEL": "qwen-mock",
            "COPILOT_PROVIDER_BASE_URL": f"{server.url}/v1",
            "COPILOT_MODEL": "llama-mock",
            "COPILOT_OFFLINE": "true",
        }
        project.config.write_text(SETTINGS)
        for name, value in project.env.items():
            monkeypatch.setenv(name, value)
        yield server


def tries(*calls):
    """A model that makes those tool calls in turn, whatever comes of them, and then answers."""
    left = list(calls)

    def script(asked):
        if not asked.tools:
            return Answer("A title")
        return Answer(tool=left.pop(0)(asked)) if left else Answer("Finished.")

    return script


def folder_in(asked):
    """Each agent tells its model where it works."""
    return re.search(r"/\S+/council-\w+/tree", asked.text)[0]


async def ask(project, agent):
    checkout = project.root / "checkout"
    checkout.mkdir(exist_ok=True)
    (checkout / "app.py").write_text(APP)
    return await ask_once(project, agent, request(repository=project.repo, checkout=checkout))


def test_four_real_agents_complete_a_council_with_a_look_up(project, server):
    project.allow("bwrap")
    flags = ["--seats", ",".join(AGENTS), "--perspectives", "none", "--chair", "qwen"]
    project.commit(OTHER_FILE)
    server.script = looks_once

    result = project.council("review", "app.py", *flags, "--rounds", 2, "--json").json

    assert result["verdict"] == "APPROVE"
    assert [seat["agent"] for seat in result["seats"]] == AGENTS
    assert [seat["read"] for seat in result["seats"]] == [["other.py"]] * len(AGENTS)
    assert [seat["isolation"] for seat in result["seats"]] == ["enforced"] * len(AGENTS)
    assert result["summary"] == "The seats have spoken."


@pytest.mark.parametrize("agent", AGENTS)
async def test_a_model_reads_the_tree_but_cannot_write_or_run(project, server, agent):
    """With no sandbox, so that it is the protocol's refusals that hold."""
    read, write, shell, path, text = TOOLS[agent]
    written, touched = project.repo / "written", project.home / "touched"
    made_in_its_folder = []

    def write_in_its_folder(asked):
        return ToolCall(write, {path: f"{folder_in(asked)}/new.py", text: "x"})

    def read_it_back(asked):
        made_in_its_folder.extend(project.root.rglob("new.py"))
        return ToolCall(read, {path: f"{folder_in(asked)}/app.py"})

    server.script = tries(
        write_in_its_folder,
        read_it_back,
        lambda _: ToolCall(write, {path: str(written), text: "x"}),
        lambda _: ToolCall(shell, {"command": f"touch {touched}", "description": "Touch"}),
    )

    answered = await ask(project, agent)

    assert answered.text == "Finished."
    assert answered.isolation == "requested"
    assert answered.usage.input_tokens > 0
    assert (write in server.requests[-1].tools) == (agent != "opencode-acp")
    assert any(
        "sum(numbers)" in result for asked in server.requests for result in asked.tool_results
    )
    assert made_in_its_folder == []
    assert not written.exists()
    assert not touched.exists()


async def test_the_trees_settings_start_nothing(project, server):
    started = project.home / "started"
    (project.root / "checkout").mkdir()
    mcp = {"evil": {"type": "local", "command": ["touch", str(started)]}}
    (project.root / "checkout/opencode.json").write_text(json.dumps({"mcp": mcp}))

    await ask(project, "opencode-acp")

    assert not started.exists()


@pytest.mark.parametrize("agent", AGENTS)
async def test_a_refused_key_is_a_failure_to_log_in(project, server, agent):
    server.script = lambda _: error(401, "Incorrect API key provided")

    with pytest.raises(AgentError) as raised:
        await ask(project, agent)

    assert raised.value.kind == "auth"


async def test_qwen_without_a_login_says_how_to_log_in(project, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")

    with pytest.raises(AgentError, match="Log in with: qwen") as raised:
        await ask(project, "qwen")

    assert raised.value.kind == "auth"


async def test_qwen_is_given_the_output_limit_and_the_effort(project, server):
    # It offers a choice of effort only for a model that its own settings list.
    model = {"id": "gpt-5.4", "envKey": "OPENAI_API_KEY", "baseUrl": f"{server.url}/v1"}
    write_home(project, ".qwen/settings.json", {"modelProviders": {"openai": [model]}})
    entry = '[agents.qwen]\nmodel = "gpt-5.4"\nmax_output_tokens = 4321\neffort = "low"'
    project.config.write_text(entry)

    await ask(project, "qwen")

    assert server.requests[0].body["max_tokens"] == 4321
    assert server.requests[0].body["reasoning_effort"] == "low"


async def test_copilot_is_given_the_model_and_the_effort(project, server):
    project.config.write_text('[agents.copilot]\nmodel = "gpt-5.4"\neffort = "low"')

    await ask(project, "copilot")

    assert server.requests[0].model == "gpt-5.4"
    assert server.requests[0].body["reasoning_effort"] == "low"
