"""Stopping a loop, and going on with it."""

import pytest

from support.loops import BUILDS, CHECK, ONE_STORY, plans, ralph, ralplan
from support.machine import finish, wait_until
from support.replies import SEATS, objects


@pytest.mark.parametrize("how", ["cancel", "kill"])
@pytest.mark.parametrize("phase", ["first check", "stories", "implement", "check", "review"])
def test_stopping_ralph_in_any_phase_loses_nothing(project, phase, how):
    reached = project.root / "reached"
    hang = f"test -e {reached} || {{ touch {reached}; sleep 300; }}"
    check = {"first check": hang, "check": f"test -e built.txt && {{ {hang}; }}"}.get(phase, "true")
    rules = [ONE_STORY, BUILDS, {"stage": "review"}]
    hanging = [
        {**r, "shell": f"{r.get('shell', ':')}; {hang}"} for r in rules if r["stage"] == phase
    ]
    project.script(*hanging, *rules)
    process = project.start("ralph", "build", "--check", check, "--json")
    wait_until(reached.exists)

    project.council("cancel") if how == "cancel" else process.kill()
    stopped = finish(process)
    ran = project.council("resume", "--json")

    assert stopped.code == (10 if how == "cancel" else -9)
    assert ran.code == 0
    assert len(project.calls()) == (3 if "check" in phase else 4)
    kept = project.git("show", f"{ran.json['branch']}:built.txt").split()
    assert len(kept) == len(project.calls(stage="implement"))


@pytest.mark.parametrize("stage", ["plan", "review"])
def test_ralplan_is_cancelled_and_resumed(project, stage):
    project.script({"stage": stage, "sleep": 300, "times": 1})
    process = project.start("ralplan", "a task", "--json")
    wait_until(lambda: project.calls(stage=stage))

    project.council("cancel")
    cancelled = finish(process)
    project.script()
    resumed = project.council("resume")

    assert cancelled.code == 10
    assert cancelled.json["status"] == "cancelled"
    assert resumed.code == 0


def test_an_exhausted_ralph_goes_on_with_a_higher_limit(project):
    ran = ralph(project, BUILDS, objects("architect"), flags=[*CHECK, "--max-iterations", 3])
    assert ran.code == 10
    assert ran.json["status"] == "exhausted"
    assert len(project.calls(stage="implement")) == len(project.calls(stage="review")) == 3
    project.script(BUILDS)

    too_low = project.council("resume", "--max-iterations", 3)
    resumed = project.council("resume", "--max-iterations", 4, "--json")

    assert "Give 4 or more" in too_low.stderr
    assert resumed.json["status"] == "approved"
    assert resumed.json["history"][:3] == ran.json["history"]
    assert len(project.calls(stage="implement")) == len(project.calls(stage="review")) == 4


def test_an_exhausted_ralplan_goes_on_with_a_higher_limit(project):
    rules = [*plans("One", "Two"), objects("critic", times=1)]
    ralplan(project, *rules, flags=["--max-iterations", 1])

    resumed = project.council("resume", "--max-iterations", 2, "--json")

    assert resumed.json["status"] == "approved"
    assert len(project.calls(stage="plan")) == 2


def test_missing_seats_are_asked_again_and_nothing_is_revised(project):
    fails = {"seat": SEATS[:2], "exit": 1}
    blocked = ralplan(project, *plans("One"), fails, flags=["--council", "--no-replace"])
    assert blocked.code == 12
    assert len(project.calls(seat=SEATS[0])) == 2
    project.script()

    resumed = project.council("resume", "--json")

    assert resumed.json["status"] == "approved"
    assert len(project.calls(stage="plan")) == 1
    assert len(project.calls(seat="outsider", stage="review")) == 1


def test_the_budget_covers_the_whole_loop(project):
    project.seat_agents(agent_settings="price = {input = 1000, output = 0}")

    ran = ralplan(project, flags=["--max-cost", 2])
    resumed = project.council("resume", "--max-cost", 50)

    assert ran.code == 12
    assert 0 < ran.json["usage"]["cost_usd"] <= 2
    assert resumed.code == 0
