"""What each provider's real client makes of a server that fails."""

import json

import pytest

from council.agents import silence
from council.agents.api import agent as api_agent
from council.agents.protocol import AgentError
from support.model_server import Answer, Tokens, error, tls_server
from support.providers import (
    AGENTS,
    ANTHROPIC,
    BEDROCK,
    DEEPSEEK,
    GOOGLE,
    KEY,
    MISTRAL,
    ONE_FOR_EACH_SDK,
    OPENAI,
    OPENROUTER,
    VERTEX,
    ask_once,
    connected,
    request,
)

pytestmark = pytest.mark.anyio
SPENT = "You exceeded your current quota, please check your plan and billing details."
# How many events of a stream carry some of the text, but not its end.
UP_TO_THE_TEXT = {ANTHROPIC: 3, OPENAI: 2, GOOGLE: 1, BEDROCK: 2, MISTRAL: 2, OPENROUTER: 2}


def openai_error(status, code, message):
    return Answer(status=status, body={"error": {"code": code, "type": code, "message": message}})


def gemini_429(quota, delay):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    fields = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": SPENT, "details": details}
    return Answer(status=429, body={"error": fields})


def aws_error(status, code, message):
    return Answer(status=status, headers={"x-amzn-ErrorType": code}, body={"message": message})


def moved(name, url):
    """The settings that give that agent another address."""
    provider, _, model = name.partition(":")
    return f'[agents."{name}"]\nprovider = "{provider}"\nmodel = "{model}"\nbase_url = "{url}"'


async def failure(agent, asked=None):
    with pytest.raises(AgentError) as raised:
        await agent.ask(asked or request())
    return raised.value


async def failure_of(machine, name):
    async with connected(machine, name) as agent:
        return await failure(agent)


@pytest.mark.parametrize(
    ("name", "answer", "kind", "reason"),
    [
        (OPENAI, openai_error(401, "invalid_api_key", "Wrong"), "auth", "OPENAI_API_KEY"),
        (OPENAI, openai_error(429, "insufficient_quota", "Pay"), "quota", "HTTP 429: Pay"),
        (OPENAI, error(429, SPENT), "quota", "exceeded your current quota"),
        (OPENAI, openai_error(429, "rate_limit_exceeded", "usage limit"), "transient", "HTTP 429"),
        (OPENAI, openai_error(404, "model_not_found", "None"), "unavailable", "model's name"),
        (
            OPENAI,
            openai_error(400, "context_length_exceeded", "Long"),
            "failed",
            "max_prompt_bytes",
        ),
        (OPENAI, Answer(status=502, body="<h1>Bad gateway</h1>"), "transient", "Bad gateway"),
        (ANTHROPIC, error(529, "Overloaded", kind="overloaded_error"), "transient", "HTTP 529"),
        (ANTHROPIC, error(400, "Your credit balance is too low"), "quota", "credit balance"),
        (ANTHROPIC, error(401, "No", kind="authentication_error"), "auth", "ANTHROPIC_API_KEY"),
        (GOOGLE, gemini_429("RequestsPerDayPerProject", "20s"), "quota", "HTTP 429"),
        (GOOGLE, error(400, "API key not valid", kind="INVALID_ARGUMENT"), "auth", "not valid"),
        (VERTEX, error(403, "Denied", kind="PERMISSION_DENIED"), "auth", "gcloud auth"),
        (BEDROCK, aws_error(429, "ThrottlingException", "Wait"), "transient", "HTTP 429: Wait"),
        (BEDROCK, aws_error(400, "ServiceQuotaExceededException", "Full"), "quota", "Full"),
        (BEDROCK, aws_error(403, "AccessDeniedException", "No"), "auth", "AWS credentials"),
        (DEEPSEEK, error(402, "Insufficient Balance"), "quota", "Insufficient Balance"),
        (MISTRAL, Answer(status=429, body={"message": "Slow down"}), "transient", "Slow down"),
    ],
)
async def test_an_error_is_told_by_its_status_and_codes(machine, api, name, answer, kind, reason):
    api.script = lambda _: answer

    failed = await failure_of(machine, name)

    assert failed.kind == kind
    assert reason in failed.reason
    assert failed.reply.usage.cost_usd == 0


