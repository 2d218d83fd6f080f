"""A whole council, through the command."""

import json
import re
from pathlib import Path

import pytest

from support.replies import EMPTY_LIST, OPEN_FILE, SEATS, chair, objects, review, seat, stance


def convene(project, *rules, flags=()):
    project.script(*rules)
    return project.council("review", "app.py", "--json", *flags)


@pytest.mark.parametrize(
    ("approvals", "verdict", "code"),
    [
        (0, "REJECT", 11),
        (1, "REJECT", 11),
        (2, "ITERATE", 10),
        (3, "ITERATE", 10),
        (4, "APPROVE", 0),
        (5, "APPROVE", 0),
    ],
)
def test_the_tally_decides_the_verdict_and_the_exit_code(project, approvals, verdict, code):
    ran = convene(project, objects(SEATS[approvals:]))
    assert (ran.json["verdict"], ran.code) == (verdict, code)
    assert ran.json["tally"] == {
        "approve": approvals,
        "object": 5 - approvals,
        "missing": 0,
        "threshold": 4,
    }


def test_the_threshold_and_exit_zero(project):
    assert convene(project, objects(SEATS[:2]), flags=["--council-threshold", 3]).code == 0
    assert convene(project, objects(SEATS), flags=["--exit-zero"]).code == 0
    assert convene(project, {"exit": 1}, flags=["--exit-zero"]).code == 12


def test_a_clean_change_needs_one_round_and_leaves_its_whole_record(project):
    result = convene(project).json
    folder = Path(result["dir"])
    assert [call["stage"] for call in project.calls()] == ["review"] * 5 + ["chair"]
    assert [s["agent"] for s in result["seats"]] == ["alpha", "bravo", "alpha", "bravo", "alpha"]
    assert json.loads((folder / "result.json").read_text()) == result
    assert (
        len(list(folder.glob("calls/*.prompt.md")))
        == len(list(folder.glob("calls/*.reply.md")))
        == 6
    )
    assert project.council("status", "--dir", folder).json["complete"]
    assert project.git("status", "--porcelain") == ""


def test_every_prompt_opens_with_the_whole_artifact(project):
    convene(project, objects(SEATS[:2]))
    prompts = [call["prompt"] for call in project.calls()]
    assert len(prompts) == 11
    (shared,) = {prompt.partition("# Your task")[0] for prompt in prompts}
    assert (project.repo / "app.py").read_text().strip() in shared


def test_round_1_is_blind(project):
    found = project.root / "found"
    search = f"grep -rl 'divides by' {project.repo} {project.root}/tmp {project.home} > {found}"
    convene(project, objects(SEATS[:4]), {"stage": "review", "sleep": 1, "shell": search})
    assert found.read_text() == ""


def test_round_2_names_nobody_and_is_shuffled(project):
    topics = ["cache eviction", "socket timeout", "unicode filename", "leap second", "disk quota"]
    rules = [
        {
            "stage": "review",
            "seat": name,
            "reply": review(
                "object",
                {"severity": "major", "title": topic},
                summary=f"As the {name} on alpha, I object.",
            ),
        }
        for name, topic in zip(SEATS, topics, strict=True)
    ]
    convene(project, *rules)
    tasks = [c["prompt"].partition("# Your task: cross")[2] for c in project.calls(stage="cross")]
    assert not [name for task in tasks for name in (*SEATS, "alpha", "bravo") if name in task]
    assert len({tuple(re.findall(r"(?m)^F\d", task)) for task in tasks}) > 1
    assert len({re.search(r"Your lens is (.*?)\.", task)[1] for task in tasks}) == 3


@pytest.mark.parametrize(
    ("because", "vote"), [(["F1"], "object"), (["F9"], "approve"), ([], "approve")]
)
def test_a_vote_changes_only_for_a_real_finding(project, because, vote):
    result = convene(
        project, objects("contrarian"), stance("outsider", "F1", "agree", "object", because)
    ).json
    assert (seat(result, "outsider")["blind_vote"], seat(result, "outsider")["vote"]) == (
        "approve",
        vote,
    )


def test_a_seat_that_misses_round_2_keeps_its_blind_vote(project):
    result = convene(
        project, objects("contrarian"), {"stage": "cross", "seat": "contrarian", "exit": 1}
    ).json
    assert seat(result, "contrarian")["vote"] == "object"


def test_quotes_are_checked_and_lines_corrected(project):
    sloppy = {**EMPTY_LIST, "line": 40, "quote": "+ return   total/len(numbers)"}
    invented = {
        "severity": "major",
        "title": "Leaks",
        "path": "nosuchfile.py",
        "line": 9999,
        "quote": "leak(everything)",
    }
    result = convene(project, objects("contrarian", sloppy, invented)).json
    assert [(f["line"], f["evidence"]) for f in result["findings"]] == [
        (3, "quoted"),
        (9999, "not_found"),
    ]
    assert any("nosuchfile.py" in warning for warning in result["warnings"])


