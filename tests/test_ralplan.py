"""Plan until approved."""

from pathlib import Path

import pytest

from support.machine import finish, wait_until
from support.replies import SEATS, objects, review

NO_EXPIRY = {"severity": "major", "title": "Tokens never expire", "quote": "Keep tokens"}


def plans(*texts):
    return [{"stage": "plan", "reply": f"# Plan\n{text}", "times": 1} for text in texts]


def ralplan(project, *rules, flags=(), **options):
    project.script(*rules)
    return project.council("ralplan", "design the auth system", "--json", *flags, **options)


@pytest.mark.parametrize(
    ("flags", "seats"), [([], ["architect", "critic"]), (["--council"], SEATS)]
)
def test_a_plan_is_revised_and_reviewed_again(project, flags, seats):
    objection = objects(seats[: len(seats) // 2], NO_EXPIRY, times=len(seats) // 2)
    ran = ralplan(project, *plans("Keep tokens", "Expire tokens"), objection, flags=flags)
    assert (ran.code, ran.json["status"], ran.json["iterations"]) == (0, "approved", 2)
    assert [(i["opened"], i["closed"]) for i in ran.json["history"]] == [
        ([NO_EXPIRY["title"]], []),
        ([], [NO_EXPIRY["title"]]),
    ]
    text = Path(ran.json["plan"]).read_text()
    assert "pending approval" in text and "Expire tokens" in text
    assert NO_EXPIRY["title"] in project.calls(stage="plan")[1]["prompt"]
    reviews = project.calls(stage="review")
    assert sorted(call["seat"] for call in reviews) == sorted(seats * 2)
    assert all(
        said in reviews[-1]["prompt"] for said in ("E1 [major] Tokens never", "+Expire tokens")
    )
    assert project.git("status", "--porcelain") == ""
    assert project.council("show", "--json").json == ran.json


def test_never_approved_ends_at_the_limit_with_the_best_version(project):
    rules = [objects("architect", NO_EXPIRY), objects("critic", NO_EXPIRY, when="Version 3")]
    ran = ralplan(
        project,
        *plans("Version 1", "Version 2", "Version 3"),
        *rules,
        flags=["--max-iterations", 3],
    )
    assert (ran.code, ran.json["status"], len(project.calls(stage="plan"))) == (10, "exhausted", 3)
    assert all(
        said in Path(ran.json["plan"]).read_text()
        for said in ("not approved", "Version 2", "Still open")
    )


def test_a_rejected_plan_starts_over_and_an_unchanged_one_stalls(project):
    ran = ralplan(project, {"stage": "plan", "reply": "# Same"}, objects(["architect", "critic"]))
    assert (ran.json["status"], ran.json["iterations"], len(project.calls(stage="review"))) == (
        "stalled",
        3,
        2,
    )
    assert "another approach" in project.calls(stage="plan")[1]["prompt"]


def test_growth_is_bounded(project):
    ran = ralplan(
        project, *plans("Short"), {"stage": "plan", "reply": "More. " * 3000}, objects("critic")
    )
    assert ran.json["status"] == "stalled" and "has grown" in ran.json["reason"]


def test_a_finding_called_unresolved_stays_open(project):
    denial = review("object", earlier=[{"finding": "E1", "resolved": False}])
    rules = [
        objects("critic", NO_EXPIRY, times=1),
        {"stage": "review", "seat": "critic", "reply": denial},
    ]
    ran = ralplan(project, *plans("One", "Two"), *rules, flags=["--max-iterations", 2])
    assert [finding["title"] for finding in ran.json["open_findings"]] == [NO_EXPIRY["title"]]


def test_missing_seats_are_asked_again_and_nothing_is_revised(project):
    ran = ralplan(
        project, *plans("One"), {"seat": SEATS[:2], "exit": 1}, flags=["--council", "--no-replace"]
    )
    assert (ran.code, len(project.calls(seat=SEATS[0]))) == (12, 2)
    project.script()
    assert project.council("resume", "--json").json["status"] == "approved"
    assert (
        len(project.calls(stage="plan")) == len(project.calls(seat="outsider", stage="review")) == 1
    )


def test_the_person_asks_for_changes_and_approves(project):
    ran = ralplan(
        project,
        *plans("One", "Two"),
        flags=["--interactive", "--deliberate"],
        stdin="Use passkeys\napprove\n",
    )
    assert (ran.json["approval"], ran.json["iterations"], len(project.calls(stage="review"))) == (
        "given",
        2,
        4,
    )
    assert all(
        said in project.calls(stage="plan")[1]["prompt"] for said in ("Use passkeys", "Pre-mortem")
    )


@pytest.mark.parametrize("stage", ["plan", "review"])
def test_cancel_and_resume(project, stage):
    project.script({"stage": stage, "sleep": 300, "times": 1})
    process = project.start("ralplan", "a task", "--json")
    wait_until(lambda: project.calls(stage=stage))
    project.council("cancel")
    cancelled = finish(process)
    assert (cancelled.code, cancelled.json["status"]) == (10, "cancelled")
    project.script()
    assert project.council("resume").code == 0


def test_the_budget_covers_the_whole_loop(project):
    project.seat_agents(agent_settings="price = {input = 1000, output = 0}")
    ran = ralplan(project, flags=["--max-cost", 2])
    assert ran.code == 12 and 0 < ran.json["usage"]["cost_usd"] <= 2
    assert project.council("resume", "--max-cost", 50).code == 0


def test_flags_and_the_task(project):
    assert project.council("ralplan", "a task", "--counsel").code == 2
    assert project.council("ralplan").code == 2
    assert (project.council("ralplan", "--dry-run", "a task").code, project.calls()) == (0, [])
    assert "security" in project.council("ralplan", "--auto-council", "add a login page").stderr
    assert len(project.calls(stage="review")) == 5


def test_no_loop_accepts_the_advisory_model(project):
    project.config.write_text('[agents.mine]\ncommand = ["true"]')
    assert "advisory" in project.council("ralplan", "a task", "--planner", "mine").stderr
