"""Implement until approved."""

import pytest

from support.machine import finish, wait_until
from support.replies import EMPTY_LIST, SEATS, objects

ONE_STORY = {
    "stage": "stories",
    "reply": {"stories": [{"title": "Build it", "acceptance": ["It exists"]}]},
}
BUILDS = {"stage": "implement", "shell": "echo more >> built.txt"}
CHECK = ("--check", "test -e built.txt")


def ralph(project, *rules, flags=CHECK):
    project.script(*rules, ONE_STORY)
    return project.council("ralph", *flags, "build the thing", "--json")


def changed(project, branch):
    return project.git("diff", "--name-only", "main", branch).split()


@pytest.mark.parametrize(("flags", "objecting"), [([], ["architect"]), (["--council"], SEATS[:2])])
def test_from_a_failing_check_through_one_objection_to_approval(project, flags, objecting):
    ran = ralph(project, BUILDS, objects(objecting, times=len(objecting)), flags=[*CHECK, *flags])
    assert (ran.code, ran.json["iterations"], ran.json["failed_before"]) == (0, 2, [CHECK[1]])
    assert changed(project, ran.json["branch"]) == ["built.txt"]
    assert project.git("rev-list", "--count", f"main..{ran.json['branch']}") == "2"
    fix = project.calls(stage="implement")[1]
    assert (fix["agent"], fix["cwd"]) == ("alpha", str(project.repo))
    assert EMPTY_LIST["title"] in fix["prompt"] and "Progress so far" in fix["prompt"]
    first = project.calls(stage="review", seat=objecting[0])[0]
    assert first["agent"] == "bravo" and "It exists" in first["prompt"]


def test_each_story_gets_a_call_and_a_commit(project):
    stories = {"stories": [{"title": f"Story {n}", "acceptance": []} for n in range(3)]}
    ralph(project, {"stage": "stories", "reply": stories}, BUILDS)
    assert project.git("log", "--format=%s", "main..").splitlines() == [
        "Story 2",
        "Story 1",
        "Story 0",
    ]


def test_never_approved_stops_at_the_limit(project):
    ran = ralph(project, BUILDS, objects("architect"), flags=[*CHECK, "--max-iterations", 3])
    assert (ran.code, ran.json["status"]) == (10, "exhausted")
    assert len(project.calls(stage="implement")) == len(project.calls(stage="review")) == 3


@pytest.mark.parametrize("executor", [{"reply": "All done!"}, {"exit": 1}])
def test_an_executor_that_does_nothing_stalls_unreviewed(project, executor):
    ran = ralph(project, {"stage": "implement", **executor}, flags=["--check", "date +%N > litter"])
    assert (ran.json["status"], ran.json["iterations"], project.calls(stage="review")) == (
        "stalled",
        2,
        [],
    )


def test_exit_zero_forgives_a_verdict_but_not_work_that_nobody_reviewed(project):
    assert ralph(project, flags=["--exit-zero"]).code == 10
    assert (
        ralph(
            project, BUILDS, objects("architect"), flags=["--exit-zero", "--max-iterations", 1]
        ).code
        == 0
    )


def test_the_work_of_a_crashed_executor_is_kept(project):
    ran = ralph(project, {**BUILDS, "exit": 1})
    assert (ran.json["status"], changed(project, ran.json["branch"])) == ("stalled", ["built.txt"])


def test_a_failure_is_fed_back(project):
    check = "! grep bad built.txt"
    ran = ralph(
        project,
        {"stage": "implement", "shell": "echo bad-value > built.txt", "times": 1},
        {"stage": "implement", "shell": "echo good > built.txt"},
        flags=["--check", check],
    )
    assert (ran.code, len(project.calls(stage="review"))) == (0, 1)
    assert "bad-value" in project.calls(stage="implement")[1]["prompt"]


@pytest.mark.parametrize("check", ["exit 1", "sleep 300"])
def test_a_check_that_never_passes_neither_traps_nor_succeeds(project, check):
    ran = ralph(project, BUILDS, flags=["--check", check, "--check-timeout", 0.5])
    assert (ran.json["status"], ran.json["iterations"]) == ("stalled", 2)
    assert "failed before any work" in ran.json["reason"]
    assert len(project.calls(stage="review")) == 1


def test_weakened_tests_are_pointed_out(project):
    project.commit(
        {"tests/test_a.py": "def test_a():\n    assert 1\n", "tests/test_b.py": "assert f() == 2\n"}
    )
    ralph(
        project,
        {"stage": "implement", "shell": "rm tests/test_a.py; echo pass > tests/test_b.py"},
        flags=[],
    )
    prompt = project.calls(stage="review")[0]["prompt"]
    assert "tests/test_a.py was deleted" in prompt and "1 assertion removed" in prompt


def test_a_tree_that_changes_during_its_review_is_reviewed_again(project):
    meddles = {"stage": "review", "shell": f"echo late >> {project.repo}/app.py", "times": 1}
    ran = ralph(project, {**BUILDS, "times": 1}, meddles)
    assert (ran.code, ran.json["iterations"]) == (0, 2)
    assert "+late" in project.calls(stage="review")[1]["prompt"]


def test_a_dirty_tree_is_refused_and_a_worktree_leaves_it_alone(project):
    project.write("app.py", "unsaved thought\n")
    assert "--worktree" in ralph(project, BUILDS).stderr
    ran = ralph(project, BUILDS, flags=[*CHECK, "--worktree"])
    assert (ran.code, changed(project, ran.json["branch"])) == (0, ["built.txt"])
    assert (project.git("branch", "--show-current"), project.git("status", "--porcelain")) == (
        "main",
        "M app.py",
    )


def test_a_plan_feeds_the_loop(project):
    project.script({"stage": "plan", "reply": "# Build\nUse a text file."}, ONE_STORY, BUILDS)
    plan = project.council("ralplan", "build", "--json").json["plan"]
    assert project.council("ralph", "--plan", plan).code == 0
    assert "Use a text file." in project.calls(stage="implement")[0]["prompt"]


@pytest.mark.parametrize("how", ["cancel", "kill"])
@pytest.mark.parametrize("phase", ["first check", "stories", "implement", "check", "review"])
def test_stopping_in_any_phase_loses_nothing(project, phase, how):
    reached = project.root / "reached"
    hang = f"test -e {reached} || {{ touch {reached}; sleep 300; }}"
    check = {"first check": hang, "check": f"test -e built.txt && {{ {hang}; }}"}.get(phase, "true")
    rules = [ONE_STORY, BUILDS, {"stage": "review"}]
    project.script(
        *(
            {**r, "shell": f"{r.get('shell', ':')}; {hang}"} if r["stage"] == phase else r
            for r in rules
        )
    )
    process = project.start("ralph", "build", "--check", check, "--json")
    wait_until(reached.exists)
    project.council("cancel") if how == "cancel" else process.kill()
    assert finish(process).code == (10 if how == "cancel" else -9)
    ran = project.council("resume", "--json")
    assert (ran.code, len(project.calls())) == (0, 3 if "check" in phase else 4)
    kept = project.git("show", f"{ran.json['branch']}:built.txt").split()
    assert len(kept) == len(project.calls(stage="implement"))