@pytest.mark.parametrize("name", AGENTS)
async def test_no_client_retries_by_itself(machine, api, name):
    api.script = lambda _: error(503, "Unavailable")

    failed = await failure_of(machine, name)

    assert failed.kind == "transient"
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        (GOOGLE, gemini_429("RequestsPerMinutePerProject", "7s")),
        (ANTHROPIC, error(429, "Slow down", headers={"Retry-After": "7"})),
        (OPENAI, error(429, "Slow down", headers={"retry-after-ms": "7000"})),
    ],
)
async def test_a_passing_limit_says_how_long_to_wait(machine, api, name, answer):
    api.script = lambda _: answer

    failed = await failure_of(machine, name)

    assert failed.kind == "transient"
    assert failed.retry_after == 7


@pytest.mark.parametrize("name", [*ONE_FOR_EACH_SDK, OPENROUTER])
async def test_a_web_page_is_no_reply(machine, api, name):
    page = "<html><body>Closed for maintenance</body></html>"
    api.script = lambda _: Answer(body=page, headers={"Content-Type": "text/html"})

    failed = await failure_of(machine, name)

    assert failed.kind == "failed"
    assert "not a reply" in failed.reason


@pytest.mark.parametrize("name", [ANTHROPIC, OPENAI, GOOGLE, BEDROCK, OPENROUTER])
async def test_a_refusal_is_no_reply(machine, api, name):
    api.script = lambda _: Answer("I approve.", finish="refusal")

    failed = await failure_of(machine, name)

    assert failed.kind == "failed"
    assert "refused" in failed.reason


@pytest.mark.parametrize("name", UP_TO_THE_TEXT)
async def test_a_stream_that_ends_early_is_tried_again(machine, api, name):
    api.script = lambda _: Answer("I approve, unless", events=UP_TO_THE_TEXT[name])

    assert (await failure_of(machine, name)).kind == "transient"


@pytest.mark.parametrize("name", ONE_FOR_EACH_SDK)
async def test_a_stream_that_goes_silent_is_given_up(machine, api, monkeypatch, name):
    monkeypatch.setattr(silence, "SHORTEST_SECONDS", 0.3)

    async with connected(machine, name) as agent:
        await agent.ask(request())
        api.script = lambda _: Answer("I approve", events=UP_TO_THE_TEXT[name], hang=600)
        failed = await failure(agent, request(timeout=1))

    assert failed.kind == "transient"
    assert "sent nothing" in failed.reason


async def test_a_model_that_thinks_in_silence_is_given_up_only_once(machine, api, monkeypatch):
    monkeypatch.setattr(silence, "SHORTEST_SECONDS", 0.1)
    api.script = lambda _: Answer("At last.", delay=1.5)

    async with connected(machine, OPENAI) as agent:
        first = await failure(agent, request(timeout=2))
        second = await agent.ask(request(timeout=2))

    assert first.kind == "transient"
    assert second.text == "At last."


@pytest.mark.parametrize("name", [*ONE_FOR_EACH_SDK, OPENROUTER])
async def test_a_cut_off_reply_is_kept_and_tried_once_more(machine, api, name):
    api.script = lambda _: Answer("I appr", finish="cut off", usage=Tokens(1000, 20_000))

    async with connected(machine, name) as agent:
        first, second = await failure(agent), await failure(agent)

    assert first.kind == "transient"
    assert first.reply.text == "I appr"
    assert first.reply.usage.output_tokens == 20_000
    assert second.kind == "failed"
    assert "cut off" in second.reason
    more = 128_000 if "claude" in name else 40_000
    assert f": {more}" in json.dumps(api.requests[1].body)


async def test_a_reply_that_spent_the_models_whole_limit_is_not_tried_again(machine, api):
    api.script = lambda _: Answer("I appr", finish="cut off", usage=Tokens(1000, 128_000))

    failed = await failure_of(machine, ANTHROPIC)

    assert api.requests[0].body["max_tokens"] == 128_000
    assert failed.kind == "failed"


