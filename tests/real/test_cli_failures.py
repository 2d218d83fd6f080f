"""How each real agent CLI reports a provider's errors, and what council makes of them."""

import json
import time

import pytest

from council.agents.cli import profile
from council.agents.protocol import AgentError
from support.model_server import Answer, ModelServer, error, good_council
from support.real_clis import CLIS, TWO_SEATS, ask, failure_of, install_real, write_home

pytestmark = pytest.mark.real
SUBSCRIPTION_LIMIT = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": str(int(time.time()) + 7200),
}


def google_limit(period):
    """Google's 429, whose message is the same for each period."""
    kind = "type.googleapis.com/google.rpc."
    details = [
        {"@type": f"{kind}QuotaFailure", "violations": [{"quotaId": f"RequestsPer{period}"}]},
        {"@type": f"{kind}RetryInfo", "retryDelay": "17s"},
    ]
    message = "You exceeded your current quota.\nPlease retry in 17s."
    problem = {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": message, "details": details}
    return Answer(status=429, body={"error": problem})


def failed_response(code):
    event = {"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}}
    return Answer(
        body=f"data: {json.dumps(event)}\n\n", headers={"Content-Type": "text/event-stream"}
    )


SPEND_CAP = Answer(
    status=429,
    headers={"x-codex-rate-limit-reached-type": "workspace_owner_usage_limit_reached"},
    body={"error": {"type": "usage_limit_reached"}},
)
CUT_STREAM = Answer(body=": nothing\n\n", headers={"Content-Type": "text/event-stream"})
FAILURES = {
    "claude, a passing 429": (error(429, "Slow down", kind="rate_limit_error"), "transient"),
    "claude, the plan's limit": (error(429, "No.", headers=SUBSCRIPTION_LIMIT), "quota"),
    "claude, no credit": (error(400, "Your credit balance is too low"), "quota"),
    "claude, overloaded": (error(529, "Overloaded", kind="overloaded_error"), "transient"),
    "claude, a lost connection": (CUT_STREAM, "transient"),
    "claude, a bad request": (error(400, "line 401 is not allowed"), "failed"),
    "codex, at capacity": (failed_response("server_is_overloaded"), "transient"),
    "codex, a stream that disconnects": (CUT_STREAM, "transient"),
    "codex, a spend cap": (SPEND_CAP, "quota"),
    "gemini, the daily limit": (google_limit("Day"), "quota"),
    "gemini, overloaded": (error(503, "Busy", kind="UNAVAILABLE"), "transient"),
}


@pytest.mark.parametrize("case", FAILURES)
def test_a_providers_error_is_told_for_what_it_is(project, case):
    name, (answer, kind) = case.partition(",")[0], FAILURES[case]

    with ModelServer(lambda _: answer) as server:
        install_real(project, server, name)
        project.env["CLAUDE_CODE_OAUTH_TOKEN"] = "subscribed"
        if name == "codex":
            with (project.home / ".codex/config.toml").open("a") as settings:
                settings.write("stream_max_retries = 0\n")
        failure = failure_of(project, name)

    assert failure.kind == kind, failure.reason


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("claude", error(429, "Slow down", kind="rate_limit_error", headers={"retry-after": "17"})),
        ("gemini", google_limit("Minute")),
    ],
)
def test_the_wait_that_a_provider_asks_for_is_handed_to_council(project, name, answer):
    with ModelServer(lambda _: answer) as server:
        install_real(project, server, name)
        failure = failure_of(project, name)

    assert failure.kind == "transient"
    assert 17 <= failure.retry_after < 25
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", CLIS)
def test_a_bad_login_is_named_and_is_not_retried_at_length(project, name):
    refusal = error(401, "invalid api key", kind="authentication_error")

    with ModelServer(lambda _: refusal) as server:
        install_real(project, server, name)
        failure = failure_of(project, name)

    assert failure.kind == "auth"
    assert "Log in with" in failure.reason
    assert len(server.requests) <= 3


def test_a_bad_login_blocks_the_council_with_the_command_that_mends_it(project):
    with ModelServer(lambda _: error(401, "OAuth session expired")) as server:
        install_real(project, server, "claude")
        ran = project.council("review", "app.py", "--json", *TWO_SEATS)

    assert ran.code == 12, ran
    assert "Log in with: claude auth login" in ran.json["seats"][0]["missing"]


def test_gemini_asking_for_manual_authorization_is_logged_out(project):
    with ModelServer() as server:
        install_real(project, server, "gemini")
        login = {"security": {"auth": {"selectedType": "oauth-personal"}}}
        write_home(project, ".gemini/settings.json", login)
        project.env["GOOGLE_CLOUD_PROJECT"] = "licensed"
        failure = failure_of(project, "gemini")

    assert failure.kind == "auth", failure.reason
    assert server.requests == []


def test_a_council_outlasts_an_outage_longer_than_the_clis_own_retries(project):
    def script(request):
        is_down = len(server.requests) <= 12
        return error(529, "Busy", kind="overloaded_error") if is_down else good_council(request)

    with ModelServer(script) as server:
        install_real(project, server, "claude")
        ran = project.council("review", "app.py", *TWO_SEATS)

    assert ran.code == 0, ran
    assert "again in" in ran.stderr


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
def test_a_silent_model_is_given_up_for_council_to_ask_again(project, monkeypatch, name):
    monkeypatch.setattr(profile, "_SHORTEST_SILENCE_SECONDS", 2)

    silence = Answer("Late.", pause=600, delay=0 if name == "codex" else 600)

    with ModelServer(lambda _: silence) as server:
        install_real(project, server, name)
        failure = failure_of(project, name, timeout=1)

    assert failure.kind == "transient", failure.reason


@pytest.mark.parametrize("name", ["claude", "opencode", "hermes"])
def test_a_silent_stream_is_dropped_and_the_model_is_asked_again(project, monkeypatch, name):
    monkeypatch.setattr(profile, "_SHORTEST_SILENCE_SECONDS", 2)

    def script(request):
        return Answer("Late.", pause=100) if len(server.requests) == 1 else Answer("On time.")

    with ModelServer(script) as server:
        install_real(project, server, name)
        try:
            answer = ask(project, name, timeout=1)
        except AgentError as failure:
            # Old versions of opencode leave it to council to ask again.
            assert (name, failure.kind) == ("opencode", "transient")
            answer = ask(project, name, timeout=1)

    assert answer.text.strip() == "On time."
