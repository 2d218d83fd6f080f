"""What the person reads: the screen, the synthesis and the page."""

import html
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from council.core.artifact import Excerpt, LeftOut
from council.core.events import SeatChanged
from council.core.findings import Stance
from council.core.loop_result import LoopResult
from council.core.preview import PlannedSeat, Preview
from council.core.result import Answer, Earlier
from council.reports.html import PageData, page
from council.reports.live import live_progress
from council.reports.markdown import paragraphs, synthesis
from council.reports.progress import PlainProgress
from council.reports.terminal import dry_run, footer, screen
from support.replies import SEATS
from support.results import finding, result, seats


def on_screen(outcome):
    console = Console(file=io.StringIO(), width=400)
    console.print(screen(outcome))
    return "\n".join([console.file.getvalue(), *footer(outcome)])


def on_page(outcome):
    """Without what is behind the fold of other wordings."""
    data = PageData(None, loop=outcome) if isinstance(outcome, LoopResult) else PageData(outcome)
    body = page(data).partition("<body>")[2]
    unfolded = re.sub(r'(?s)<details class="wordings">.*?</details>', "", body)
    return html.unescape(re.sub(r"<[^>]+>", "", unfolded))


@pytest.fixture(params=[on_screen, synthesis, on_page])
def shown(request):
    return lambda outcome: " ".join(request.param(outcome).split())


def test_a_finding_is_said_once_with_its_evidence_and_its_fix(shown):
    caller = Excerpt(path="report.py", line=12, text="mean = average([])")

    text = shown(result(finding(seats=SEATS, see=[caller])))

    assert text.count("ZeroDivisionError is raised") == 1
    assert text.count("Fix: Return 0.0 when there are no numbers.") == 1
    assert "puts it" not in text
    assert "app.py:3" in text
    assert "return total / len(numbers)" in text
    assert "report.py:12" in text
    assert "12 mean = average([])" in text
    assert f"raised by {', '.join(SEATS)}" in text


def test_the_page_keeps_the_other_wordings_behind_a_fold():
    text = page(PageData(result(finding(seats=SEATS))))

    fold = text.partition('<details class="wordings">')[2].partition("</details>")[0]

    assert fold.count("puts it") == 4


def test_disagreement_stays_in_view(shown):
    stances = [
        Stance(seat="outsider", stance="dispute", reason="No caller passes none."),
        Stance(seat="executor", stance="unsure", reason="I cannot see the callers."),
        Stance(seat="expansionist", stance="agree", reason="It is rare.", severity="minor"),
        Stance(seat="first-principles", stance="agree", reason="Just so."),
    ]

    text = shown(result(finding(stances=stances, status="disputed")))

    assert "outsider disputes: No caller passes none." in text
    assert "executor is unsure: I cannot see the callers." in text
    assert "expansionist rates it minor: It is rare." in text
    assert "Just so." not in text


def test_a_blind_review_that_gave_another_weight_is_named(shown):
    both = finding(seats=["contrarian", "outsider"])
    members = [both.members[0], both.members[1].copy_with(severity="minor")]

    assert "rated minor by outsider" in shown(result(both.copy_with(members=members)))


def test_reject_says_how_much_there_is_to_mend(shown):
    majors = [finding(name, severity="major") for name in ("F2", "F3")]

    text = shown(result(finding(), *majors, finding("F4", dismissed=True)))

    assert "To mend: 1 blocker, 2 major findings" in text


@pytest.mark.parametrize("chair", [None, "alpha"])
def test_no_question_is_lost_or_repeated(shown, chair):
    asking = {name: {"questions": [f"Why {name}?", f"How {name}?", "Who?"]} for name in SEATS}

    text = shown(result(seats=seats(**asking), chair=chair))

    assert len(re.findall(r"(?:Why|How) [\w-]+\?", text)) == 10
    assert text.count("Who?") == 1


@pytest.mark.parametrize("recommendation", [None, "Use an outbox.\n\n" + "It is safe. " * 300])
def test_an_open_question_is_answered_first_and_whole(shown, recommendation):
    best, other = "Write jobs in the transaction. " * 100, "Retry with backoff."
    answers = [
        Answer(seat="outsider", answer=best, rank=1),
        Answer(seat="executor", answer=other, rank=2),
    ]
    answered = result(
        verdict="APPROVE", seats=seats("approve"), answers=answers, recommendation=recommendation
    )

    text = shown(answered)

    first = " ".join((recommendation or "ANSWER").split())
    assert "APPROVE" not in text
    assert text.index("ANSWER") <= text.index(first) < text.index(best.strip()) < text.index(other)


def test_a_blocked_council_has_no_answer_for_a_heading():
    answers = [Answer(seat="outsider", answer="An outbox.", rank=1)]

    assert synthesis(result(verdict="BLOCKED", answers=answers)).startswith("# BLOCKED")


