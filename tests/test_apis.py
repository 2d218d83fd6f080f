"""Each provider's real client, against a scripted server on loopback."""

import json
import socket
import socketserver
import sys
import threading
from contextlib import contextmanager, suppress

import pytest

from council.agents.api.catalog import OPENROUTER_MODELS, PROVIDERS, api_spec, discover_apis
from council.agents.api.clients import build_model
from council.agents.api.http_client import new_http_client
from council.agents.pricing import estimate
from council.errors import CouncilError
from council.settings.agents import resolve
from council.settings.config import Settings, load_settings
from council.settings.seating import seat_council
from support.model_server import (
    ACCESS_TOKEN,
    OTHER_FILE,
    Answer,
    Tokens,
    error,
    good_council,
    looks_once,
    reply,
)
from support.providers import (
    AGENTS,
    ANTHROPIC,
    AZURE,
    BEDROCK,
    CLAUDE_ON_VERTEX,
    DEEPSEEK,
    GOOGLE,
    KEY,
    MISTRAL,
    OLLAMA,
    OPENAI,
    OPENROUTER,
    VERTEX,
    XAI,
    ask_once,
    request,
)
from support.replies import APP, review
from support.wire import chat

pytestmark = pytest.mark.anyio


def lab(url, *lines):
    return "\n".join(["[agents.lab]", f'base_url = "{url}/v1"', 'model = "m"', *lines])


def test_every_provider_completes_a_council_with_a_look_up(project, api):
    project.commit(OTHER_FILE)
    api.script = looks_once
    flags = ["--seats", ",".join(AGENTS), "--perspectives", "none", "--chair", BEDROCK]

    result = project.council("review", "app.py", *flags, "--rounds", 2, "--json").json

    assert result["tally"]["approve"] == len(AGENTS)
    assert [seat["agent"] for seat in result["seats"]] == AGENTS
    assert [seat["read"] for seat in result["seats"]] == [["other.py"]] * len(AGENTS)
    assert result["summary"] == "The seats have spoken."
    assert result["usage"]["calls"] == len(api.requests) == 3 * len(AGENTS) + 1


@pytest.mark.parametrize("name", AGENTS)
async def test_a_reply_has_its_text_tokens_and_cost(machine, api, name):
    api.script = lambda _: Answer("Hello there.", usage=Tokens(1000, 100, cached=600))

    answered = await ask_once(machine, name, request(prefix=APP * 40))

    assert answered.text == "Hello there."
    assert answered.usage.input_tokens == 1000
    assert answered.usage.cached_tokens == 600
    assert answered.usage.output_tokens == 100
    assert (answered.usage.cost_usd > 0) == (name != OLLAMA)


@pytest.mark.parametrize(
    ("name", "path", "header", "credential"),
    [
        (AZURE, "/openai/v1/chat/completions", "authorization", KEY),
        (BEDROCK, "/model/global.anthropic.claude", "authorization", "Credential=test-id/"),
        (VERTEX, "/projects/test-project/locations/global/", "authorization", ACCESS_TOKEN),
        (CLAUDE_ON_VERTEX, "/publishers/anthropic/models/", "authorization", ACCESS_TOKEN),
        (MISTRAL, "/v1/chat/completions", "authorization", KEY),
        (ANTHROPIC, "/v1/messages", "authorization", KEY),
    ],
)
async def test_a_provider_is_called_in_its_own_way(machine, api, name, path, header, credential):
    await ask_once(machine, name)

    assert path in api.requests[0].path
    assert credential in api.requests[0].headers[header]


async def test_azure_uses_a_dated_api_when_one_is_set(machine, api, monkeypatch):
    monkeypatch.setenv("OPENAI_API_VERSION", "2025-04-01-preview")

    await ask_once(machine, "azure:mine")

    assert api.requests[0].path.startswith("/openai/deployments/mine/chat/completions?api-version")
    assert api.requests[0].headers["api-key"] == KEY


async def test_bedrock_takes_an_api_key(machine, api, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "bedrock-key")

    await ask_once(machine, BEDROCK)

    assert api.requests[0].headers["authorization"] == "Bearer bedrock-key"


