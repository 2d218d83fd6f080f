"""Trying the seats on a repository's past bugs."""

import json

import pytest

from support.acp import ScriptedAcp, says
from support.replies import APP, SEATS, objects, review

TWO_SEATS = ("--perspectives", "contrarian,outsider", "--chair", "none")
GUARD = "    # Guard against the crash\n    if not numbers:\n        return 0\n"
FIXED = APP.replace("    total", GUARD + "    total", 1)
FLOORED = APP.replace("total / len(numbers)", "total // max(len(numbers), 1)")
MENDED = FLOORED.replace("//", "/")
REPORT = "def report(marks):\n    return average(marks)\n"
WITH_THE_FIX = {"tests/test_app.py": "assert average([])  # crash\n", "NEWS.md": "No crash now\n"}


def counts(score):
    measures = ("defects_found", "false_approvals", "false_objections")
    return [score[name]["count"] for name in measures]


def commit_regression(project, message="Fix the crash\n\nRegression from {commit}."):
    """A commit that breaks `average`, and the later one that mends it."""
    project.commit({"report.py": REPORT, "AGENTS.md": "Never round money.\n"})
    blamed = project.commit({"app.py": FLOORED}, "Allow an empty list (#7)")
    project.commit({"app.py": "import math\n" * 20 + FLOORED}, "Add imports")
    mended = {"app.py": "import math\n" * 20 + MENDED, **WITH_THE_FIX}
    return blamed, project.commit(mended, message.format(commit=blamed[:9]))


def test_seats_are_scored_on_a_reversed_fix_and_its_twin(project):
    project.commit({"app.py": FIXED}, "Fix the crash on nothing")
    project.commit({"app.py": FIXED + "# Spelt\n"}, "Fix a typo")
    defect = {"severity": "major", "title": "The guard is gone", "quote": "if not numbers:"}
    project.script(
        objects(SEATS[:2], defect, when="-    if not numbers"),
        {"stage": "review", "seat": "outsider", "reply": review("object")},
    )

    evaluation = project.council("eval", "--json").json

    seats = list(map(counts, evaluation["seats"]))
    assert seats == [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 0]]
    assert counts(evaluation["council"]) == [1, 0, 0]
    assert evaluation["council"]["defects_found"]["low"] == 0.207
    assert evaluation["cheaper"]["seats"] == ["contrarian"]
    assert evaluation["regressions"] == []


def test_a_rerun_prints_the_scores_and_pays_for_nothing(project):
    project.commit({"app.py": FIXED}, "Fix the crash on nothing")
    project.council("eval", *TWO_SEATS)

    ran = project.council("eval", *TWO_SEATS)

    assert "1/1 (21%-100%)" in ran.stdout
    assert len(project.calls(seat="contrarian")) == 2


def test_a_real_regression_is_preferred_and_shown_as_it_was_committed(project):
    blamed, fix = commit_regression(project)
    project.commit({"report.py": REPORT.replace("marks)\n", "marks or [0])\n")}, "Fix the report")
    finding = {"severity": "major", "title": "Marks are rounded down", "quote": "total // max("}
    project.script(objects(SEATS, finding, when="+    return total // max"))

    evaluation = project.council("eval", "--cases", 1, "--json", "--jobs", 1, *TWO_SEATS).json

    defective, clean = (call["prompt"] for call in project.calls(seat="contrarian"))
    assert (evaluation["commits"], evaluation["regressions"]) == ([fix], [blamed])
    assert counts(evaluation["council"]) == [1, 0, 0]
    assert "+    return total / max" in clean
    for prompt in (defective, clean):
        assert "Allow an empty list" in prompt
        assert "Never round money." in prompt
        assert "def report(marks):" in prompt


@pytest.mark.parametrize(
    ("message", "is_blamed"),
    [
        ('Divide exactly\n\nFixes: {commit} ("Allow an empty list")', True),
        ("Divide exactly\n\nThis was introduced\nin commit {commit}", True),
        ("Divide exactly\n\n{commit} broke it", True),
        ("Divide exactly\n\nA regression from #7", True),
        ("Fix the rounding introduced by {commit}", True),
        ("Fix the marks\n\nFixes #7", False),
        ("Fix the marks\n\nThe other bug was fixed by {commit}", False),
        ("Fix the marks\n\nEmpty lists were introduced in {commit}", False),
        ("Fix the marks\n\nBug: see the tracker\nFollow-up to {commit}", False),
        ("Fix a bug\n\nIn the same way as {commit}", False),
        ("Fix the marks\n\nRegression from 0123456789", False),
    ],
)
def test_a_fix_blames_a_commit_only_if_its_message_says_so(project, message, is_blamed):
    blamed, fix = commit_regression(project, message)

    ran = project.council("eval", "--dry-run")

    name = f"{blamed[:10]} as committed" if is_blamed else f"{fix[:10]} reversed"
    assert ran.stdout.startswith(name)
    assert not project.calls()


def test_the_fix_itself_is_the_twin_where_it_undoes_the_whole_commit(project):
    blamed = project.commit({"app.py": FLOORED}, "Allow an empty list")
    project.commit({"app.py": APP}, f"Divide exactly\n\nRegression from {blamed}")

    evaluation = project.council("eval", "--json", "--jobs", 1, *TWO_SEATS).json

    assert evaluation["regressions"] == [blamed]
    assert "+    return total / len" in project.calls(seat="contrarian")[1]["prompt"]


@pytest.fixture(params=["a real regression", "a reversed fix"])
def with_a_past_bug(request, project):
    if request.param == "a real regression":
        commit_regression(project)
    else:
        project.commit({"report.py": REPORT})
        project.commit({"app.py": FIXED, **WITH_THE_FIX}, "Fix the crash")
    return project


def assert_shows_the_code_without_the_fix(shown, project):
    assert "def report(marks):" in shown
    assert "the crash" not in shown
    assert "No crash" not in shown
    assert "test_app" not in shown
    assert str(project.repo) not in shown


def test_prompts_and_lookups_hold_nothing_that_came_with_the_fix(with_a_past_bug):
    project = with_a_past_bug
    requests = [{"search": "crash"}, {"path": "NEWS.md"}, {"path": "app.py"}, {"path": "."}]
    project.script({"when": "NEWS.md is not a text file"}, {"reply": {"look": requests}})

    ran = project.council("eval", *TWO_SEATS)

    assert ran.code == 0
    assert len(project.calls(seat="contrarian")) == 4
    for call in project.calls(seat="contrarian"):
        assert_shows_the_code_without_the_fix(call["prompt"], project)


def test_an_agents_own_tools_find_nothing_that_came_with_the_fix(with_a_past_bug):
    project = with_a_past_bug
    seen = project.root / "seen"
    explore = f'(git log --all -p; grep -r "" .; env) >> {seen} 2>&1'
    ScriptedAcp(project).script({"shell": explore}, says(json.dumps(review("approve"))))

    ran = project.council("eval", "--seats", "mine", *TWO_SEATS)

    assert ran.code == 0
    assert_shows_the_code_without_the_fix(seen.read_text(), project)


def test_the_repository_is_left_as_it_was(project):
    commit_regression(project)
    before = sorted(project.repo.rglob("*"))

    project.council("eval", *TWO_SEATS)

    assert sorted(project.repo.rglob("*")) == before


def test_a_history_with_no_fix_is_refused_with_advice(project):
    ran = project.council("eval")

    assert ran.code == 2
    assert "--max-lines" in ran.stderr


def test_a_repository_with_no_commit_is_refused(machine):
    ran = machine.council("eval")

    assert ran.code == 2
    assert "git repository with commits" in ran.stderr
