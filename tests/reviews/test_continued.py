"""The second review of the same work: what became of each finding, and when no call is needed."""

from pathlib import Path

import pytest

from support.replies import APP, EMPTY_LIST, OPEN_FILE, SEATS, objects, review
from support.reviews import convene, last_prompt

GUARDED = APP.replace("    total =", "    assert numbers\n    total =")
NO_ENCODING = {"severity": "major", "title": "The parameter text may be bytes, which fails"}
NO_ENCODING |= {"path": "app.py", "quote": "def save(path, text):"}


@pytest.fixture
def branch(machine):
    """A feature branch that adds app.py."""
    machine.commit({"README.md": "A project\n"})
    machine.git("switch", "-qc", "feature")
    machine.commit({"app.py": APP}, "Add the helpers")
    machine.seat_agents(settings='chair = "none"')
    return machine


@pytest.fixture
def first(branch):
    """Its first review, with F1 and F2."""
    return again(branch, objects(SEATS, EMPTY_LIST, OPEN_FILE))


def again(branch, *rules, **arguments):
    return convene(branch, *rules, file=None, base="main", **arguments)


def answers(*findings, seats=SEATS, **resolved):
    earlier = [{"finding": name, "resolved": fixed} for name, fixed in resolved.items()]
    vote = "object" if findings or not all(resolved.values()) else "approve"
    return {"stage": "review", "seat": seats, "reply": review(vote, *findings, earlier=earlier)}


def states(result):
    return {earlier.id: earlier.state for earlier in result.earlier}


def test_the_person_sees_fixed_still_open_and_new(branch, first):
    branch.commit({"app.py": GUARDED})

    second = again(branch, answers(NO_ENCODING, F1=True, F2=False))

    titles = {finding.id: finding.title for finding in second.findings}
    assert second.continues == first.run_id
    assert states(second) == {"F1": "fixed", "F2": "open"}
    assert titles == {"F2": OPEN_FILE["title"], "F3": NO_ENCODING["title"]}
    assert next(finding.line for finding in second.findings if finding.id == "F2") == 8
    assert "1 fixed, 1 still open, 1 new" in branch.council("show").stdout


def test_seats_see_the_whole_change_what_changed_since_and_the_findings(branch, first):
    branch.commit({"app.py": GUARDED})

    again(branch)

    since, _, rest = last_prompt(branch).partition("the findings of the last review")
    assert "+    assert numbers" in since
    assert "+def save" not in since
    assert EMPTY_LIST["detail"] in rest
    assert "+def save" in rest
    assert '"earlier": [{"finding": "F1"' in rest


def test_a_finding_that_is_raised_again_keeps_its_id_whatever_others_say(branch, first):
    second = again(branch, answers(OPEN_FILE, seats="outsider"), answers(F1=True, F2=True))

    assert [finding.id for finding in second.findings] == ["F2"]
    assert states(second) == {"F1": "fixed", "F2": "open"}


def test_a_finding_that_nobody_answers_is_not_fixed_and_is_asked_about_again(branch, first):
    second = again(branch, answers(F1=True))
    third = again(branch, answers(F2=True))

    assert states(second) == {"F1": "fixed", "F2": "unanswered"}
    assert states(third) == {"F2": "fixed"}


def test_an_open_finding_follows_its_code_but_not_into_another_file(branch):
    citing = {**OPEN_FILE, "see": [{"path": "app.py", "line": 6}]}
    again(branch, objects(SEATS, citing))
    edited = GUARDED.replace('"w"', '"wt"')
    branch.commit({"app.py": edited, "NOTES.md": f"It was {OPEN_FILE['quote']}\n"})

    (finding,) = again(branch, answers(F1=False)).findings

    assert finding.path == "app.py"
    assert [cited.line for cited in finding.see] == [7]


def test_a_dismissal_holds_for_a_line_that_a_fix_had_already_touched(branch, first):
    branch.commit({"app.py": APP.replace('"w"', '"wt"')})
    branch.council("dismiss", first.run_id, "F2", "--reason", "CPython closes it")

    again(branch)

    assert "Answer for each earlier finding (F1)" in last_prompt(branch)


def test_an_id_is_never_used_again(branch, first):
    again(branch, answers(F1=True, F2=True))

    third = again(branch, answers(NO_ENCODING))

    assert [finding.id for finding in third.findings] == ["F3"]


