"""What round 2 can do to a finding, and what no single seat can."""

import pytest

from council.core.replies import Cross
from council.core.rounds import Round, Statement
from council.findings.collate import settled, with_late_claims
from council.findings.members import new_finding
from council.findings.stances import with_stances
from support.claims import claim
from support.replies import EMPTY_LIST, OPEN_FILE, SEATS, objects


def raised(name, seats, severity="major", **fields):
    claims = [claim(seat, f"The defect {name}", severity=severity) for seat in seats]
    return new_finding(claims, name).copy_with(**fields)


def says(seat, finding, stance="agree", **more):
    written = {"finding": finding, "stance": stance, "reason": f"{seat} on {finding}", **more}
    return Statement(seat, Cross(vote="object", stances=[written]), "", seat, seat)


def after(findings, *statements):
    return with_stances(findings, Round(2, statements))


def test_unsure_is_neither_support_nor_dispute():
    findings = after([raised("F1", "a")], says("b", "F1", "unsure"))

    (finding,) = settled(findings, ["a", "b"], "REJECT")

    assert finding.held_by == ["a"]
    assert finding.disputed_by == []
    assert finding.status == "open"
    assert finding.stances[0].reason == "b on F1"


@pytest.mark.parametrize(
    ("raisers", "given", "weights", "expected"),
    [
        ("a", "blocker", {"b": "minor"}, "blocker"),
        ("a", "blocker", {"b": "minor", "c": "minor"}, "minor"),
        ("a", "blocker", {"b": "minor", "c": "major"}, "major"),
        ("a", "blocker", {"b": "minor", "c": "minor", "d": None}, "blocker"),
        ("ab", "blocker", {"c": "minor", "d": "minor"}, "blocker"),
        ("a", "blocker", {"a": "minor"}, "minor"),
        ("ab", "blocker", {"a": "minor"}, "blocker"),
        ("a", "minor", {"b": "blocker"}, "blocker"),
        ("a", "minor", {"b": "blocker", "c": "minor", "d": "minor"}, "minor"),
    ],
)
def test_a_severity_falls_only_when_it_is_outvoted_or_withdrawn(raisers, given, weights, expected):
    stances = [says(seat, "F1", severity=weight) for seat, weight in weights.items()]

    (finding,) = after([raised("F1", raisers, given)], *stances)

    assert finding.severity == expected
    assert {member.severity for member in finding.members} == {given}


def test_seats_that_are_unsure_lower_nothing():
    stances = [says(seat, "F1", "unsure", severity="minor") for seat in "bcd"]

    assert after([raised("F1", "a", "blocker")], *stances)[0].severity == "blocker"


def test_what_was_reproduced_is_not_lowered():
    stances = [says(seat, "F1", severity="minor") for seat in "bcd"]

    (finding,) = after([raised("F1", "a", "blocker", reproduced=True)], *stances)

    assert finding.severity == "blocker"


def test_two_seats_join_duplicates_and_every_word_and_id_is_kept():
    findings = [raised("F1", "a", "minor"), raised("F2", "b", "blocker")]

    (joined,) = after(findings, says("c", "F2", same_as="F1"), says("d", "F1", same_as="F2"))

    assert joined.ids == ["F1", "F2"]
    assert joined.severity == "blocker"
    assert [member.title for member in joined.members] == ["The defect F2", "The defect F1"]
    assert {stance.reason for stance in joined.stances} == {"c on F2", "d on F1"}


def test_a_joined_id_is_not_used_again():
    joined = after([raised("F1", "a"), raised("F2", "a")], says("a", "F2", same_as="F1"))

    findings = with_late_claims(joined, [claim("b", "Passwords are logged", round=2)])

    assert [finding.ids for finding in findings] == [["F1", "F2"], ["F3"]]


def test_duplicates_that_name_each_other_in_a_ring_become_one():
    findings = [raised("F1", "a"), raised("F2", "b"), raised("F3", "c")]
    ring = [("F1", "F2"), ("F2", "F3"), ("F3", "F1")]

    (joined,) = after(findings, *(says(s, a, same_as=b) for s in "de" for a, b in ring))

    assert joined.ids == ["F1", "F2", "F3"]


def test_to_dispute_a_duplicate_does_not_dispute_the_defect():
    stances = [says(seat, "F2", "dispute", same_as="F1") for seat in "cd"]

    (joined,) = after([raised("F1", "a", "blocker"), raised("F2", "b")], *stances)

    assert joined.disputed_by == []


BOTH_CALL_THEM_ONE = [says(seat, "F2", same_as="F1") for seat in "cd"]


@pytest.mark.parametrize(
    ("second", "stances"),
    [
        pytest.param(raised("F2", "b"), [says("a", "F2", same_as="F1")], id="one seat"),
        pytest.param(raised("F2", "a"), BOTH_CALL_THEM_ONE, id="listed apart"),
        pytest.param(raised("F2", "b", dismissed=True), BOTH_CALL_THEM_ONE, id="one dismissed"),
        pytest.param(
            raised("F2", "b"), [*BOTH_CALL_THEM_ONE, says("e", "F2", "dispute")], id="one disputed"
        ),
        pytest.param(
            raised("F2", "b"), [says(s, "F2", "unsure", same_as="F1") for s in "cd"], id="unsure"
        ),
        pytest.param(raised("F2", "b"), [says(s, "F2", same_as="F9") for s in "cd"], id="unknown"),
        pytest.param(raised("F2", "b"), [says(s, "F2", same_as="F2") for s in "cd"], id="itself"),
    ],
)
def test_findings_stay_apart(second, stances):
    findings = after([raised("F1", "a"), second], *stances)

    assert [finding.ids for finding in findings] == [["F1"], ["F2"]]


def test_a_vote_may_rest_on_a_joined_finding_which_can_be_dismissed_by_its_old_id(project):
    stances = [{"finding": "F2", "stance": "agree", "same_as": "F1", "reason": "One cause."}]
    reply = {"vote": "object", "because": ["F2"], "stances": stances}
    project.script(
        objects(SEATS[0], EMPTY_LIST),
        objects(SEATS[1], OPEN_FILE),
        {"stage": "cross", "reply": reply},
    )

    result = project.council("review", "app.py", "--json").json
    dismissal = project.council("dismiss", result["run_id"], "F2", "--reason", "Fine")

    assert [finding["merged"] for finding in result["findings"]] == [["F2"]]
    assert result["tally"]["object"] == 5
    assert "Dismissed F1" in dismissal.stdout
