"""Councils on the five real agent CLIs, against the scripted server."""

import random

import pytest

from support.model_server import OTHER_FILE, ModelServer, good_council, looks_once, reply
from support.real_clis import CLIS, KEYS, TWO_SEATS, ask, install_real
from support.replies import OPEN_FILE, review

pytestmark = pytest.mark.real


@pytest.mark.parametrize("name", CLIS)
def test_a_cli_carries_300_kb_byte_for_byte(project, name):
    awkward = ["@app.py", "naïve", "$HOME", "`id`", "\\n", "word\n"]
    text = "Read:\n/clear " + " ".join(random.Random(1).choices(awkward, k=53_000)) + "end"

    with ModelServer() as server:
        install_real(project, server, name)
        answer = ask(project, name, prompt=text)

    assert len(text.encode()) > 300_000
    assert [text in request.text for request in server.requests] == [True]
    assert answer.text.strip() == "Done."
    assert answer.usage.input_tokens > 0


def test_all_five_complete_a_council_with_a_look_up_and_no_configuration(project):
    def script(request):
        answer = looks_once(request)
        has_voted = request.stage == "review" and '"vote"' in answer.text
        return reply(review("approve", OPEN_FILE)) if has_voted else answer

    project.allow("bwrap")
    project.commit(OTHER_FILE)

    with ModelServer(script) as server:
        install_real(project, server, *CLIS)
        ran = project.council("review", "app.py", "--json", "--rounds", 2)
        diagnosis = project.council("doctor", "--json").json

    assert ran.code == 0, ran
    assert ran.json["chair"] == "claude:opus"
    assert ran.json["problems"] == []
    seats = ran.json["seats"]
    assert [seat["agent"] for seat in seats] == list(CLIS)
    assert [seat["read"] for seat in seats] == [["other.py"]] * len(CLIS)
    assert {seat["isolation"] for seat in seats} == {"enforced"}
    assert {seat["missed_round_2"] for seat in seats} == {None}
    assert len({seat["family"] for seat in seats}) == 5
    assert all(tool["version"] for tool in diagnosis["tools"] if tool["name"] in CLIS)
    readers = [seat["agent"] for seat in diagnosis["seats"] if seat["reads_files"]]
    assert readers == ["claude", "codex", "opencode"]
    for request in server.requests:
        assert sum(key in str(request.headers) for key in KEYS.values()) <= 1


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("claude", None, ["'effort': 'low'", "'max_tokens': 1234"]),
        ("codex", "gpt-mock", ["'effort': 'low'"]),
        ("gemini", "gemini-2.5-pro", ["'thinkingBudget': 1024", "'maxOutputTokens': 1234"]),
        ("gemini", "gemini-3-flash-preview", ["'thinkingLevel': 'LOW'"]),
        ("opencode", "mock/qwen-mock", ["'reasoning_effort': 'low'", "'max_tokens': 1234"]),
    ],
)
def test_effort_and_the_output_limit_reach_the_model(project, name, model, expected):
    with ModelServer() as server:
        install_real(project, server, name)
        ask(project, name, model=model, effort="low", max_output_tokens=1234)

    sent = str(server.requests[-1].body)
    assert [setting for setting in expected if setting not in sent] == []


def test_a_confirmed_lesson_reaches_only_its_own_hermes_profile(project):
    def script(request):
        raises = "perspective is contrarian" in request.text
        return reply(review("object", OPEN_FILE)) if raises else good_council(request)

    reviewing = ("review", "app.py", "--json", "--rounds", 1, "--no-memory", *TWO_SEATS)
    with ModelServer(script) as server:
        install_real(project, server, "hermes")
        installed = project.council("install", "hermes", "--profiles")
        installed_again = project.council("install", "hermes", "--profiles")
        project.council("confirm", project.council(*reviewing).json["run_id"], "F1")
        project.write("other.py", "print('a new subject')\n")
        server.requests.clear()
        project.council("review", "other.py", *reviewing[2:])

    assert installed.stdout.count("Created") == 5
    assert installed_again.stdout.count("Left alone") == 5
    prompts = [request.text for request in server.requests if request.stage]
    (contrarian,) = [text for text in prompts if "You are the contrarian seat" in text]
    (outsider,) = [text for text in prompts if "You are the outsider seat" in text]
    assert OPEN_FILE["title"] in contrarian
    assert OPEN_FILE["title"] not in outsider
