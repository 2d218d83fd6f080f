"""Properties of the rules and the parsers."""

import difflib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from council.artifacts.diff import parse_diff
from council.artifacts.parts import split
from council.calls.parsing import UnfitReplyError, parse_reply
from council.core.artifact import Artifact
from council.core.findings import Claim
from council.core.quorum import Attendance, VoteRules
from council.core.replies import Review
from council.core.result import SeatResult
from council.core.text import printable, size
from council.findings.collate import collate
from council.findings.figures import unbacked
from council.reports.markdown import inline
from council.reviews.verdict import decide
from support.replies import EMPTY_LIST, review


def ruling(votes, threshold):
    seats = [
        SeatResult(name=f"s{n}", agent="a", family=f"f{n % 2}", vote=vote)
        for n, vote in enumerate(votes)
    ]
    attendance = Attendance(1, tuple(seat.family for seat in seats if seat.vote))
    return decide(seats, [attendance], VoteRules(threshold=threshold, min_families=2))


@pytest.mark.parametrize(
    ("threshold", "verdicts"),
    [(1, "RAAAAA"), (2, "RRAAAA"), (3, "RRIAAA"), (4, "RRIIAA"), (5, "RRIIIA")],
)
def test_the_verdict_for_0_to_5_approvals(threshold, verdicts):
    rulings = (ruling(["approve"] * n + ["object"] * (5 - n), threshold) for n in range(6))
    assert "".join(ruled.verdict[0] for ruled in rulings) == verdicts


@given(st.lists(st.sampled_from(["approve", "object", None]), min_size=2, max_size=25), st.data())
def test_a_failure_never_adds_an_approval(votes, data):
    threshold = data.draw(st.integers(1, len(votes)))
    lost = data.draw(st.sets(st.integers(0, len(votes) - 1)))
    before = ruling(votes, threshold)
    after = ruling([None if n in lost else vote for n, vote in enumerate(votes)], threshold)
    assert after.tally.approve <= before.tally.approve
    assert after.verdict != "APPROVE" or before.verdict == "APPROVE"


@given(st.text(), st.sampled_from(["{}", "```json\n{}\n```", "{}\nThanks!"]))
def test_the_final_object_is_found_after_any_prose(prose, frame):
    text = prose + "\n" + frame.format(json.dumps(review("OBJECT", EMPTY_LIST, extra=1)))
    assert parse_reply(text, Review).vote == "object"


@given(st.data())
def test_no_cut_off_reply_is_a_vote(data):
    whole = json.dumps(review("approve", EMPTY_LIST))
    with pytest.raises(UnfitReplyError):
        parse_reply(whole[: data.draw(st.integers(0, len(whole) - 1))], Review)


tricky_lines = st.lists(
    st.sampled_from(["a", "b", "", "-- x", "++ y", "@@ -1 +1 @@", "diff --git a/z b/z"]),
    max_size=30,
)


@given(tricky_lines, tricky_lines)
def test_a_diffs_line_numbers_point_into_the_new_file(old, new):
    lines = list(difflib.unified_diff(old, new, "a/f", "b/f", lineterm=""))
    files = parse_diff("\n".join(lines) + "\n")
    rows = [row for file in files for row in file.rows]
    assert [row.raw for row in rows] == (lines or [""])
    assert all(new[row.line - 1] == row.text for row in rows if row.kind in ("added", "kept"))
    assert {file.path for file in files} <= {"f", ""}


@given(
    st.lists(st.sampled_from(["# Head\n", "word é\n", "\n", "x" * 700]), min_size=1, max_size=60),
    st.integers(500, 3000),
)
def test_parts_fit_and_drop_nothing(pieces, budget):
    text = "".join(pieces)
    parts = split(Artifact(kind="file", name="f", text=text), budget)
    assert all(size(part.text) + size(part.outline) <= budget for part in parts)
    assert "".join("".join(part.text for part in parts).split()) == "".join(text.split())


titles = st.lists(
    st.sampled_from(["cache", "lock", "null", "leak", "race", "retry", "token", "parse"]),
    min_size=1,
    max_size=4,
)


@given(st.lists(st.tuples(st.sampled_from("abc"), titles), max_size=20))
def test_merging_keeps_every_claim_and_shows_one_of_them(said):
    claims = [Claim(seat=seat, title=" ".join(words)) for seat, words in said]
    findings = collate(claims)
    kept = [(claim.seat, claim.title) for finding in findings for claim in finding.members]
    assert sorted(kept) == sorted((claim.seat, claim.title) for claim in claims)
    assert all(f.title in [m.title for m in f.members] for f in findings)
    assert all(len(f.raised_by) == len(set(f.raised_by)) for f in findings)


def test_two_defects_on_one_line_stay_two():
    place = {
        "path": "db.py",
        "line": 4,
        "quote": 'db.execute(f"SELECT * FROM t WHERE id={id}")',
        "evidence": "quoted",
    }
    claims = [
        Claim(seat="a", title="SQL injection through the interpolated id", **place),
        Claim(seat="b", title="Selecting every column wastes bandwidth", **place),
    ]
    assert len(collate(claims)) == 2


def test_families_outrank_seats_and_seats_outrank_repetition():
    def claims(title, *who):
        return [Claim(seat=seat, family=family, title=title) for seat, family in who]

    findings = collate(
        claims("socket timeout missing", ("a", "x"), ("a", "x"), ("a", "x"))
        + claims("cache never evicted", ("a", "x"), ("b", "x"))
        + claims("password logged plainly", ("a", "x"), ("c", "y"))
    )
    assert [finding.title.split()[0] for finding in findings] == ["password", "cache", "socket"]


def test_a_figure_is_backed_whatever_its_spelling():
    assert unbacked(["30 seconds, $5 and 40% on line 12"], ["timeout = 30s"]) == ["$5", "40%"]


@given(st.text(st.sampled_from("\x1b[]0;\x07\x9b\r\u202ea\n")))
def test_printable_text_holds_no_control_character(text):
    assert not set(printable(text)) & set("\x1b\x07\x9b\r\u202e")


@given(
    st.lists(
        st.sampled_from(
            ["`", "``", "\\", "<b>", "[a](http://x)", "![", "@me", "&#64;me", " ", "a"]
        ),
        max_size=12,
    )
)
def test_markdown_makes_no_tag_link_or_mention(pieces):
    tokens = MarkdownIt().parseInline(inline("".join(pieces)))[0].children
    assert {token.type for token in tokens} <= {"text", "code_inline"}
    assert not [
        t
        for t in tokens
        if t.type == "text" and (t.content.startswith("@me") or " @me" in t.content)
    ]