async def test_the_persons_own_output_limit_is_never_passed(machine, api):
    machine.config.write_text(f'[agents."{OPENAI}"]\nmax_output_tokens = 500')
    api.script = lambda _: Answer("I appr", finish="cut off")

    failed = await failure_of(machine, OPENAI)

    assert failed.kind == "failed"
    assert "max_output_tokens" in failed.reason


async def test_a_key_or_header_that_the_server_repeats_is_not_shown(machine, api):
    machine.config.write_text(f'[agents."{OPENAI}"]\nheaders = {{ X-Team = "Bearer open-sesame" }}')
    api.script = lambda _: error(401, f"Neither {KEY} nor open-sesame is known")

    failed = await failure_of(machine, OPENAI)

    assert "Neither [secret] nor [secret] is known" in failed.reason


@pytest.mark.parametrize("name", ONE_FOR_EACH_SDK)
async def test_a_server_that_was_never_there_is_soon_given_up(machine, api, monkeypatch, name):
    monkeypatch.setattr(api_agent, "_LONGEST_WAIT_FOR_A_SERVER", 1e-6)
    machine.config.write_text(moved(name, "http://127.0.0.1:1"))

    async with connected(machine, name) as agent:
        first, second = await failure(agent), await failure(agent)

    assert first.kind == "transient"
    assert second.kind == "unavailable"
    assert "no connection to 127.0.0.1:1" in second.reason


async def test_a_server_that_goes_down_is_waited_for(machine, api, monkeypatch):
    monkeypatch.setattr(api_agent, "_LONGEST_WAIT_FOR_A_SERVER", 1e-6)
    api.script = lambda _: Answer("Done.", headers={"Connection": "close"})

    async with connected(machine, OPENAI) as agent:
        await agent.ask(request())
        api.shutdown()
        api.server_close()
        first, second = await failure(agent), await failure(agent)

    assert (first.kind, second.kind) == ("transient", "transient")


@pytest.mark.parametrize(
    ("name", "variable"), [(OPENAI, "SSL_CERT_FILE"), (BEDROCK, "AWS_CA_BUNDLE")]
)
def test_a_companys_certificate_is_refused_until_its_authority_is_named(
    project, api, name, variable
):
    gateway, certificate, _ = tls_server(project)
    project.config.write_text(moved(name, gateway.url))

    with gateway:
        refused = project.council("review", "app.py", "--seats", name, "--json")
        resumed = project.council("resume", env={variable: str(certificate)})

    assert refused.code == 12
    assert variable in refused.json["seats"][0]["missing"]
    assert resumed.code == 0


async def test_a_proxy_of_an_unknown_kind_is_named(machine, api, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://user:password@127.0.0.1:1")

    failed = await failure_of(machine, OPENAI)

    assert failed.kind == "unavailable"
    assert "ALL_PROXY" in failed.reason
    assert "password" not in failed.reason


@pytest.mark.parametrize(
    ("name", "variables", "advice"),
    [
        (BEDROCK, {"AWS_ACCESS_KEY_ID": ""}, "AWS credentials"),
        (BEDROCK, {"AWS_REGION": ""}, "AWS_REGION"),
        # A missing file and not an unset variable, which would start a search for credentials.
        (VERTEX, {"GOOGLE_APPLICATION_CREDENTIALS": "missing.json"}, "gcloud auth"),
    ],
)
async def test_a_cloud_without_credentials_says_how_to_log_in(
    machine, api, monkeypatch, name, variables, advice
):
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)

    failed = await failure_of(machine, name)

    assert failed.kind == "auth"
    assert advice in failed.reason


@pytest.mark.parametrize(
    ("refused", "field"), [("stream", "stream"), ("think", "reasoning_effort")]
)
async def test_a_server_that_refuses_an_option_is_asked_without_it(machine, api, refused, field):
    refusal = error(400, f"This model does not support {refused}ing")
    api.script = lambda asked: refusal if asked.body.get(field) else Answer("Done.")

    answered = await ask_once(machine, OPENAI, effort="high")

    assert answered.text == "Done."
    assert len(api.requests) == 2
