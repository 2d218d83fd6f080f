"""Proposals, choices and open questions."""

import re

import council
from support.replies import SEATS, chair, review
from support.reviews import last_prompt, stages

OPEN = "How should we make background jobs reliable?"
ANSWERS = ["Use a queue", "Use an outbox", "Use cron", "Use retries", "Use leases"]
LONG_RECOMMENDATION = "Use an outbox. " + "It survives a crash. " * 150 + "That is all."


def answering(seats):
    given = zip(seats, ANSWERS, strict=False)
    return [
        {"stage": "review", "seat": seat, "reply": review("approve", answer=answer)}
        for seat, answer in given
    ]


def preferring(answer):
    """Whatever letter that answer is shown under."""
    return [
        {
            "stage": "cross",
            "when": f"Answer {letter}:\n  {answer}",
            "reply": {"vote": "approve", "ranking": [letter]},
        }
        for letter in "ABCD"
    ]


def test_an_open_question_is_answered_ranked_and_recommended(project):
    recommending = chair(recommendation=LONG_RECOMMENDATION)
    project.script(*answering(SEATS), *preferring("Use an outbox"), recommending)

    result = council.review(question=OPEN)

    assert result.answers[0].seat == "first-principles"
    assert [answer.rank for answer in result.answers] == [1, 2, 3, 4, 5]
    assert result.recommendation == LONG_RECOMMENDATION
    assert result.verdict == "APPROVE"


def test_the_screen_gives_the_recommendation_first_and_whole(project):
    project.script(*answering(SEATS), chair(recommendation=LONG_RECOMMENDATION))

    ran = project.council(OPEN)

    screen = " ".join(ran.stdout.split())
    assert ran.code == 0
    assert "APPROVE" not in screen
    assert screen.index(LONG_RECOMMENDATION) < min(screen.index(a) for a in ANSWERS[2:])


def test_round_2_shows_the_others_answers_without_names(project):
    project.script(*answering(SEATS))

    council.review(question=OPEN)

    task = last_prompt(project, stage="cross", seat="contrarian").partition("# Your task")[2]
    assert sorted(re.findall(r"Answer [A-D]:\n  (.*)", task)) == sorted(ANSWERS[1:])
    assert not [name for name in SEATS if name in task]


def test_seats_are_not_told_that_a_question_is_a_proposal(project):
    council.review(question=OPEN)

    assert "go ahead" not in last_prompt(project).partition("# Your task")[0]


def test_a_question_that_few_seats_answer_stays_a_proposal(project):
    project.script(*answering(SEATS[:2]))

    result = council.review(question="Should we use a queue?")

    assert result.answers == []
    assert result.recommendation is None
    assert stages(project) == ["review"] * 5


def test_a_question_with_options(project):
    project.script(
        {"stage": "review", "seat": "outsider", "reply": review("approve", choice="A")},
        {"stage": "review", "reply": review("approve", choice="sqlite")},
    )

    ran = project.council("Which store?", "--option", "Postgres", "--option", "SQLite", "--json")

    assert ran.code == 0
    assert ran.json["choice"] == "SQLite"
    assert ran.json["tally"]["approve"] == 4
    assert "# Problem statement" in project.calls()[0]["prompt"]
    assert re.search(r"B\. +SQLite +4 seats", project.council("show").stdout)


def test_to_choose_an_option_and_object_to_it_is_no_approval(project):
    project.script({"stage": "review", "reply": review("object", "It loses data", choice="A")})

    result = council.review(question="Which store?", options=["Postgres", "SQLite"])

    assert result.choice == "Postgres"
    assert result.verdict == "REJECT"


def test_every_stage_is_told_the_language(project):
    project.script(*answering(SEATS))

    council.review(question="Wie machen wir das?")
    council.review(question=OPEN, language="Finnish")

    prompts = [call["prompt"] for call in project.calls()]
    assert len(prompts) == 22
    assert all("in the language of the question" in prompt for prompt in prompts[:11])
    assert all("Write in Finnish" in prompt for prompt in prompts[11:])


def test_a_quote_of_the_question_gives_no_file_its_line(project):
    quoting = {"severity": "major", "title": "Unsafe", "quote": "Should we use pickle"}
    findings = [quoting | {"path": "app.py", "line": 7}, quoting | {"title": "No gain is shown"}]
    project.script({"stage": "review", "reply": review("object", *findings)})

    result = council.review(question="Should we use pickle?")

    assert {finding.place for finding in result.findings} == {"app.py:7", ""}
