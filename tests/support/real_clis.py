"""The real agent CLIs from .tools, set up on a test's machine to talk only to a scripted server."""

import json
import os
import subprocess
from unittest import mock

import anyio
import pytest

from council.agents.cli.agent import CliAgent
from council.agents.cli.catalog import cli_spec
from council.agents.protocol import AgentError, Request
from support.machine import PROJECT
from support.model_server import Answer, ToolCall

# `scripts/install-agent-clis --oldest` says how to test the oldest versions that council seats.
TOOLS = PROJECT / os.environ.get("TEST_AGENT_CLIS", ".tools")
TWO_SEATS = ("--perspectives", "contrarian,outsider", "--chair", "none")
CLIS = ("claude", "codex", "gemini", "opencode", "hermes")
KEYS = {"claude": "key-for-claude", "codex": "key-for-codex", "gemini": "key-for-gemini"}


def install_real(machine, server, *names):
    machine.allow("node")
    machine.config.write_text("")
    # Whatever else a CLI tries to reach, such as its telemetry, ends at the scripted server.
    machine.env |= dict.fromkeys(
        ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), server.url
    )
    machine.env |= dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost")
    for name in names:
        program = TOOLS / "bin" / name
        assert program.exists(), "run scripts/install-agent-clis"
        (machine.bin / name).symlink_to(program)
        variables, settings_file, settings = _set_up(name, server.url)
        machine.env |= variables
        (machine.home / settings_file).parent.mkdir(parents=True, exist_ok=True)
        (machine.home / settings_file).write_text(
            settings if isinstance(settings, str) else json.dumps(settings)
        )


def _set_up(name, url):
    if name == "claude":
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEYS[name]}
        accepted = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEYS[name]]},
        }
        return variables, ".claude.json", accepted
    if name == "codex":
        provider = (
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\nenv_key = "MOCK_KEY"'
        )
        return (
            {"MOCK_KEY": KEYS[name]},
            ".codex/config.toml",
            f'model = "gpt-mock"\nmodel_provider = "mock"\n{provider}\n',
        )
    if name == "gemini":
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        }
        return (
            {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEYS[name]},
            ".gemini/settings.json",
            settings,
        )
    if name == "opencode":
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "k"},
            "models": {"qwen-mock": {"variants": {"low": {"reasoningEffort": "low"}}}},
        }
        settings = {"model": "mock/qwen-mock", "provider": {"mock": provider}}
        return {"OPENCODE_DISABLE_MODELS_FETCH": "1"}, ".config/opencode/opencode.json", settings
    model = {
        "provider": "custom",
        "default": "llama-mock",
        "base_url": f"{url}/v1",
        "api_key": "k",
        "context_length": 400000,
    }
    return (
        {},
        ".hermes/config.yaml",
        "model:\n" + "".join(f"  {k}: {v}\n" for k, v in model.items()),
    )


def run_host(machine, *argv):
    options = {"cwd": machine.repo, "env": machine.env, "stdin": subprocess.DEVNULL}
    ran = subprocess.run(argv, capture_output=True, text=True, timeout=200, **options)
    assert ran.returncode == 0, ran
    return ran.stdout


def ask(machine, name, *, prompt="Say something.", stage="review", timeout=200, calls=1, **spec):
    """Call a CLI directly, which spares a test the rest of a council. Gives the last reply."""
    request = Request(stage, "seat", "run", "", prompt, timeout, machine.repo)
    replies = []

    async def call(agent):
        replies.append(await agent.ask(request))

    async def call_all():
        agent = CliAgent(cli_spec(name).copy_with(**spec))
        if calls == 1:
            # Outside a task group, which would wrap its error.
            await call(agent)
            return
        async with anyio.create_task_group() as tasks:
            for _ in range(calls):
                tasks.start_soon(call, agent)

    with mock.patch.dict(os.environ, machine.env, clear=True):
        anyio.run(call_all)
    return replies[-1]


def failure_of(machine, name, **options):
    with pytest.raises(AgentError) as raised:
        ask(machine, name, **options)
    return raised.value


def write_home(machine, name, content):
    """Write a file in the person's home folder. Anything but text is written as JSON."""
    path = machine.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def shell_call(name, command):
    """The answer with which a model runs a command through that CLI."""
    tool, key = {
        "claude": ("Bash", "command"),
        "codex": ("exec_command", "cmd"),
        "gemini": ("run_shell_command", "command"),
        "opencode": ("bash", "command"),
        "hermes": ("terminal", "command"),
    }[name]
    # Old versions of opencode require it.
    description = {"description": "Run it"} if name == "opencode" else {}
    return Answer(tool=ToolCall(tool, {key: command, **description}))
