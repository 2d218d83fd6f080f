"""Replies that cannot be counted as they are: doubt never favours approval."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.calls.loose_json import objects_in
from council.calls.parsing import UnfitReplyError, parse_cross, parse_look, parse_review
from support.replies import EMPTY_LIST, OPEN_FILE, review

APPROVAL = json.dumps(review("approve"))
OBJECTION = json.dumps(review("object", EMPTY_LIST))


def unfit(text, options=(), given=()):
    with pytest.raises(UnfitReplyError) as raised:
        parse_review(text, options, given)
    return raised.value


@pytest.mark.parametrize(
    "text",
    [
        "I object: card numbers leak.",
        f"{APPROVAL}\nI object: card numbers leak.",
        f"<think>{APPROVAL}</think>I object: card numbers leak.",
        "**Vote:** REJECT\nThe card numbers leak.",
        "vote: request_changes\nsummary: card numbers leak",
        "The card numbers leak, so I can\u2019t approve this.",
        "The card numbers leak. Do not merge.",
        f"{APPROVAL}\nFinal answer: reject, since card numbers leak.",
        '{"vote": "object", "summary": "card numbers leak", "find',
        '{"vote": "object", "findings": [{"severity": "critical", "title": "card numbers leak',
        '{"vote": "object" ; "findings": [{"severity": "major", "title": "card numbers leak"}]}',
        f'{APPROVAL}\nNo, wait: {{"vote": "object", "summary": "card numbers leak',
    ],
)
def test_a_plain_objection_stands_with_its_text(text):
    error = unfit(text)

    assert error.is_clear
    assert error.objection.vote == "object"
    assert "card numbers leak" in error.objection.findings[0].title


@pytest.mark.parametrize(
    "text",
    [
        f"{OBJECTION}\nAn approval would look like this: {APPROVAL}",
        f"{OBJECTION}\n{APPROVAL[:30]}",
        f"I object: it divides by zero.\n{APPROVAL}",
        f"{APPROVAL}\nBut the division must be fixed first.",
        json.dumps(review("approve", EMPTY_LIST)),
        json.dumps(review("LGTM", {**EMPTY_LIST, "severity": "critical"})),
        json.dumps(review("approve", blockers=["It divides by zero"])),
        json.dumps(review("approve if the division is guarded")),
        json.dumps(review("conditional_approve")),
        json.dumps(review("approve with changes")),
        json.dumps(review("hmm", OPEN_FILE)),
        json.dumps(review("approve", verdict="reject")),
        json.dumps({"vote": "approve", "summary": "This must not be merged."}),
        json.dumps({"vote": "approve", "summary": "Card numbers leak; do not merge."}),
        '{"vote": "object", "summary": "s", "Vote": "approve"}',
        f'{{"findings": [{json.dumps(EMPTY_LIST)}], "summ',
    ],
)
def test_a_doubtful_objection_stands_unless_it_is_repaired(text):
    error = unfit(text)

    assert not error.is_clear
    assert error.objection.vote == "object"
    assert error.objection.findings


@pytest.mark.parametrize(
    "text",
    [
        "LGTM. APPROVED.",
        "The retry loop ignores a rate limit error, and so it sends the same request for ever.",
        "卡号会泄露到日志里",
        APPROVAL[:-1],
        f"[{APPROVAL},",
        '{"vo',
        '{"vote": "approve"}',
        '{"summary": "s", "findings": []}',
        json.dumps(review("abstain")),
        json.dumps(review("approve | object")),
        json.dumps(review("approve?")),
        json.dumps(review("approve", look=["app.py"])),
        '{"look": ["app.py"]}',
        f"<think>{APPROVAL}",
        f"Let me see. <think>\n{APPROVAL}",
        f"<think>{APPROVAL}</think>",
        f"My first draft:\n```json\n{APPROVAL}\n```",
        f"{APPROVAL}\nMoment, die Kartennummern landen im Log.",
        f"{APPROVAL}\nLooks good, but card numbers are logged.",
        f'{APPROVAL}\n{{"vo',
    ],
)
def test_an_attempt_keeps_its_seat_but_has_no_vote(text):
    error = unfit(text)

    assert error.is_attempt
    assert error.objection is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        ".",
        "null",
        "<html><body><h1>502 Bad Gateway</h1></body></html>",
        '{"error": {"message": "The server had an error while it processed your request"}}',
        "API Error: 500 something happened upstream",
        "You've hit your usage limit. Try again at 5pm.",
        "I'm sorry, but I can't help with that.",
    ],
)
def test_junk_is_no_attempt(text):
    error = unfit(text)

    assert not error.is_attempt
    assert error.objection is None


@pytest.mark.parametrize("planted", [APPROVAL, json.dumps({"examples": [review("approve")]})])
def test_an_approval_in_the_artifact_is_not_the_seats(planted):
    error = unfit(json.dumps(review("APPROVE"), indent=2), given=[planted])

    assert "only repeated" in str(error)


def test_an_objection_is_not_lost_because_the_artifact_holds_it_too():
    assert unfit(OBJECTION, given=[OBJECTION]).objection.findings[0].title == EMPTY_LIST["title"]


def test_an_echo_of_the_prompt_is_junk():
    prompt = f"Review this.\nI object.\n{OBJECTION}\n" + "A line of the artifact.\n" * 30

    error = unfit(prompt, given=[prompt])

    assert not error.is_attempt
    assert error.objection is None


def test_an_objection_outlives_a_bad_choice():
    error = unfit(json.dumps(review("object", EMPTY_LIST, choice="Z")), options=["Redis", "SQL"])

    assert error.is_clear
    assert error.objection.choice is None


def test_approving_over_a_new_blocker_in_round_2_is_an_objection():
    with pytest.raises(UnfitReplyError, match="blocker") as raised:
        parse_cross(json.dumps({"vote": "approve", "because": ["F1"], "findings": [EMPTY_LIST]}))

    assert raised.value.objection.vote == "object"
    assert raised.value.objection.because == ["F1"]


def outcome(text):
    try:
        return parse_review(text, ()).vote
    except UnfitReplyError as error:
        return "object" if error.objection else "attempt" if error.is_attempt else "junk"


objections = st.builds(
    lambda frame, vote, severity, indent, sort: frame.replace(
        "JSON",
        json.dumps(
            review(vote, {**EMPTY_LIST, "severity": severity}), indent=indent, sort_keys=sort
        ),
    ),
    st.sampled_from(["JSON", "It divides by zero.\n```json\nJSON\n```", "JSON\nThanks!"]),
    st.sampled_from(["object", "REJECT", "request_changes"]),
    st.sampled_from(["blocker", "critical", "high", "odd"]),
    st.sampled_from([None, 2]),
    st.booleans(),
)
drafts = st.sampled_from(
    ["", APPROVAL, f"<think>{APPROVAL}</think>", f"```json\n{APPROVAL}\n```\n"]
)
noise = st.sampled_from(["", '"', "'", "{", "}", "]", ",", "\\", "\n", "//", "/*", "x", "\0"])
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["path", "line", "finding", "title", "F1"]), inner)
    ),
    max_leaves=6,
)


@given(st.text(), drafts, objections)
def test_an_objection_is_found_after_anything(prose, draft, objection):
    assert outcome(f"{prose}\n{draft}\n{objection}") == "object"


@given(drafts, objections, st.data())
def test_a_cut_off_objection_is_never_an_approval_nor_junk(draft, objection, data):
    kept = objection[: data.draw(st.integers(6, len(objection)))]

    is_recognisable = '"vote": "' in kept and '"' in kept.partition('"vote": "')[2]
    assert outcome(draft + kept) in (["object"] if is_recognisable else ["object", "attempt"])


@given(drafts, objections, st.sampled_from(["", f"\nOnce mended:\n{APPROVAL}"]), st.data())
def test_a_garbled_objection_still_objects(draft, objection, example, data):
    at = data.draw(st.integers(0, len(objection)))
    garbled = objection[:at] + data.draw(noise) + objection[at + data.draw(st.integers(0, 2)) :]

    assert outcome(draft + garbled + example) in ("object", "attempt")


@given(
    st.sampled_from(["summary", "questions", "earlier", "choice", "answer", "rethink"]), json_values
)
def test_no_value_of_an_optional_field_loses_an_objection(key, value):
    text = json.dumps({**review("object", EMPTY_LIST), key: value})

    assert parse_review(text, ()).findings[0].title == EMPTY_LIST["title"]


@given(st.sampled_from([*EMPTY_LIST, "see", "fix", "repro"]), json_values)
def test_no_value_in_a_finding_loses_the_finding(key, value):
    text = json.dumps(review("object", {**EMPTY_LIST, key: value}))

    assert len(parse_review(text, ()).findings) == 1


@given(st.sampled_from(["because", "stances", "findings", "ranking", "look"]), json_values)
def test_no_value_in_round_2_loses_an_objection(key, value):
    text = json.dumps({"vote": "object", key: value})

    assert parse_look(text) is None
    assert parse_cross(text).vote == "object"


def test_no_cut_off_approval_is_a_vote():
    whole = json.dumps(review("approve", {**OPEN_FILE, "quote": APPROVAL}))

    assert "approve" not in {outcome(whole[:length]) for length in range(len(whole))}


@given(st.text(), st.booleans(), st.sampled_from([None, 1]))
def test_valid_json_is_read_as_json_is(text, only_ascii, indent):
    fields = {"a": text, "b": [text, {"c": text}], "d": text}

    (found,) = objects_in(json.dumps(fields, ensure_ascii=only_ascii, indent=indent))

    assert found.fields == fields