def test_a_continued_review_says_what_became_of_each_finding(shown):
    earlier = [
        Earlier(id="F1", title="A leak", state="fixed"),
        Earlier(id="F2", title="A race", state="open"),
        Earlier(id="F3", title="A typo", state="unanswered"),
    ]
    continued = result(
        finding("F2", title="A race"),
        finding("F4", title="A crash"),
        continues="20260101-110000-abcd",
        earlier=earlier,
        unanswered=[finding("F3", title="A typo")],
    )

    text = shown(continued)

    assert "1 fixed, 1 still open, 1 unanswered, 1 new" in text
    for state, title in [
        ("fixed", "A leak"),
        ("still open", "A race"),
        ("unanswered", "A typo"),
        ("new", "A crash"),
    ]:
        assert re.search(rf"(?i){state}(:|, at app.py:3\))? {title}", text)


def test_objections_that_rest_on_dismissed_findings_show_them(shown):
    dismissed = finding(seats=SEATS, dismissed=True, dismissal="Callers check first")

    text = shown(result(dismissed))

    assert "the only ground for objection" in text
    assert "ZeroDivisionError is raised" in text
    assert "Callers check first" in text


def test_a_dismissed_finding_stays_folded_beside_a_live_one(shown):
    text = shown(result(finding("F2", title="A race"), finding(dismissed=True)))

    assert "the only ground for objection" not in text


def test_a_seat_shows_why_its_vote_counts_and_what_it_read(shown):
    outsider = {"vote_note": "it approved, but upheld a blocker", "read": ["lib/db.py"]}

    text = shown(result(seats=seats(outsider=outsider)))

    assert "it approved, but upheld a blocker" in text
    assert "lib/db.py" in text


def test_thousands_of_files_that_were_not_covered_take_one_line(shown):
    files = [LeftOut(path=f"web/{n}.js", reason="outside the paths given") for n in range(5000)]
    files.append(LeftOut(path="logo.png", reason="binary"))
    narrowed = result(artifact=result().artifact.copy_with(left_out=files))

    text = shown(narrowed)

    assert "not reviewed: 5,000 files: 5,000 in web/ (outside the paths given)" in text
    assert "not reviewed: logo.png (binary)" in text
    assert len(text) < 3000


def test_a_finished_loop_says_how_to_merge(shown):
    names = {"run_id": "r", "dir": "d", "task": "a task", "reason": "it passed"}
    merge = "git merge council/r"
    loop = LoopResult(kind="ralph", status="approved", iterations=1, merge=merge, **names)

    assert merge in shown(loop)


def test_a_dry_run_shows_the_related_code_and_the_look_ups():
    preview = Preview(
        artifact="the change",
        seats=[PlannedSeat(name="critic", agent="alpha", family="a", model=None, task="Review")],
        chair=None,
        threshold=1,
        min_families=1,
        prefixes=["The change"],
        most_calls=1,
        input_tokens=10,
        cost_usd=None,
        left_out=[],
        warnings=[],
        related=["lib/db.py:1-20", "lib/db.py:40-52"],
        related_bytes=1234,
        lookups=3,
    )

    text = dry_run(preview)

    assert "Related code, 1,234 bytes:\n  lib/db.py:1-20, 40-52" in text
    assert "ask for more code 3 times" in text


@pytest.mark.parametrize("state", ["looking", "retrying", "waiting"])
def test_a_wait_is_visible_in_a_log(capsys, state):
    PlainProgress()(SeatChanged("review", "critic", "alpha", state, detail="again in 8 s"))

    assert f"critic (alpha): {state}: again in 8 s" in capsys.readouterr().err


@pytest.mark.parametrize("state", ["looking", "retrying"])
def test_a_wait_is_visible_in_a_terminal(capsys, monkeypatch, state):
    monkeypatch.setenv("FORCE_COLOR", "1")

    with live_progress() as listener:
        listener(SeatChanged("review", "critic", "alpha", state, detail="again in 8 s"))

    assert f"critic is {state}: again in 8 s" in capsys.readouterr().err


PIECES = ["\n", "\n\n", "    ", " ", "`", "```", "~~~", "|", "---", "===", "#", "- ", "> ", "**"]
PIECES += ["\\", "word", "<img src=x>", "[a](b)", "![a](b)", "<!--"]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_an_answer_makes_no_tag_link_or_heading_and_swallows_nothing(pieces):
    text = f"{paragraphs(''.join(pieces))}\n\n## After"

    rendered = MarkdownIt("commonmark").enable("table").render(text)

    assert not re.search(r"<(img|a |!--|h1|table)", rendered)
    assert rendered.count("<h2>") == 1
    assert rendered.endswith("<h2>After</h2>\n")


def test_an_answer_keeps_its_lists_emphasis_and_code():
    text = paragraphs("**First**, do:\n* this\n\n```py\nif a < b:\n    pass\n```")

    assert text == "**First**, do:\n- this\n\n```\nif a < b:\n    pass\n```"
