"""Each provider's real client, against a scripted server on loopback."""

import time

import pytest

from support.model_server import Answer, ModelServer, Tokens, error, good_council, reply
from support.replies import APP, review

PROVIDERS = {
    "anthropic:claude-sonnet-4-5": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""),
    "openai:gpt-5": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"),
    "google:gemini-2.5-pro": ("GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", ""),
    "openrouter:openai/gpt-5": ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "/v1"),
    "ollama:qwen3": ("UNUSED", "OLLAMA_BASE_URL", "/v1"),
}


def convene(project, agent, script, *flags):
    key, address, path = PROVIDERS[agent]
    with ModelServer(script) as server:
        env = {key: "test-key", address: server.url + path}
        return project.council(
            "review", "app.py", "--seats", agent, "--json", *flags, env=env
        ), server


@pytest.mark.parametrize("agent", PROVIDERS)
def test_a_provider_completes_a_council_with_tokens_and_cost(project, agent):
    def script(request):
        return Answer(good_council(request).text, usage=Tokens(1000, 100, cached=600))

    ran, server = convene(project, agent, script, "--rounds", 2)
    usage = ran.json["usage"]
    assert (ran.code, len(server.requests)) == (0, 11)
    assert (usage["input_tokens"], usage["cached_tokens"], usage["output_tokens"]) == (
        11000,
        6600,
        1100,
    )
    assert usage["cost_usd"] == 0 if agent.startswith("ollama") else usage["cost_usd"] > 0


@pytest.mark.parametrize("agent", list(PROVIDERS)[:4])
@pytest.mark.parametrize(("finish", "reason"), [("cut off", "cut off"), ("refusal", "refused")])
def test_a_cut_off_or_refused_reply_is_no_vote(project, agent, finish, reason):
    ran, _ = convene(project, agent, lambda _: reply(review("approve"), finish=finish))
    assert ran.code == 12 and reason in ran.json["seats"][0]["missing"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (error(401, "invalid api key"), "401"),
        (error(429, "You exceeded your current quota"), "quota"),
        (Answer(body="<html>Maintenance</html>", headers={"Content-Type": "text/html"}), ""),
    ],
)
def test_an_error_blocks_with_its_reason(project, answer, reason):
    ran, server = convene(project, "openai:gpt-5", lambda _: answer)
    assert ran.code == 12 and reason in ran.json["seats"][0]["missing"]
    assert not reason or len(server.requests) <= 5


def test_retry_after_is_honoured(project):
    times = []

    def script(request):
        if "perspective is outsider" in request.text:
            times.append(time.monotonic())
            if len(times) == 1:
                return error(429, "slow down", headers={"Retry-After": "2"})
        return good_council(request)

    assert convene(project, "anthropic:claude-sonnet-4-5", script)[0].json["tally"]["approve"] == 5
    assert times[1] - times[0] >= 2


def test_anthropic_is_told_to_cache_one_shared_prefix(project):
    project.write("app.py", APP * 40)
    _, server = convene(project, "anthropic:claude-sonnet-4-5", good_council, "--rounds", 2)
    first_blocks = [request.body["messages"][0]["content"][0] for request in server.requests]
    assert all(block == first_blocks[0] and "cache_control" in block for block in first_blocks)
    assert "sum(numbers)" in first_blocks[0]["text"]


def test_a_compatible_server_gets_only_its_own_key(project):
    with ModelServer() as server:
        project.config.write_text(
            f'seats = ["lab"]\n[agents.lab]\nbase_url = "{server.url}/v1"\nmodel = "m"'
        )
        ran = project.council(
            "review", "app.py", "--json", env={"OPENAI_API_KEY": "not-for-the-lab"}
        )
    assert (ran.code, ran.json["usage"]["cost_usd"]) == (0, None)
    assert "not-for-the-lab" not in str([request.headers for request in server.requests])
