"""Seats that fail, cost too much or misbehave."""

import pytest

from support.replies import SEATS, objects
from support.reviews import convene, seat_of


def test_four_failed_seats_block(project):
    result = convene(project, {"seat": SEATS[1:], "exit": 1}, threshold=1)

    assert result.exit_code == 12


def test_a_missing_seat_never_lowers_the_threshold(project):
    result = convene(project, {"seat": SEATS[:2], "exit": 1})

    assert result.exit_code == 10
    assert result.tally.threshold == 4
    assert "missing" in result.reason


def test_a_failed_seat_moves_to_another_family(project):
    failing = {"agent": "alpha", "seat": ["contrarian", "chair"], "exit": 1, "stderr": "boom"}

    result = convene(project, failing, chair="alpha")

    assert seat_of(result, "contrarian").agent == "bravo"
    assert "boom" in seat_of(result, "contrarian").replaced[0].reason
    assert result.chair == "bravo"


def test_no_replace_leaves_it_missing(project):
    project.script({"agent": "alpha", "seat": "contrarian", "exit": 1, "stderr": "boom"})

    result = project.council("review", "app.py", "--json", "--no-replace").json

    assert "boom" in result["seats"][0]["missing"]


def test_an_objection_stands_even_if_its_agent_then_crashes(project):
    result = convene(project, objects("contrarian", agent="alpha", exit=1), rounds=1)

    assert seat_of(result, "contrarian").vote == "object"
    assert project.calls(agent="bravo", seat="contrarian") == []


def test_stand_ins_cannot_fake_the_family_quorum_and_resume_restores_it(project):
    blocked = convene(project, {"agent": "bravo", "exit": 1, "stderr": "usage limit reached"})
    project.script()

    resumed = project.council("resume")

    assert blocked.exit_code == 12
    assert resumed.code == 0


def test_an_agent_out_of_quota_is_not_asked_again(project):
    project.seat_agents(agents=("alpha", "bravo", "carol"), agent_settings="concurrency = 1")
    out = {"agent": "alpha", "exit": 1, "stderr": "usage limit reached"}

    result = convene(project, out, rounds=2)

    assert result.exit_code == 0
    assert len(project.calls(agent="alpha")) == 1


def test_a_passing_fault_is_waited_out_in_plain_sight(project):
    project.script({"seat": "outsider", "exit": 1, "stderr": "503 overloaded", "times": 3})

    ran = project.council("review", "app.py", "--json", "--no-replace")

    assert ran.json["tally"]["approve"] == 5
    assert "again in 2 s" in ran.stderr


def test_an_outage_is_waited_out_once_and_not_again_for_each_stand_in(project):
    project.seat_agents(agents=("alpha", "bravo", "carol"))
    outage = {"exit": 1, "stderr": "503 overloaded"}

    convene(project, outage, timeout=4, perspectives=["contrarian", "outsider", "executor"])

    assert len(project.calls(agent="alpha", seat="contrarian")) >= 2
    assert len(project.calls(agent="carol", seat="contrarian")) == 1


def test_max_cost_stops_before_a_call_and_resumes(project):
    project.seat_agents(agent_settings="price = {input = 1000, output = 0}")

    stopped = project.council("review", "app.py", "--json", "--max-cost", 3)
    resumed = project.council("resume", "--max-cost", 100)

    assert stopped.code == 12
    assert 0 < stopped.json["usage"]["cost_usd"] <= 3
    assert resumed.code == 0
    assert len(project.calls()) == 5


def test_an_unknown_cost_is_said_first(project):
    ran = project.council("review", "app.py", "--max-cost", 1)

    assert ran.stderr.index("cannot be known") < ran.stderr.index("Round 1")


@pytest.mark.parametrize("form", ["text", "markdown", "json", "github", "html", "sarif"])
def test_escape_sequences_never_reach_the_terminal(project, form):
    evil = "\x1b]0;owned\x07\x1b[2J\x9b31m[bold red]x[/nope]"
    name = project.write("a\x1b[31m.md", "A plan\n")
    project.script(
        {"seat": "executor", "exit": 1, "stderr": evil},
        objects(SEATS, {"severity": "major", "title": evil, "quote": evil, "path": evil}),
    )

    ran = project.council("review", name, "--format", form)

    assert ran.code == 11
    assert not set("\x1b\x07\x9b") & set(ran.stdout + ran.stderr)


def test_a_seat_cannot_convene_a_council(project):
    said = project.root / "said"
    nested = f"env -u COUNCIL_SEAT council ask Why 2> {said}"
    project.script({"seat": "outsider", "shell": nested})

    project.council("review", "app.py")

    assert "cannot convene" in said.read_text()


def test_a_changed_tree_is_reported(project):
    result = convene(project, {"seat": "outsider", "shell": f"echo x >> {project.repo}/app.py"})

    assert "app.py" in result.problems[0]
