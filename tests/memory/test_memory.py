"""A council that remembers."""

import pytest

from support.machine import finish
from support.replies import APP, EMPTY_LIST, OPEN_FILE, SEATS, objects

REWORDED = {**EMPTY_LIST, "title": "ZeroDivisionError when numbers is empty", "detail": "No guard."}


def review(project, *findings, flags=()):
    project.script(objects(SEATS[:2], *findings))
    return project.council("review", "app.py", "--json", "--rounds", 1, "--fresh", *flags).json


def told(project, result, text):
    """The seats whose task, after the shared prefix, holds the text."""
    calls = project.calls(run=result["run_id"], stage="review")
    return sorted(c["seat"] for c in calls if text in c["prompt"].partition("# Your task")[2])


@pytest.fixture
def dismissed(project):
    run = review(project, EMPTY_LIST)["run_id"]
    assert project.council("dismiss", run, "f1", "--reason", "Callers check first").code == 0
    return project


def test_a_dismissed_finding_is_folded_away_and_another_is_not(dismissed):
    dismissed.write("app.py", "import os\n\n\n" + APP)

    result = review(dismissed, REWORDED, OPEN_FILE)

    assert [(f["title"], f["dismissed"]) for f in result["findings"]] == [
        (OPEN_FILE["title"], False),
        (REWORDED["title"], True),
    ]
    assert told(dismissed, result, "Callers check first") == sorted(SEATS)
    assert result["tally"]["object"] == 2
    assert REWORDED["title"] not in dismissed.council("show").stdout


def test_another_defect_on_the_dismissed_line_is_not_folded(dismissed):
    other = {**EMPTY_LIST, "title": "Floats lose precision for money", "detail": "Use Decimal."}

    result = review(dismissed, other)

    assert not result["findings"][0]["dismissed"]


def test_a_dismissal_lapses_when_its_code_changes(dismissed):
    dismissed.write("app.py", APP.replace("len(numbers)", "len(numbers) * 2"))

    result = review(dismissed, EMPTY_LIST)

    assert not result["findings"][0]["dismissed"]


def test_confirming_a_folded_finding_undoes_its_dismissal(dismissed):
    run = review(dismissed, REWORDED)["run_id"]

    dismissed.council("confirm", run, "F1")

    assert {memory["kind"] for memory in dismissed.council("memory", "--json").json} == {
        "confirmed"
    }


def test_memory_can_be_turned_off(dismissed):
    result = review(dismissed, EMPTY_LIST, flags=["--no-memory"])

    assert not result["findings"][0]["dismissed"]
    assert told(dismissed, result, "Callers") == []


def test_memory_belongs_to_one_repository_and_can_be_carried_to_another(dismissed):
    (elsewhere := dismissed.root / "elsewhere").mkdir()
    before = dismissed.council("memory", "--json", cwd=elsewhere).json
    exported = dismissed.council("memory", "export").stdout

    first = dismissed.council("memory", "import", "-", stdin=exported, cwd=elsewhere)
    second = dismissed.council("memory", "import", "-", stdin=exported, cwd=elsewhere)

    carried = dismissed.council("memory", "export", cwd=elsewhere).json["memories"]
    assert before == []
    assert first.stdout == "Imported 1.\n"
    assert second.stdout == "Imported 0.\n"
    assert carried[0]["reason"] == "Callers check first"


def test_a_file_that_is_not_an_export_is_refused(project):
    assert project.council("memory", "import", "app.py").code == 2


def test_a_confirmation_reaches_only_those_who_raised_it(dismissed):
    run = review(dismissed, OPEN_FILE)["run_id"]

    dismissed.council("confirm", run, "F1")

    record = dismissed.council("memory", "stats", "--json").json
    assert told(dismissed, review(dismissed), OPEN_FILE["title"]) == SEATS[:2]
    assert record["perspectives"]["contrarian"] == {"confirmed": 1, "dismissed": 1}
    assert record["families"]["alpha-labs"] == {"confirmed": 1, "dismissed": 1}
    assert "It has: F1" in dismissed.council("confirm", run, "F4").stderr


def test_notes_added_at_once_are_all_kept_and_fit_a_budget(project):
    adding = [project.start("memory", "add", f"Note {n} " + "words " * 60) for n in range(12)]
    codes = {finish(process).code for process in adding}

    review(project)
    forgot = project.council("memory", "forget", 3, 4)

    assert codes == {0}
    assert 0 < project.calls()[0]["prompt"].count("Note: Note") <= 5
    assert forgot.code == 0
    assert len(project.council("memory", "list", "--json").json) == 10


def test_a_loop_records_its_fixes_and_its_solution(project):
    plans = [
        {"stage": "plan", "reply": f"# Guard the average, take {n}", "times": 1} for n in (1, 2)
    ]
    project.script(*plans, objects("critic", times=1))
    project.council("ralplan", "guard the average of numbers")

    result = review(project)

    assert told(project, result, "Led to a fix") == ["contrarian"]
    assert told(project, result, "turned out to be enough") == ["first-principles"]
