"""A council that remembers."""

import pytest

from support.machine import finish
from support.replies import APP, EMPTY_LIST, OPEN_FILE, SEATS, objects

REWORDED = {**EMPTY_LIST, "title": "ZeroDivisionError when numbers is empty", "detail": "No guard."}


def convene(project, *findings, flags=()):
    project.script(objects(SEATS[:2], *findings))
    return project.council("review", "app.py", "--json", "--rounds", 1, *flags).json


def told(project, result, text):
    """The seats whose task, after the shared prefix, holds the text."""
    calls = project.calls(run=result["run_id"], stage="review")
    return sorted(c["seat"] for c in calls if text in c["prompt"].partition("# Your task")[2])


@pytest.fixture
def dismissed(project):
    run = convene(project, EMPTY_LIST)["run_id"]
    assert project.council("dismiss", run, "f1", "--reason", "Callers check first").code == 0
    return project


def test_a_dismissed_finding_is_folded_away_and_another_is_not(dismissed):
    dismissed.write("app.py", "import os\n\n\n" + APP)
    result = convene(dismissed, REWORDED, OPEN_FILE)
    assert [(f["title"], f["dismissed"]) for f in result["findings"]] == [
        (OPEN_FILE["title"], False),
        (REWORDED["title"], True),
    ]
    assert told(dismissed, result, "Callers check first") == sorted(SEATS)
    assert result["tally"]["object"] == 2
    assert REWORDED["title"] not in dismissed.council("show").stdout


def test_another_defect_on_the_dismissed_line_is_not_folded(dismissed):
    other = {**EMPTY_LIST, "title": "Floats lose precision for money", "detail": "Use Decimal."}
    assert not convene(dismissed, other)["findings"][0]["dismissed"]


def test_a_dismissal_lapses_when_its_code_changes(dismissed):
    dismissed.write("app.py", APP.replace("len(numbers)", "len(numbers) * 2"))
    assert not convene(dismissed, EMPTY_LIST)["findings"][0]["dismissed"]


def test_memory_can_be_turned_off(dismissed):
    result = convene(dismissed, EMPTY_LIST, flags=["--no-memory"])
    assert (result["findings"][0]["dismissed"], told(dismissed, result, "Callers")) == (False, [])


def test_memory_belongs_to_one_repository_and_can_be_carried_to_another(dismissed):
    (elsewhere := dismissed.root / "elsewhere").mkdir()
    assert dismissed.council("memory", "--json", cwd=elsewhere).json == []
    exported = dismissed.council("memory", "export").stdout
    for said in ("Imported 1.\n", "Imported 0.\n"):
        assert (
            dismissed.council("memory", "import", "-", stdin=exported, cwd=elsewhere).stdout == said
        )
    assert (
        dismissed.council("memory", "export", cwd=elsewhere).json["memories"][0]["reason"]
        == "Callers check first"
    )
    assert dismissed.council("memory", "import", "app.py").code == 2


def test_a_confirmation_reaches_only_those_who_raised_it(dismissed):
    run = convene(dismissed, OPEN_FILE)["run_id"]
    dismissed.council("confirm", run, "F1")
    assert told(dismissed, convene(dismissed), OPEN_FILE["title"]) == SEATS[:2]
    record = dismissed.council("memory", "stats", "--json").json
    assert (
        record["perspectives"]["contrarian"]
        == record["families"]["alpha-labs"]
        == {"confirmed": 1, "dismissed": 1}
    )
    assert "It has: F1" in dismissed.council("confirm", run, "F4").stderr


def test_notes_added_at_once_are_all_kept_and_fit_a_budget(project):
    adding = [project.start("memory", "add", f"Note {n} " + "words " * 60) for n in range(12)]
    assert {finish(process).code for process in adding} == {0}
    convene(project)
    assert 0 < project.calls()[0]["prompt"].count("Note: Note") <= 5
    assert project.council("memory", "forget", 3, 4).code == 0
    assert len(project.council("memory", "list", "--json").json) == 10


def test_a_loop_records_its_fixes_and_its_solution(project):
    plans = [
        {"stage": "plan", "reply": f"# Guard the average, take {n}", "times": 1} for n in (1, 2)
    ]
    project.script(*plans, objects("critic", times=1))
    project.council("ralplan", "guard the average of numbers")
    result = convene(project)
    assert told(project, result, "Led to a fix") == ["contrarian"]
    assert told(project, result, "turned out to be enough") == ["first-principles"]
