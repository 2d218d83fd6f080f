"""When round 2 is held, what it shows, and which changes of vote count."""

import re

import pytest

from support.replies import EMPTY_LIST, OPEN_FILE, SEATS, cross, objects, review, stance
from support.reviews import convene, last_prompt, seat_of

NOTED = {"stage": "review", "seat": "outsider"}


@pytest.mark.parametrize(
    ("rules", "rounds"),
    [
        ([], 1),
        ([objects(SEATS)], 1),
        ([objects(SEATS[:3], EMPTY_LIST, OPEN_FILE), objects(SEATS)], 1),
        ([{**NOTED, "reply": review("approve", {**OPEN_FILE, "severity": "minor"})}], 1),
        ([objects(SEATS[:4])], 2),
        ([objects(SEATS[:2], EMPTY_LIST, OPEN_FILE), objects(SEATS)], 2),
        ([{**NOTED, "reply": review("approve", OPEN_FILE)}], 2),
    ],
    ids=[
        "all approve",
        "all object over one defect",
        "most seats raise each finding",
        "one seat has a minor finding",
        "the votes differ",
        "two seats have a major finding",
        "an approving seat has a major finding",
    ],
)
def test_round_2_is_held_only_where_it_can_tell(project, rules, rounds):
    result = convene(project, *rules, chair="none")

    assert result.rounds == rounds
    assert len(project.calls()) == 5 * rounds


def test_round_2_names_nobody_and_is_shuffled(project):
    topics = ["cache eviction", "socket timeout", "unicode filename", "leap second", "disk quota"]
    replies = {
        name: review("object", {"severity": "major", "title": topic})
        | {"summary": f"As the {name} on alpha, I object."}
        for name, topic in zip(SEATS, topics, strict=True)
    }

    convene(project, *({"stage": "review", "seat": s, "reply": r} for s, r in replies.items()))

    tasks = [c["prompt"].partition("# Your task: cross")[2] for c in project.calls(stage="cross")]
    assert not [name for task in tasks for name in (*SEATS, "alpha", "bravo") if name in task]
    assert len({tuple(re.findall(r"(?m)^F\d", task)) for task in tasks}) > 1
    assert len({re.search(r"Your lens is (.*?)\.", task)[1] for task in tasks}) == 3


def test_cited_code_is_printed_for_round_2_and_the_person(project):
    project.commit({"report.py": "def empty_report():\n    return average([])  # no sales yet\n"})
    citing = {**EMPTY_LIST, "see": [{"path": "report.py", "line": 2}]}

    result = convene(project, objects("contrarian", citing), related_bytes=0)

    assert [(cited.path, cited.line) for cited in result.findings[0].see] == [("report.py", 2)]
    assert "no sales yet" in last_prompt(project, stage="cross")
    assert "no sales yet" in project.council("show").stdout


@pytest.mark.parametrize(
    "fields",
    [
        {"because": ["F1"]},
        {"because": ["F1: card numbers"]},
        {"because": ["F1, F2"]},
        {"because": ["F9"]},
        {},
        {"findings": [{"severity": "blocker", "title": "Card numbers are logged"}]},
    ],
)
def test_a_turn_to_object_always_counts(project, fields):
    result = convene(project, objects("contrarian"), cross(SEATS, "object", **fields))

    assert seat_of(result, "outsider").blind_vote == "approve"
    assert result.tally.object == 5
    assert len(project.calls(stage="cross")) == 5


def test_a_seat_that_turned_is_not_shown_with_its_blind_summary(project):
    convene(project, objects("contrarian"), stance("outsider", "F1", "agree", "object", ["F1"]))

    dissent = project.council("show").stdout.partition("Dissent")[2]

    assert "It changed its vote in round 2 over F1." in dissent
    assert "Nothing must change" not in dissent


def test_a_turn_to_approve_counts_with_its_reason(project):
    conceding = stance("contrarian", "F1", "dispute", because=["F1"])

    result = convene(project, objects("contrarian"), conceding)

    assert result.tally.approve == 5


@pytest.mark.parametrize("because", [[], ["F9"]])
def test_a_turn_to_approve_with_no_reason_is_asked_once_more_and_then_refused(project, because):
    result = convene(project, objects(SEATS[:2]), cross("contrarian", "approve", because=because))

    assert seat_of(result, "contrarian").vote == "object"
    assert len(project.calls(stage="cross", seat="contrarian")) == 2
    assert "counted as an objection" in project.council("show").stdout


def test_to_agree_with_a_blocker_is_to_object(project):
    result = convene(project, objects("contrarian"), stance("outsider", "F1", "agree"))

    assert seat_of(result, "outsider").vote == "object"
    assert len(project.calls(stage="cross", seat="outsider")) == 2
    assert result.verdict == "ITERATE"


def test_a_seat_may_approve_what_it_finds_true_but_lighter(project):
    lighter = [{"finding": "F1", "stance": "agree", "severity": "minor", "reason": "Never empty"}]

    result = convene(project, objects("contrarian"), cross("outsider", "approve", stances=lighter))

    assert seat_of(result, "outsider").vote == "approve"
    assert len(project.calls(stage="cross", seat="outsider")) == 1


def test_a_seat_that_misses_round_2_keeps_its_blind_vote(project):
    failing = {"stage": "cross", "seat": ["contrarian", "outsider"], "exit": 1, "reply": ""}

    result = convene(project, objects("contrarian"), failing)

    assert seat_of(result, "contrarian").vote == "object"
    assert seat_of(result, "outsider").vote == "approve"


def test_an_approval_lapses_if_the_seats_second_vote_cannot_be_read(project):
    cut_off = {"stage": "cross", "seat": "outsider", "reply": '{"vote": "'}

    result = convene(project, objects("contrarian"), cut_off)

    assert seat_of(result, "outsider").vote is None
    assert result.verdict == "ITERATE"
