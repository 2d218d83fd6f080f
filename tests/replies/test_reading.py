"""Replies that are read at once, however their form slips."""

import json

import pytest

from council.calls.parsing import (
    UnfitReplyError,
    parse_cross,
    parse_look,
    parse_reply,
    parse_review,
    prose_of,
)
from council.core.replies import ChairNotes, Lookup, Place, Stories
from support.replies import EMPTY_LIST, review

APPROVAL = json.dumps(review("approve"))
OBJECTION = json.dumps(review("object", EMPTY_LIST))


def read(reply, given=()):
    return parse_review(reply if isinstance(reply, str) else json.dumps(reply), (), given)


def cross(**fields):
    return parse_cross(json.dumps({"vote": "object", **fields}))


@pytest.mark.parametrize("vote", ["approve", "object"])
@pytest.mark.parametrize(
    "form",
    [
        '{"vote": "VOTE", "summary": "s", "findings": [],}',
        '{"vote": "VOTE", // my vote\n "summary": "s", /* none */ "findings": []}',
        '{ // the review\n "vote": "VOTE", # mine\n "summary": "s", "findings": []}',
        '{"vote": "VOTE", "summary": "s", "findings": null, "questions": null}',
        '{"vote": "VOTE", "summary": "s", "findings": "none"}',
        '{"vote": "VOTE", "summary": "s", "findings": ["No issues found."]}',
        '{"vote": "VOTE"\n "summary": "s"}',
        "{'vote': 'VOTE', 'summary': 's', 'findings': [], 'rethink': False, 'choice': None}",
        "{“vote”: “VOTE”, “summary”: “s”, “findings”: []}",
        '{vote: VOTE, summary: "s", findings: []}',
        '{"Vote": "VOTE", "SUMMARY": "s", "confidence": 0.9}',
        '{"verdict": "VOTE", "summary": "s"}',
        '{"review": {"vote": "VOTE", "summary": "s"}}',
        '[{"vote": "VOTE", "summary": "s"}]',
        '\ufeff```json\r\n{\r\n"vote": "VOTE",\r\n"summary": "s"\r\n}\r\n```\r\n',
        '<answer>{"vote": "VOTE", "summary": "s"}</answer>',
        'The code has {"a": "an open string\n```json\n{"vote": "VOTE", "summary": "s"}\n```',
        'It returns {"decision": "deny"} or { ok: true }.\n{"vote": "VOTE", "summary": "s"}',
    ],
)
def test_slips_in_the_json(form, vote):
    said = read(form.replace("VOTE", vote))

    assert said.vote == vote
    assert said.summary == "s"
    assert said.findings == []


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('open(path, "w").write(d["k"])', 'open(path, "w").write(d["k"])'),
        (r"re.match(\d+)", r"re.match(\d+)"),
        ("two\nlines", "two\nlines"),
        ("http://x/*y*/, ]", "http://x/*y*/, ]"),
        (r"\ud83d\ude00 \ud83d", "😀 \ufffd"),
        ("<think>{'vote': 'approve'}</think>", "<think>{'vote': 'approve'}</think>"),
    ],
)
def test_strings_are_kept_as_they_were_meant(written, meant):
    assert read(f'{{"vote": "object", "summary": "{written}", "findings": []}}').summary == meant


@pytest.mark.parametrize(
    "word", ["APPROVE", "Approved.", "LGTM", "accept", "no objection", "approve_with_nits"]
)
def test_words_for_approving(word):
    assert read(review(word)).vote == "approve"


@pytest.mark.parametrize(
    "word",
    ["reject", "request_changes", "CHANGES_REQUESTED", "needs-work", "no", "object: it leaks", -1],
)
def test_words_for_objecting(word):
    assert read(review(word, EMPTY_LIST)).vote == "object"


@pytest.mark.parametrize(
    ("word", "severity"),
    [
        ("critical", "blocker"),
        ("P0", "blocker"),
        ("minor | blocker", "blocker"),
        ("High", "major"),
        ("medium", "major"),
        ("spicy", "major"),
        (None, "major"),
        ("low", "minor"),
        ("nit", "minor"),
        ("non-blocking", "minor"),
    ],
)
def test_words_for_severity(word, severity):
    (finding,) = read(review("object", {"severity": word, "title": "t"})).findings

    assert finding.severity == severity