def test_duplicates_merge_and_none_is_dropped(project):
    reworded = {**EMPTY_LIST, "title": "ZeroDivisionError in average when numbers is empty"}
    result = convene(
        project, objects("contrarian", EMPTY_LIST, OPEN_FILE), objects("outsider", reworded)
    ).json
    assert [sorted(f["raised_by"]) for f in result["findings"]] == [
        ["contrarian", "outsider"],
        ["contrarian"],
    ]
    assert sum(len(f["members"]) for f in result["findings"]) == 3


def test_the_synthesis(project):
    decisions = [
        {"question": f"Choice {n}?", "recommendation": "Yes", "owner": "lead"} for n in range(7)
    ]
    slow = {**OPEN_FILE, "detail": "It costs 300 ms a call."}
    stances = [
        {"finding": "F1", "stance": "agree"},
        {"finding": "F2", "stance": "dispute", "reason": "CPython closes it"},
    ]
    result = convene(
        project,
        objects("contrarian", EMPTY_LIST, slow),
        {"stage": "cross", "seat": SEATS[1:], "reply": {"vote": "approve", "stances": stances}},
        chair(decisions=decisions, items=[{"finding": "F1", "owner": "maintainer"}]),
    ).json
    text = (Path(result["dir"]) / "SYNTHESIS.md").read_text()
    agreed, disagreed = text.partition("## Agreed")[2].split("## Disagreed")
    assert [f["status"] for f in result["findings"]] == ["agreed", "disputed"]
    assert len(result["decisions"]) == 5
    assert "divides by zero" in agreed and "Owner: maintainer" in agreed
    assert (
        "outsider disputes: CPython closes it" in disagreed and "300 ms (unverified)" in disagreed
    )
    assert text.index("Outvoted blockers") < text.index("## Decisions")


@pytest.mark.parametrize(
    "rule",
    [
        {"stage": "chair", "exit": 1},
        {"stage": "chair", "reply": "APPROVED"},
        chair(verdict="APPROVE", findings=[OPEN_FILE], items=[{"finding": "F7", "owner": "x"}]),
    ],
)
def test_the_chair_changes_neither_verdict_nor_findings(project, rule):
    ran = convene(project, objects(SEATS), rule)
    assert ran.code == 11
    assert [f["title"] for f in ran.json["findings"]] == [EMPTY_LIST["title"]]


def test_evidence_outranks_votes(project):
    checked = convene(project, flags=["--check", "echo 2 tests failed; exit 1"])
    assert (checked.json["verdict"], checked.json["tally"]["approve"]) == ("ITERATE", 5)
    assert "2 tests failed" in project.calls(stage="review")[0]["prompt"]
    assert convene(project, objects("contrarian"), flags=["--veto"]).code == 10
    assert (
        convene(
            project, objects("contrarian"), stance("outsider", "F1", "dispute"), flags=["--veto"]
        ).code
        == 0
    )


def test_a_question_with_options(project):
    project.script(
        {"stage": "review", "seat": "outsider", "reply": review("approve", choice="A")},
        {"stage": "review", "reply": review("approve", choice="sqlite")},
    )
    ran = project.council("Which store?", "--option", "Postgres", "--option", "SQLite", "--json")
    assert (ran.code, ran.json["choice"], ran.json["tally"]["approve"]) == (0, "SQLite", 4)
    assert "# Problem statement" in project.calls()[0]["prompt"]


def test_a_followup_gets_the_synthesis(project):
    first = convene(project, objects(SEATS)).json
    second = project.council("followup", first["run_id"], "Is a guard enough?", "--json").json
    assert second["follows"] == first["run_id"]
    assert EMPTY_LIST["title"] in project.calls(run=second["run_id"])[0]["prompt"]


def test_a_dry_run_calls_nothing_and_writes_nothing(project):
    project.seat_agents(agent_settings="price = {input = 3, output = 15}")
    ran = project.council("review", "app.py", "--dry-run")
    assert "Run a pre-mortem" in ran.stdout and "Estimated cost: $" in ran.stdout
    assert (ran.code, project.calls(), (project.repo / ".council").exists()) == (0, [], False)


def test_runs_and_show(project):
    result = convene(project, objects(SEATS[:2])).json
    assert [(r["run_id"], r["verdict"]) for r in project.council("runs", "--json").json] == [
        (result["run_id"], "ITERATE")
    ]
    assert project.council("show", result["run_id"][:-2], "--json").json == result
    screen = project.council("show").stdout
    assert all(text in screen for text in ("ITERATE", "app.py:3", "Dissent", result["dir"]))
    assert project.council("show", "c-1999").code == 2


def test_credentials_are_masked_before_they_leave_or_are_stored(project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    project.write("settings.py", f'TOKEN = "{token}"\n')
    project.write(".env", "DATABASE_PASSWORD=hunter2hunter2\n")
    result = project.council("review", "--json").json
    stored = "".join(p.read_text() for p in Path(result["dir"]).rglob("*") if p.is_file())
    sent = project.calls()[0]["prompt"]
    assert not [secret for secret in (token, "hunter2") if secret in sent + stored]
    assert "DATABASE_PASSWORD" in sent
    assert sum("masked" in warning for warning in result["warnings"]) == 2