def test_a_seat_cannot_approve_while_it_calls_a_blocker_unresolved(branch, first):
    unresolved = [{"finding": "F1", "resolved": False}]

    second = again(branch, {"stage": "review", "reply": review("approve", earlier=unresolved)})

    assert second.tally.object == 5


def test_it_survives_an_amend_and_a_rebase(branch, first):
    branch.write("app.py", GUARDED)
    branch.git("commit", "-qa", "--amend", "--no-edit")
    branch.git("switch", "-q", "main")
    branch.commit({"other.py": "somebody_elses = 1\n"})
    branch.git("switch", "-q", "feature")
    branch.git("rebase", "-q", "main")

    second = again(branch, answers(F1=True, F2=False))

    assert second.continues == first.run_id
    assert "somebody_elses" not in last_prompt(branch)


def test_a_blocked_review_is_passed_over(branch, first):
    again(branch, {"exit": 1})

    assert again(branch).continues == first.run_id


def test_fresh_starts_again(branch, first):
    second = again(branch, objects(SEATS, OPEN_FILE), fresh=True)

    assert second.continues is None
    assert [finding.id for finding in second.findings] == ["F1"]


def test_another_branch_has_its_own_reviews(branch, first):
    branch.git("switch", "-qc", "other")

    assert again(branch).continues is None


def test_a_run_that_came_with_the_repository_is_not_continued(branch):
    planted = again(branch)
    branch.git("add", "-f", planted.dir)

    second = again(branch, if_changed=True)

    assert second.continues is None
    assert second.run_id != planted.run_id


def test_a_file_is_continued_too(project):
    first = convene(project, objects(SEATS))
    project.write("app.py", GUARDED)

    second = convene(project, answers(F1=True))

    assert second.continues == first.run_id
    assert "+    assert numbers" in last_prompt(project)


def test_if_changed_gives_the_last_result_with_no_call(branch, first):
    ran = branch.council("review", "--base", "main", "--if-changed", "--json")

    assert ran.code == 11
    assert [finding["id"] for finding in ran.json["findings"]] == ["F1", "F2"]
    assert "Nothing has changed" in ran.stderr
    assert len(branch.calls()) == 5


@pytest.mark.parametrize(
    "change",
    [
        lambda branch: branch.write("app.py", GUARDED),
        lambda branch: branch.seat_agents(settings='chair = "none"\nthreshold = 5'),
        lambda branch: branch.seat_agents(settings='chair = "none"\nfocus = "speed"'),
        lambda branch: branch.council("dismiss", branch.calls()[0]["run"], "F1", "--reason", "No"),
    ],
    ids=["the artifact", "the threshold", "the focus", "the dismissals"],
)
def test_if_changed_asks_again_after_a_change_to(branch, first, change):
    change(branch)

    assert again(branch, if_changed=True).run_id != first.run_id
    assert len(branch.calls(stage="review")) == 10


def test_if_changed_asks_again_when_other_code_has_changed(project):
    convene(project)
    project.commit({"caller.py": "average([])\n"})

    convene(project, if_changed=True)

    assert len(project.calls()) == 10


def test_if_changed_still_runs_the_checks(branch):
    flag = branch.root / "flag"
    check = [f"test ! -e {flag}"]
    passing = again(branch, check=check)
    flag.touch()

    failing = again(branch, check=check, if_changed=True)

    assert passing.verdict == "APPROVE"
    assert failing.verdict == "ITERATE"
    assert len(branch.calls()) == 5


def test_objections_that_rest_on_dismissed_findings_say_so(branch):
    first = again(branch, objects(SEATS))
    branch.council("dismiss", first.run_id, "F1", "--reason", "The list is never empty")

    second = again(branch, objects(SEATS))

    assert "only on dismissed findings: F1" in second.reason
    assert EMPTY_LIST["title"] in branch.council("show").stdout


def test_a_followup_gets_the_artifact_the_synthesis_and_the_options(branch):
    first = again(branch, objects(SEATS), threshold=3, language="German")
    branch.script()

    second = branch.council("followup", first.run_id, "Is a guard enough?", "--json").json

    prompt = last_prompt(branch, run=second["run_id"])
    assert second["follows"] == first.run_id
    assert second["tally"]["threshold"] == 3
    assert Path(first.dir, "artifact.diff").read_text().strip() in prompt
    assert EMPTY_LIST["title"] in prompt
    assert "Write in German" in prompt
