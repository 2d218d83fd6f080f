"""Councils in Herdr's panes.

To try a real Herdr, run this file from one of its panes with TEST_REAL_HERDR set to its executable.
"""

import json

import pytest
from jsonschema import Draft202012Validator

from support.machine import HERDR_SETTINGS, PROJECT, REAL_HERDR
from support.model_server import OTHER_FILE
from support.panes import asked, install_pane_agents
from support.replies import seat

SCHEMA = PROJECT.parent / "shared/data/herdr/herdr-api.schema.json"
stand_in_only = pytest.mark.skipif(bool(REAL_HERDR), reason="needs the stand-in's faults or log")


@pytest.fixture
def folder(project):
    folder = install_pane_agents(project)
    stand_in = f"python -IS {PROJECT}/tests/support/herdr.py {folder}"
    project.program("herdr", f'exec {REAL_HERDR or stand_in} "$@"')
    project.env |= HERDR_SETTINGS if REAL_HERDR else {"HERDR_ENV": "1", "HERDR_PANE_ID": "w1:p1"}
    return folder


def review_in_panes(project, *flags):
    return project.council("review", "app.py", "--panes", "--json", "--chair", "none", *flags)


def logged(folder, name):
    return [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]


def test_a_council_and_its_followup_share_their_panes(project, folder):
    flags = ("--panes", "--json", "--rounds", 2, "--chair", "claude")

    first = project.council("review", "app.py", *flags).json
    status = project.council("status", "--dir", first["dir"]).json
    followup = project.council("followup", first["run_id"], "And now?")

    assert [seat["name"] for seat in first["seats"]] == ["claude", "codex", "gemini"]
    assert status["complete"]
    assert followup.code == 0, followup
    assert asked(folder, "claude") == ["review", "cross", "chair"] * 2
    if not REAL_HERDR:
        splits = [call for call in logged(folder, "calls") if call[1] == "split"]
        assert [call[4] for call in splits] == ["right", "down", "down"]
        assert all("--no-focus" in call for call in splits)


def test_a_seat_in_a_pane_completes_a_look_up(project, folder):
    project.commit(OTHER_FILE)
    (folder / "claude.fault").write_text("looks")

    ran = review_in_panes(project, "--seats", "claude,codex")

    assert ran.code == 0, ran
    assert seat(ran.json, "claude")["read"] == ["other.py"]
    assert asked(folder, "claude") == ["review", "review"]


@pytest.mark.parametrize(
    ("fault", "timeout", "reason"),
    [("limit", 90, "usage limit"), ("crash", 90, "exited"), ("unfinished", 20, "lacks the marker")],
)
def test_a_seat_that_fails_is_missing_with_its_reason(project, folder, fault, timeout, reason):
    (folder / "codex.fault").write_text(fault)

    ran = review_in_panes(project, "--timeout", timeout, "--rounds", 1)

    assert ran.code == 10, ran
    assert reason in seat(ran.json, "codex")["missing"]
    assert asked(folder, "codex") == ["review"]


@stand_in_only
@pytest.mark.parametrize(
    "fault",
    [
        "swallowed enter",
        "lost prompt",
        "stalled though answered",
        "flickers idle",
        "stays working",
        "start times out",
        "text in the box",
        "busy pane",
    ],
)
def test_a_fault_of_herdrs_costs_no_vote_and_repeats_no_prompt(project, folder, fault):
    (folder / "fault").write_text(fault)

    ran = review_in_panes(project, "--seats", "claude,codex", "--timeout", 60)

    assert ran.code == 0, ran
    assert asked(folder, "codex") == ["review"]


@stand_in_only
@pytest.mark.parametrize("fault", ["trust dialog", "update dialog", "permission dialog"])
def test_a_dialog_is_shown_and_never_answered(project, folder, fault):
    (folder / "fault").write_text(fault)

    ran = review_in_panes(project, "--seats", "claude,codex", "--timeout", 12)

    assert ran.code == 12, ran
    assert "dialog" in seat(ran.json, "codex")["missing"]
    assert "Answer it there" in ran.stderr
    typed = [call[1] for call in logged(folder, "calls") if call[1] in ("prompt", "send-keys")]
    assert typed == ["prompt"] * (2 if fault == "permission dialog" else 1)


@stand_in_only
@pytest.mark.parametrize(("fault", "reason"), [("hung", "timed out"), ("closed", "closed")])
def test_a_hung_or_closed_pane_blocks_a_council_of_two(project, folder, fault, reason):
    (folder / "fault").write_text(fault)

    ran = review_in_panes(project, "--seats", "claude,codex", "--timeout", 12)

    assert ran.code == 12, ran
    assert reason in seat(ran.json, "codex")["missing"]


@stand_in_only
@pytest.mark.skipif(not SCHEMA.exists(), reason="Herdr's schema is not beside the checkout")
def test_the_stand_in_answers_as_herdrs_schema_says(project, folder):
    (folder / "fault").write_text("swallowed enter")
    schema = json.loads(SCHEMA.read_text())

    review_in_panes(project)

    replies = logged(folder, "replies")
    assert replies
    for reply in replies:
        kind = "error" if "error" in reply else "success"
        Draft202012Validator({**schema, "$ref": f"#/schemas/{kind}_response"}).validate(reply)


def test_a_pane_that_tmux_cannot_open_leaves_no_key_on_disk(project):
    install_pane_agents(project)
    refusal = '[ "$1" != split-window ] || { echo no space for new pane >&2; exit 1; }'
    project.program("tmux", refusal)
    project.env |= {"TMUX": "x", "TMUX_PANE": "%0", "ANTHROPIC_API_KEY": "private-value"}

    ran = review_in_panes(project)

    assert ran.code == 12, ran
    assert "no space" in seat(ran.json, "claude")["missing"]
    assert list((project.root / "tmp").iterdir()) == []


def test_the_preflight_names_all_that_is_missing(project):
    ran = project.council("review", "app.py", "--panes")

    assert ran.code == 2
    assert project.calls() == []
    assert "install tmux" in ran.stderr
    assert "two model families" in ran.stderr
    assert "@openai/codex" in ran.stderr