@pytest.mark.parametrize(
    ("findings", "severity"),
    [
        (["Cards leak"], "major"),
        ("Cards leak", "major"),
        (["[critical] Cards leak"], "blocker"),
        (["**Nit:** Cards leak"], "minor"),
        ({"severity": "low", "title": "Cards leak"}, "minor"),
        ({"blocker": ["Cards leak"], "minor": []}, "blocker"),
        ([{"description": "Cards leak"}, None, {}], "major"),
        ([{"severity": "low", "what": "Cards leak"}], "minor"),
    ],
)
def test_forms_of_findings(findings, severity):
    (finding,) = read({"vote": "object", "findings": findings}).findings

    assert finding.title == "Cards leak"
    assert finding.severity == severity


@pytest.mark.parametrize(
    "place",
    [
        {"file": "app.py", "line": [12, 14]},
        {"path": "app.py", "lines": "L12-L14"},
        {"location": "app.py:12"},
        {"location": {"file": "app.py", "line": 12}},
    ],
)
def test_forms_of_a_place(place):
    written = {"title": "t", "description": "why", "see": ["lib.py:3", {}], **place}

    (finding,) = read(review("object", written)).findings

    assert finding.path == "app.py"
    assert finding.line == 12
    assert finding.detail == "why"
    assert finding.see == [Place(path="lib.py", line=3)]


def test_a_repeated_key_hides_no_finding():
    assert len(read(OBJECTION[:-1] + ', "findings": []}').findings) == 1


def test_repeating_the_vote_alone_loses_no_finding():
    assert len(read(OBJECTION + '\nSo: {"vote": "object"}').findings) == 1


def test_an_answer_needs_no_findings():
    assert read({"vote": "approve", "answer": "Use a queue."}).answer == "Use a queue."


@pytest.mark.parametrize(
    ("written", "resolved"), [(True, True), ("fixed", True), ("partly", False), (None, False)]
)
def test_an_earlier_finding_is_resolved_only_if_the_seat_says_so(written, resolved):
    (earlier,) = read(review("approve", earlier=[{"id": "f2", "resolved": written}])).earlier

    assert earlier.finding == "F2"
    assert earlier.resolved is resolved


@pytest.mark.parametrize(
    "draft", [APPROVAL, f"<think>{APPROVAL}</think>", f"{APPROVAL}</think>", APPROVAL[:30] + "\n"]
)
@pytest.mark.parametrize(
    "final", [review("reject", EMPTY_LIST), review("object", {**EMPTY_LIST, "severity": "high"})]
)
def test_a_final_objection_beats_a_draft_approval(draft, final):
    assert read(f"{draft}\nOn reflection:\n{json.dumps(final)}").vote == "object"


@pytest.mark.parametrize(
    "text",
    [
        f"<think>I object. {OBJECTION}</think>{APPROVAL}",
        f"<thinking>\n{OBJECTION}\n</thinking>\n{APPROVAL}",
        f"I object.\n</think>\n{APPROVAL}",
        f"[THINK]{OBJECTION}[/THINK]{APPROVAL}",
        f"The parser strips <think> tags, and `<think>` too.\n{APPROVAL}",
        f"I would object if it leaked. I do not object, and I reject option B.\n{APPROVAL}",
        f"My blind vote: object. F1 turned out to be wrong.\n{APPROVAL}",
        f"The draft is sound. My answer:\n```json\n{APPROVAL}\n```",
        f"{APPROVAL}\nThanks!",
        f"\x1b[1m{APPROVAL}\x1b[0m",
        f"```json\n{APPROVAL}\n```\nNo blocking issues. Let me know if you'd like more detail.",
        f"{APPROVAL}\nLet me know if you need anything else.",
        f"{APPROVAL}\nI approve.",
        f"{APPROVAL}\n{APPROVAL}",
        f'{{"look": [{{"path": "a.py"}}]}}\n{APPROVAL}',
    ],
)
def test_an_approval_beyond_doubt_needs_no_repair(text):
    assert read(text).vote == "approve"


def test_quoting_the_artifact_changes_no_vote():
    assert read(f"{OBJECTION}\nThe file says {APPROVAL}", given=[APPROVAL]).vote == "object"
    assert read(f"The file says {OBJECTION}\n{APPROVAL}", given=[OBJECTION]).vote == "approve"


