"""Plan until approved."""

from pathlib import Path

import pytest

from support.loops import last_prompt, plans, ralplan, resolves
from support.replies import SEATS, objects, review

NO_EXPIRY = {
    "severity": "major",
    "title": "Tokens never expire",
    "detail": "A stolen token works " + "for ever and " * 60 + "a day.",
    "quote": "Keep tokens",
}
PANEL = ["architect", "critic"]


@pytest.mark.parametrize(("flags", "seats"), [([], PANEL), (["--council"], SEATS)])
def test_a_plan_is_revised_and_reviewed_again(project, flags, seats):
    objection = objects(seats[: len(seats) // 2], NO_EXPIRY, times=len(seats) // 2)
    approval = resolves("F1", when="Expire tokens")

    ran = ralplan(project, *plans("Keep tokens", "Expire tokens"), objection, approval, flags=flags)

    assert ran.code == 0
    assert ran.json["status"] == "approved"
    assert [each["opened"] for each in ran.json["history"]] == [[NO_EXPIRY["title"]], []]
    assert [each["closed"] for each in ran.json["history"]] == [[], [NO_EXPIRY["title"]]]
    assert "pending approval" in Path(ran.json["plan"]).read_text()
    assert "Expire tokens" in Path(ran.json["plan"]).read_text()
    assert NO_EXPIRY["detail"] in last_prompt(project, "plan")
    assert sorted(call["seat"] for call in project.calls(stage="review")) == sorted(seats * 2)
    assert "F1 [major] Tokens never" in last_prompt(project, "review")
    assert NO_EXPIRY["detail"] in last_prompt(project, "review")
    assert "+Expire tokens" in last_prompt(project, "review")
    assert project.git("status", "--porcelain") == ""
    assert project.council("show", "--json").json == ran.json


def test_reviewers_see_the_code_that_a_plan_names(project):
    ralplan(project, *plans("Guard the division in app.py"))

    assert "return total / len(numbers)" in last_prompt(project, "review")
    assert '{"look":' in last_prompt(project, "review")


def test_never_approved_ends_at_the_limit_with_the_best_version(project):
    rules = [objects("architect", NO_EXPIRY), objects("critic", NO_EXPIRY, when="Version 3")]
    versions = plans("Version 1", "Version 2", "Version 3")

    ran = ralplan(project, *versions, *rules, flags=["--max-iterations", 3])

    assert ran.code == 10
    assert ran.json["status"] == "exhausted"
    assert len(project.calls(stage="plan")) == 3
    text = Path(ran.json["plan"]).read_text()
    assert "not approved" in text
    assert "Version 2" in text
    assert "Still open" in text


@pytest.mark.parametrize(("rethinking", "starts_again"), [(["critic"], False), (PANEL, True)])
def test_a_rejected_plan_starts_again_only_if_most_seats_say_so(project, rethinking, starts_again):
    reply = review("object", NO_EXPIRY, rethink=True)
    rethink = {"stage": "review", "seat": rethinking, "reply": reply}

    ran = ralplan(project, {"stage": "plan", "reply": "# Same"}, rethink, objects(PANEL, NO_EXPIRY))

    assert ran.json["history"][0]["verdict"] == "REJECT"
    assert ("another approach" in last_prompt(project, "plan")) == starts_again
    assert ran.json["status"] == "stalled"
    assert ran.json["iterations"] == 3
    assert len(project.calls(stage="review")) == 2


def test_growth_is_bounded_by_a_limit_that_the_planner_knew_from_the_start(project):
    grows = {"stage": "plan", "reply": "More. " * 3000}

    ran = ralplan(project, *plans("Short"), grows, objects("critic"))

    assert "may not pass 16000 bytes" in project.calls(stage="plan")[0]["prompt"]
    assert ran.json["status"] == "stalled"
    assert "its limit is 16,000" in ran.json["reason"]


def test_a_long_first_version_is_kept_and_can_be_mended(project):
    long = "More. " * 3000

    ran = ralplan(project, *plans(long, f"{long} Mended."), objects("critic", times=1))

    assert ran.json["status"] == "approved"
    assert len(project.calls(stage="plan")) == 2


def test_the_planner_gets_whole_file_names_from_the_top_down(project):
    deep = [f"a/deep/folder/of/the/project/number-{n:03}.py" for n in range(200)]
    project.commit(dict.fromkeys([*deep, "zebra.py"], ""))

    task = project.council("ralplan", "a task", "--dry-run", "--json").json["seats"][0]["task"]

    listed = {line.strip() for line in task.splitlines() if line.startswith("    a/")}
    assert listed < set(deep)
    assert "zebra.py" in task
    assert f"(and {len(deep) - len(listed)} other files)" in task
    assert project.calls() == []


def test_a_finding_called_unresolved_stays_open(project):
    denial = review("object", earlier=[{"finding": "F1", "resolved": False}])
    rules = [
        objects("critic", NO_EXPIRY, times=1),
        {"stage": "review", "seat": "critic", "reply": denial},
    ]

    ran = ralplan(project, *plans("One", "Two"), *rules, flags=["--max-iterations", 2])

    assert [finding["title"] for finding in ran.json["open_findings"]] == [NO_EXPIRY["title"]]


def test_the_person_asks_for_changes_and_approves(project):
    flags = ["--interactive", "--deliberate"]

    ran = ralplan(project, *plans("One", "Two"), flags=flags, stdin="Use passkeys\napprove\n")

    assert ran.json["approval"] == "given"
    assert ran.json["iterations"] == 2
    assert len(project.calls(stage="review")) == 4
    assert "Use passkeys" in last_prompt(project, "plan")
    assert "Pre-mortem" in last_prompt(project, "plan")


@pytest.mark.parametrize("arguments", [["a task", "--counsel"], []])
def test_an_unknown_flag_or_no_task_is_refused(project, arguments):
    assert project.council("ralplan", *arguments).code == 2


def test_auto_council_seats_five_for_a_task_that_needs_them(project):
    ran = project.council("ralplan", "--auto-council", "add a login page")

    assert "security" in ran.stderr
    assert len(project.calls(stage="review")) == 5


def test_no_loop_accepts_the_advisory_model(project):
    project.config.write_text('[agents.mine]\ncommand = ["true"]')

    ran = project.council("ralplan", "a task", "--planner", "mine")

    assert "advisory" in ran.stderr
