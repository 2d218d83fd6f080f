"""Telling a failure that passes from a lost login, an empty account and a plain fault."""

import sys

import anyio
import pytest

from council.agents.cli import profile
from council.agents.cli.agent import CliAgent
from council.agents.cli.catalog import cli_spec
from council.agents.command import CommandAgent
from council.agents.failures import classify, retry_delay
from council.agents.protocol import AgentError, Request

GOOGLE_LIMIT = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("message", "status", "kind"),
    [
        ("Server is temporarily limiting requests (not your usage limit)", None, "transient"),
        ("You've hit your usage limit.", None, "quota"),
        ("You have reached your rate limit", 429, "transient"),
        ("You hit your spend cap set in your workspace", None, "quota"),
        (GOOGLE_LIMIT, 429, "quota"),
        (f"{GOOGLE_LIMIT} Please retry in 12.5s.", 429, "transient"),
        (f"{GOOGLE_LIMIT} RequestsPerDay. Please retry in 12.5s.", 429, "quota"),
        ("Quota exceeded for requests per minute", 429, "transient"),
        ("Your credit balance is too low", 400, "quota"),
        ("API key not valid", 400, "auth"),
        ("the usage limit service is down", 503, "transient"),
        ("overloaded is not a valid name", 400, "failed"),
        ("Error code: 529", None, "transient"),
        ("HTTP 401", None, "auth"),
        ('{"status": 429}', None, "transient"),
        ("cannot parse line 401, column 500", None, "failed"),
        ("cannot make a temporary file: Disk quota exceeded", None, "failed"),
    ],
)
def test_a_message_and_its_status_give_the_kind_of_failure(message, status, kind):
    assert classify(message, status) == kind


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please retry in 12.5s.", 12.5),
        ("Try again in 250ms", 0.25),
        ("try again in 2 minutes", 120),
        ('"retryDelay": "34s"', 34),
        ("Try again at 5:59 PM", None),
    ],
)
def test_the_wait_that_a_message_asks_for_is_read(message, seconds):
    assert retry_delay(message) == seconds


def call(machine, source):
    script = machine.root / "agent.py"
    script.write_text(source)
    agent = CommandAgent((sys.executable, "-IS", str(script)))
    return anyio.run(agent.ask, Request("review", "seat", "run", "", "Hello", 60))


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("\n" * 400 + "1 / 0", "failed"),
        ("unauthorized = 0\n1 / unauthorized", "failed"),
        ("{}['rate_limit']", "failed"),
        ("raise OSError('HTTP Error 401: no such key')", "auth"),
        ("raise SystemExit('429 Too Many Requests')", "transient"),
    ],
)
def test_a_command_is_judged_by_its_error_and_not_by_its_traceback(machine, source, kind):
    with pytest.raises(AgentError) as raised:
        call(machine, source)

    assert raised.value.kind == kind


@pytest.mark.anyio
async def test_a_silent_cli_is_given_up_once_and_then_waited_for(machine, monkeypatch):
    monkeypatch.setattr(profile, "_SHORTEST_SILENCE_SECONDS", 0)
    machine.program("gemini", """sleep 2; echo '{"type": "result", "status": "success"}'""")
    agent = CliAgent(cli_spec("gemini"))
    request = Request("review", "seat", "run", "", "Hello", timeout=3)

    with pytest.raises(AgentError, match="sent no answer") as first:
        await agent.ask(request)
    second = await agent.ask(request)

    assert first.value.kind == "transient"
    assert second.usage.calls == 1


def test_a_reviewing_command_starts_in_an_empty_folder(project):
    seen = project.root / "seen"
    project.script({"seat": "outsider", "shell": f"(ls -A; echo listed) > {seen}"})

    project.council("review", "app.py")

    assert seen.read_text() == "listed\n"
