"""A council that is chaired by hand has no repair, so a doubt is settled against approval."""

import json
from pathlib import Path

import pytest

from support.by_hand import Chaired
from support.replies import EMPTY_LIST, review

APPROVAL = json.dumps(review("approve"))


def counted(project, first, second="Nothing to add.", other=APPROVAL):
    """The result where claude gives those two replies, and codex gives `other` in round 1."""
    run = Chaired(project, "claude,codex")
    run.answer("claude", 1, first)
    run.answer("claude", 2, second)
    run.answer("codex", 1, other)
    run.answer("codex", 2)
    return run.synthesize()


@pytest.mark.parametrize(
    "reply",
    [
        "I object: it divides by zero.",
        f"{APPROVAL}\nI object: it divides by zero.",
        json.dumps(review("object", EMPTY_LIST))[:-40],
        review("approve", EMPTY_LIST),
    ],
)
def test_a_recognisable_objection_counts_and_is_shown(project, reply):
    result = counted(project, reply)

    assert result.seats[0].vote == "object"
    assert result.seats[0].vote_note.startswith("counted as an objection")
    assert "divides by zero" in result.findings[0].title


@pytest.mark.parametrize("reply", ["I object: it divides by zero.", {"vote": "reject"}])
def test_a_turn_to_object_counts(project, reply):
    assert counted(project, APPROVAL, reply).seats[0].vote == "object"


@pytest.mark.parametrize(("because", "vote"), [([], "object"), (["F1: it is guarded"], "approve")])
def test_a_turn_to_approve_needs_its_reason(project, because, vote):
    result = counted(project, review("object", EMPTY_LIST), {"vote": "approve", "because": because})

    assert result.seats[0].vote == vote


def test_agreeing_with_a_blocker_is_an_objection(project):
    agrees = {"vote": "approve", "stances": [{"finding": "F1", "stance": "agree"}]}

    result = counted(project, APPROVAL, agrees, other=review("object", EMPTY_LIST))

    assert result.seats[0].vote == "object"


def test_a_second_vote_that_is_cut_off_leaves_no_approval(project):
    assert counted(project, APPROVAL, '{"vote": "obj').seats[0].vote is None


def test_prose_is_kept_but_carries_no_vote(project):
    result = counted(project, "Prose from claude", other="LGTM, I approve.")

    assert result.verdict == "BLOCKED"
    assert "votes are lacking" in result.reason
    assert "**claude**, round 1: Prose from claude" in Path(result.dir, "SYNTHESIS.md").read_text()
