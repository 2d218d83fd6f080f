"""Implement until approved."""

import subprocess
from pathlib import Path

import pytest

from council.loops.commit_messages import commit_message, subject_of_fixes
from support.loops import (
    BUILDS,
    CHECK,
    ONE_STORY,
    changed_files,
    executor_runs,
    last_prompt,
    ralph,
    subjects,
)
from support.replies import EMPTY_LIST, OPEN_FILE, SEATS, objects, review


@pytest.mark.parametrize(("flags", "objecting"), [([], ["architect"]), (["--council"], SEATS[:2])])
def test_from_a_failing_check_through_one_objection_to_approval(project, flags, objecting):
    ran = ralph(project, BUILDS, objects(objecting, times=len(objecting)), flags=[*CHECK, *flags])

    assert ran.code == 0
    assert ran.json["iterations"] == 2
    assert ran.json["failed_before"] == [CHECK[1]]
    assert changed_files(project, ran.json["branch"]) == ["built.txt"]
    assert subjects(project) == ["Build it", f"Fix: {EMPTY_LIST['title']}"]
    second_call = project.calls(stage="implement")[1]
    assert second_call["agent"] == "alpha"
    assert second_call["cwd"] == str(project.repo)
    assert EMPTY_LIST["title"] in second_call["prompt"]
    assert "Progress so far" in second_call["prompt"]
    first_review = project.calls(stage="review", seat=objecting[0])[0]
    assert first_review["agent"] == "bravo"
    assert "It exists" in first_review["prompt"]


def test_each_story_gets_a_commit_and_the_result_says_how_to_merge(project):
    stories = {"stories": [{"title": f"Story {n}", "acceptance": []} for n in range(3)]}

    ran = ralph(project, {"stage": "stories", "reply": stories}, BUILDS)
    subprocess.run(ran.json["merge"], shell=True, check=True)

    assert project.git("branch", "--show-current") == "main"
    assert subjects(project, "main~3..main") == ["Story 0", "Story 1", "Story 2"]


@pytest.mark.parametrize(
    "line",
    ["Subject: Close the file", "**Subject:** `Close the file`", "Subject: Close the file\r"],
)
def test_the_executor_may_name_its_commit(line):
    assert subject_of_fixes(f"I did it.\n{line}\n", [], [], []).strip() == "Close the file"


def test_a_long_subject_is_cut_between_words_and_kept_whole_in_the_body():
    title = "Reject " + "unusually " * 10 + "long\nnames"

    subject, body, trailer = commit_message(title, [], "c-1").split("\n\n")

    assert subject == "Reject" + " unusually" * 6
    assert body.split() == title.split()
    assert trailer == "Council-Run: c-1\n"


@pytest.mark.parametrize("executor", [{"reply": "All done!"}, {"exit": 1}])
def test_an_executor_that_does_nothing_stalls_unreviewed(project, executor):
    ran = ralph(project, {"stage": "implement", **executor}, flags=["--check", "echo $$ > litter"])

    assert ran.json["status"] == "stalled"
    assert ran.json["iterations"] == 2
    assert project.calls(stage="review") == []


def test_exit_zero_forgives_a_verdict_but_not_work_that_nobody_reviewed(project):
    flags = ["--exit-zero", "--max-iterations", 1]

    unreviewed = ralph(project, flags=flags)
    rejected = ralph(project, BUILDS, objects("architect"), flags=flags)

    assert unreviewed.code == 10
    assert rejected.code == 0


def test_the_work_of_a_crashed_executor_is_kept(project):
    ran = ralph(project, {**BUILDS, "exit": 1})

    assert ran.json["status"] == "stalled"
    assert changed_files(project, ran.json["branch"]) == ["built.txt"]
    assert ran.json["merge"] is None


def test_a_failure_is_fed_back(project):
    ran = ralph(
        project,
        executor_runs("echo bad-value > built.txt", times=1),
        executor_runs("echo good > built.txt"),
        flags=["--check", "! grep bad built.txt"],
    )

    assert ran.code == 0
    assert len(project.calls(stage="review")) == 1
    assert "bad-value" in last_prompt(project, "implement")
    assert subjects(project) == ["Build it", "Make `! grep bad built.txt` pass"]


@pytest.mark.parametrize("check", ["exit 1", "sleep 300"])
def test_a_check_that_never_passes_neither_traps_nor_succeeds(project, check):
    ran = ralph(project, BUILDS, flags=["--check", check, "--check-timeout", 0.5])

    assert ran.json["status"] == "stalled"
    assert ran.json["iterations"] == 2
    assert "failed before any work" in ran.json["reason"]
    assert len(project.calls(stage="review")) == 1


@pytest.mark.parametrize(("flags", "first_is_marked"), [(CHECK, False), ((), True)])
def test_reviewers_are_told_which_criteria_no_check_covered(project, flags, first_is_marked):
    story = {"title": "Build it", "acceptance": ["It exists", "It is fast"], "checked": [1]}

    ralph(project, {"stage": "stories", "reply": {"stories": [story]}}, BUILDS, flags=flags)

    prompt = last_prompt(project, "review")
    assert "It is fast (no check covered this)" in prompt
    assert ("It exists (no check covered this)" in prompt) == first_is_marked


def test_a_dirty_tree_is_refused_and_a_worktree_leaves_it_alone(project):
    project.write("app.py", "unsaved thought\n")

    refused = ralph(project, BUILDS)
    ran = ralph(project, BUILDS, flags=[*CHECK, "--worktree"])

    assert "--worktree" in refused.stderr
    assert ran.code == 0
    assert changed_files(project, ran.json["branch"]) == ["built.txt"]
    assert project.git("branch", "--show-current") == "main"
    assert project.git("status", "--porcelain") == "M app.py"


def test_a_plan_feeds_the_loop_with_its_open_findings(project):
    remark = review("approve", OPEN_FILE | {"severity": "minor", "detail": "It leaks a handle."})
    project.script(
        {"stage": "plan", "reply": "# Build\nUse a text file."},
        {"stage": "review", "seat": "critic", "reply": remark},
        ONE_STORY,
        BUILDS,
    )
    plan = project.council("ralplan", "build", "--json").json["plan"]
    project.write("plan.md", Path(plan).read_text())

    ran = project.council("ralph", "--plan", "plan.md")

    assert ran.code == 0
    assert "Use a text file." in last_prompt(project, "implement")
    assert "It leaks a handle." in last_prompt(project, "implement")
    assert project.git("status", "--porcelain") == "?? plan.md"


def test_everyone_in_the_loop_is_told_the_language_and_the_focus(project):
    ralph(project, BUILDS, flags=["--language", "German", "--focus", "Mind the locking"])

    assert [call["stage"] for call in project.calls()] == ["stories", "implement", "review"]
    assert all("German" in call["prompt"] for call in project.calls())
    assert all("Mind the locking" in call["prompt"] for call in project.calls())