@pytest.mark.parametrize(
    ("name", "on_the_wire"),
    [
        *((name, '"effort": "low"') for name in (ANTHROPIC, BEDROCK, CLAUDE_ON_VERTEX, OPENROUTER)),
        *((name, '"reasoning_effort": "low"') for name in (OPENAI, XAI, DEEPSEEK, MISTRAL, OLLAMA)),
        ("azure:my-deployment", '"reasoning_effort": "low"'),
        (GOOGLE, 'budget": 2048'),
        (VERTEX, 'level": "low"'),
    ],
)
async def test_effort_is_sent_in_each_apis_own_terms(machine, api, name, on_the_wire):
    await ask_once(machine, name)
    await ask_once(machine, name, effort="low")

    by_default, with_effort = (json.dumps(asked.body).lower() for asked in api.requests)
    assert on_the_wire not in by_default
    assert on_the_wire in with_effort


def test_an_agents_own_effort_beats_the_flag(machine, api):
    machine.config.write_text(f'[agents."{OPENAI}"]\neffort = "high"')
    settings = load_settings(machine.repo, {"effort": "low"})

    assert resolve(OPENAI, settings).effort == "high"
    assert resolve(GOOGLE, settings).effort == "low"


@pytest.mark.parametrize("name", AGENTS)
async def test_an_output_limit_and_headers_reach_the_server(machine, api, name):
    entry = f'[agents."{name}"]\nmax_output_tokens = 4321\nheaders = {{ X-Team = "blue" }}'
    machine.config.write_text(entry)

    await ask_once(machine, name)

    assert 'okens": 4321' in json.dumps(api.requests[0].body)
    assert api.requests[0].headers["x-team"] == "blue"


def test_headers_are_not_stored_with_a_run_and_a_resume_sends_them(project, api):
    settings = project.home / "team.toml"
    settings.write_text(lab(api.url, 'headers = { X-Team = "open-sesame" }'))
    api.script = lambda _: error(401, "Who is open-sesame?")
    blocked = project.council("review", "app.py", "--seats", "lab", "--config", settings)
    api.script = good_council

    resumed = project.council("resume")

    assert blocked.code == 12
    assert resumed.code == 0
    assert {asked.headers["x-team"] for asked in api.requests} == {"open-sesame"}
    files = [path for path in project.root.rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path for path in files if b"open-sesame" in path.read_bytes()] == [settings]


@pytest.mark.parametrize(
    "line",
    ['acp = ["x"]', 'effort = "high"', "max_output_tokens = 9", 'headers = { A = "b" }'],
)
def test_a_repository_cannot_raise_the_cost_or_send_data_elsewhere(machine, line):
    machine.write("council.toml", f"[agents.claude]\n{line}")

    with pytest.raises(CouncilError, match=f"cannot set `agents.claude.{line.split()[0]}`"):
        load_settings(machine.repo)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("claude", 'provider = "deepseek"'),
        (OPENAI, 'model = "gpt-5-pro"'),
        ("local", 'model = "someone/large-model"'),
        ("mine", 'provider = "local:someone/large-model"'),
    ],
)
def test_a_repository_cannot_point_a_built_in_name_at_another_model(machine, name, line):
    machine.write("council.toml", f'[agents."{name}"]\n{line}')

    with pytest.raises(CouncilError, match=f"cannot set `agents.{name}.{line.split()[0]}`"):
        load_settings(machine.repo)


def test_the_settings_of_an_api_hold_when_its_key_seats_it(machine, api):
    machine.config.write_text(f'[agents."{ANTHROPIC}"]\nmax_output_tokens = 4321')

    council = seat_council(load_settings(machine.repo))

    assert council.pool[0].max_output_tokens == 4321


@pytest.mark.parametrize("name", [ANTHROPIC, BEDROCK])
def test_every_call_and_look_up_marks_the_same_prefix_for_the_cache(project, api, name):
    project.commit({"app.py": APP * 40, **OTHER_FILE})
    api.script = looks_once

    project.council("review", "app.py", "--seats", name, "--rounds", 2, "--chair", name)

    contents = [asked.body["messages"][0]["content"] for asked in api.requests]
    assert len(contents) == 16
    assert len({json.dumps(content[:-1]) for content in contents}) == 1
    assert "sum(numbers)" in contents[0][0]["text"]
    assert any("cache_control" in block or "cachePoint" in block for block in contents[0][:-1])


def test_a_council_waits_out_a_limit_and_retries_a_cut_off_reply(project, api):
    troubles = [
        error(429, "Slow down", headers={"Retry-After": "1"}),
        Answer("Let me think", finish="cut off"),
    ]
    api.script = lambda asked: troubles.pop() if troubles else good_council(asked)

    ran = project.council("review", "app.py", "--seats", OPENAI, "--json")

    assert ran.json["tally"]["approve"] == 5
    assert sum(bool(call["error"]) for call in ran.json["calls"]) == 2
    assert "again in 1 s: HTTP 429: Slow down" in ran.stderr