@pytest.mark.parametrize("opening", ['{"vote": "approve", "summary": "s", "findings": ', "["])
def test_an_artifact_nested_3000_deep_is_no_obstacle(opening):
    artifact = '{"vote": ' + opening * 3000 + "[]" + ("]" if opening == "[" else "}") * 3000 + "}"

    assert read(OBJECTION, given=[artifact]).vote == "object"
    assert read(APPROVAL, given=[artifact]).vote == "approve"


@pytest.mark.parametrize(
    ("because", "ids"),
    [
        (["F1: card numbers, 16 digits"], ["F1"]),
        (["F1, F2"], ["F1", "F2"]),
        ("f1 and F12", ["F1", "F12"]),
        ([1, "2"], ["F1", "F2"]),
        ([{"finding": "F3"}], ["F3"]),
        (["UTF8 handling"], []),
        (None, []),
    ],
)
def test_forms_of_because(because, ids):
    assert cross(because=because).because == ids


@pytest.mark.parametrize(
    ("stances", "position"),
    [
        ([{"id": 1, "stance": "Confirmed", "severity": "?", "same_as": "none"}], "agree"),
        ([{"finding": "F1: cards", "stance": "disagree"}, 5], "dispute"),
        ([{"finding": "F1", "stance": "hard to say"}], "unsure"),
        ({"F1": "agree"}, "agree"),
        ({"F1": {"stance": "dispute", "reason": "r"}}, "dispute"),
        (["F1: agree"], "agree"),
    ],
)
def test_forms_of_stances(stances, position):
    (stance,) = cross(stances=stances).stances

    assert stance.finding == "F1"
    assert stance.stance == position
    assert stance.same_as is None


@pytest.mark.parametrize("ranking", [["B", "A"], ["Answer B", "answer a"], "B > A"])
def test_forms_of_a_ranking(ranking):
    assert cross(ranking=ranking).ranking == ["B", "A"]


@pytest.mark.parametrize(
    ("look", "lookup"),
    [
        ([{"path": "a.py", "lines": [10, 80]}], Lookup(path="a.py", lines=(10, 80))),
        ([{"file": "a.py", "lines": "10-80"}], Lookup(path="a.py", lines=(10, 80))),
        ([{"path": "a.py", "start": 80, "end": 10}], Lookup(path="a.py", lines=(10, 80))),
        (["a.py:10-80"], Lookup(path="a.py", lines=(10, 80))),
        ({"path": "a.py", "lines": 10}, Lookup(path="a.py", lines=(10, 10))),
        ([{"path": "a.py", "lines": "all"}, {}], Lookup(path="a.py")),
        ([{"grep": "open_session"}], Lookup(search="open_session")),
    ],
)
def test_forms_of_a_request_to_look(look, lookup):
    assert parse_look(f"I need more.\n{json.dumps({'look': look})}").look == [lookup]


@pytest.mark.parametrize(
    "text",
    [
        '{"look": [{"path": "a.py"}]}\n' + OBJECTION,
        '{"look": [{"path": "a.py"}]}\nNo need. I object.',
        '<think>{"look": [{"path": "a.py"}]}</think>',
        '{"look": [{"path": "a.py"}, {"pa',
        '{"vote": "approve", "summary": "s", "look": []}',
        '{"vote": "object", "look": ["a.py"]}',
        '{"look": [{"path": "given.py"}]}',
    ],
)
def test_this_is_no_request_to_look(text):
    assert parse_look(text, given=['Such as {"look": [{"path": "given.py"}]}']) is None


def test_other_shapes_are_read_the_same_way():
    text = '<think>{"summary": "draft"}</think>{"summary": "final", "decisions": null,}'

    assert parse_reply(text, ChairNotes).summary == "final"


@pytest.mark.parametrize(
    ("text", "reason"),
    [('{"stories": []}', "did not fit"), ('{"stories": [{"title": "t', "cut off"), ("", "empty")],
)
def test_other_shapes_say_why_they_are_unfit(text, reason):
    with pytest.raises(UnfitReplyError, match=reason):
        parse_reply(text, Stories)


def test_the_prose_of_a_reply_has_no_thinking_and_no_json():
    assert prose_of(f"<think>Hm.</think>Reasons.\n```json\n{APPROVAL}\n```") == "Reasons."