def test_a_server_that_is_not_running_blocks_a_council_without_minutes_of_retries(project, api):
    project.env["OLLAMA_BASE_URL"] = "http://127.0.0.1:1/v1"

    ran = project.council("review", "app.py", "--seats", OLLAMA, "--json")

    assert ran.code == 12
    assert "Check that the server is running" in ran.json["seats"][0]["missing"]
    assert len(ran.json["calls"]) <= 5


def test_a_council_of_cut_off_replies_is_blocked(project, api):
    api.script = lambda _: reply(review("approve"), finish="cut off")

    ran = project.council("review", "app.py", "--seats", OPENAI, "--json")

    assert ran.code == 12
    assert "cut off" in ran.json["seats"][0]["missing"]
    assert len(api.requests) == 10


async def test_a_compatible_server_gets_no_vendors_key_or_price(machine, api):
    machine.config.write_text(lab(api.url))

    answered = await ask_once(machine, "lab")

    assert KEY not in str(api.requests[0].headers)
    assert answered.usage.cost_usd is None


async def test_a_compatible_server_that_never_streams_is_asked_once(machine, api):
    machine.config.write_text(lab(api.url))
    api.script = lambda _: Answer(body=chat.whole(Answer("Whole.", usage=Tokens(9, 2)), "m"))

    answered = await ask_once(machine, "lab")

    assert answered.text == "Whole."
    assert answered.usage.input_tokens == 9
    assert len(api.requests) == 1


@contextmanager
def socks_proxy(to_port):
    """It sends every connection to that port on loopback, whichever host was asked for."""

    def relay(source, target):
        with suppress(OSError):
            while chunk := source.recv(65536):
                target.sendall(chunk)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            for agreement in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(agreement)
            with socket.create_connection(("127.0.0.1", to_port)) as server:
                threading.Thread(target=relay, args=(server, self.request), daemon=True).start()
                relay(self.request, server)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy.server_address[1]
        proxy.shutdown()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
async def test_a_socks_proxy_is_used(machine, api, monkeypatch, scheme):
    machine.config.write_text(lab("http://127.0.0.1:1"))
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name)

    with socks_proxy(api.server_port) as port:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}")
        answered = await ask_once(machine, "lab")

    assert answered.text == "Done."


@pytest.mark.parametrize("name", [name for name, row in PROVIDERS.items() if row.default_model])
def test_a_default_model_is_current_in_the_sdks_list_and_has_a_price(api, name):
    from pydantic_ai.models import known_model_names

    spec = api_spec(name, PROVIDERS[name].default_model)

    assert spec.name in known_model_names()
    assert build_model(spec, new_http_client()).profile.get("deprecation") is None
    assert estimate(spec, 10_000) > 0


@pytest.mark.parametrize(("family", "model"), OPENROUTER_MODELS.items())
def test_a_default_model_of_openrouter_is_its_vendors_and_has_a_price(family, model):
    vendors = f"{family}/{PROVIDERS[family].default_model}"

    assert model.replace(".", "-") == vendors.replace(".", "-")
    assert estimate(api_spec("openrouter", model), 10_000) > 0


def test_a_key_seats_its_vendor_but_a_cloud_account_must_be_named(api):
    found = [spec.provider for spec in discover_apis()]

    assert found == ["anthropic", "openai", "google", "xai", "deepseek", "mistral"]


def test_a_key_that_seats_nobody_is_explained(api, monkeypatch):
    monkeypatch.setitem(sys.modules, "mistralai", None)

    warnings = "\n".join(seat_council(Settings()).warnings)

    assert "mistral needs the `mistral` extra" in warnings
    assert "--seats azure:MODEL" in warnings


@pytest.mark.parametrize(("name", "module"), [(BEDROCK, "boto3"), (MISTRAL, "mistralai")])
def test_a_missing_sdk_names_the_install(api, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    extra = name.partition(":")[0]

    with pytest.raises(CouncilError, match=rf"pip install 'council-review\[{extra}\]'"):
        resolve(name, Settings())


@pytest.mark.parametrize(
    ("name", "variable"),
    [(AZURE, "AZURE_OPENAI_ENDPOINT"), (VERTEX, "GOOGLE_CLOUD_PROJECT"), (XAI, "XAI_API_KEY")],
)
def test_a_missing_variable_is_named(api, monkeypatch, name, variable):
    monkeypatch.delenv(variable)

    with pytest.raises(CouncilError, match=variable):
        resolve(name, Settings())
