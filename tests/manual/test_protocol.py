"""The files and commands of a council that is chaired by hand."""

import json
from pathlib import Path

import pytest

from support.by_hand import Chaired
from support.machine import finish
from support.replies import EMPTY_LIST, review


@pytest.fixture
def after_round_1(project):
    run = Chaired(project)
    run.answer("claude", 1, review("object", EMPTY_LIST))
    run.answer("codex", 1, review("approve"))
    assert run.missing("gemini", 1).stdout == "recorded\n"
    return run


def test_init_prints_the_run_and_status_reads_it(project):
    opened = project.council("init", "--artifact", "app.py", "--seats", "claude,codex").json

    status = project.council("status", "--dir", opened["dir"]).json

    assert status["run_id"] == opened["run_id"]
    assert status["rounds"]["1"] == {"claude": "incomplete", "codex": "incomplete"}


def test_an_open_round_cannot_be_counted(project):
    run = Chaired(project)
    run.answer("claude", 1)

    assert "still open" in run.do("synthesize").stderr


def test_round_2_is_told_who_is_missing_and_what_was_found(after_round_1):
    prompt = (after_round_1.dir / "round2.prompt.md").read_text()

    assert "gemini (out of quota)" in prompt
    assert "codex: cost and verifiability" in prompt
    assert after_round_1.do("findings").stdout.startswith("F1 [blocker]")


def test_a_council_completes_and_no_seats_file_is_edited(after_round_1):
    run = after_round_1
    run.answer("claude", 2)
    run.answer("codex", 2, {"vote": "object", "because": ["F1"], "stances": []})
    run.missing("gemini", 2)
    files = {path: path.read_bytes() for path in run.dir.glob("round*")}
    assert "synthesize" in run.status.next

    result = run.do("synthesize", "--json").json

    assert result["verdict"] == "REJECT"
    assert result["findings"][0]["evidence"] == "quoted"
    assert files == {path: path.read_bytes() for path in run.dir.glob("round*")}
    assert run.status.complete
    assert not run.status.blocked


def test_a_review_that_changes_after_it_was_finished_is_a_problem(after_round_1):
    after_round_1.do("status")

    after_round_1.answer("codex", 1, "On second thoughts")

    assert after_round_1.status.problems == ["round1.codex.md changed after it was finished"]


def test_one_review_is_blocked_until_a_seat_is_replaced(project):
    run = Chaired(project, "claude,codex")
    run.answer("claude", 1)
    run.missing("codex", 1)
    assert run.status.problems == ["round 1 closed with fewer than 2 completed reviews (1)"]
    assert run.status.blocked

    replaced = run.do("replace", "--seat", "codex", "--with", "gemini")
    for seat, number in (("gemini", 1), ("gemini", 2), ("claude", 2)):
        run.answer(seat, number)
    run.synthesize()

    assert replaced.code == 0
    assert run.status.complete


def test_two_seats_of_one_family_are_blocked(project):
    run = Chaired(project, "claude,opus")

    run.answer("claude", 1)
    run.answer("opus", 1)

    assert "fewer than 2 model families" in run.status.problems[0]


@pytest.mark.parametrize(
    ("layout", "state"),
    [
        ("\ufeffFine\r\n{}\r\n\r\n  \r\n", "done"),
        ("{}\n", "incomplete"),
        ("\ufeff{}\n", "incomplete"),
        ("Fine\n{}\nAnd more\n", "incomplete"),
        ("```\nFine\n{}\n```", "incomplete"),
    ],
)
def test_markers(project, layout, state):
    run = Chaired(project)

    (run.dir / "round1.codex.md").write_bytes(layout.format(run.marker("codex", 1)).encode())

    assert run.status.rounds["1"]["codex"] == state


def test_twenty_missing_calls_at_once_are_all_kept(project):
    seats = [f"seat{number}" for number in range(20)]
    run = Chaired(project, ",".join(seats))
    (run.dir / ".lock").mkdir()
    (run.dir / "SYNTHESIS.md").write_text("Done")
    flags = ("missing", "--dir", run.dir, "--round", 1, "--reason", "gone", "--seat")

    processes = [project.start(*flags, seat) for seat in seats]

    assert {finish(process).code for process in processes} == {0}
    assert set(run.status.rounds["1"].values()) == {"missing: gone"}
    assert not run.status.complete


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("init --seats a,b", "artifact"),
        ("init --artifact . --seats a,b", "artifact"),
        ("init --artifact app.py --seats a,a,", "at least 2 seats"),
        ("init --artifact app.py --seats a,../b", "invalid seat"),
        ("init --artifact app.py --seats a,prompt", "invalid seat"),
        ("missing --dir RUN --round 3 --seat codex --reason x", "unknown round"),
        ("missing --dir RUN --round 1 --seat x --reason x", "unknown seat"),
        ("missing --dir RUN --round 1 --seat codex", "reason"),
        ("status --dir /nowhere", "not a run"),
    ],
)
def test_refusals(project, arguments, said):
    ran = project.council(*arguments.replace("RUN", Chaired(project).id).split())

    assert ran.code == 2
    assert ran.stderr.startswith("council: ")
    assert said in ran.stderr


def test_the_state_folder_and_the_scripts_way_with_flags(project):
    flags = ("--seats", "a,b", "--colour", "red", "--artifact", "app.py", "--seats", "c")

    folder = Path(project.council("init", *flags, env={"RAMOS_STATE_DIR": "state"}).json["dir"])

    assert folder.parent == project.repo / "state" / "council"
    assert json.loads((folder / "council.json").read_text())["seats"] == ["a", "b"]


def test_outside_git_the_nearest_state_folder_is_used(project):
    (below := project.home / "notes" / "drafts").mkdir(parents=True)
    (project.home / "notes" / "state").mkdir()
    flags = ("--artifact", project.repo / "app.py", "--seats", "a,b")

    opened = project.council("init", *flags, cwd=below, env={"RAMOS_STATE_DIR": "state"}).json

    assert Path(opened["dir"]).parent == project.home / "notes/state/council"


@pytest.fixture
def moved(project):
    """A folder that the original script made, with both rounds answered."""
    run = Chaired(project, "claude,codex")
    manifest = json.loads((run.dir / "council.json").read_text())
    kept = ("schema_version", "run_id", "artifact", "seats", "max_rounds", "outputs", "missing")
    run.dir = project.root / "moved"
    run.dir.mkdir()
    (run.dir / "council.json").write_text(json.dumps({key: manifest[key] for key in kept}))
    for seat in ("claude", "codex"):
        run.answer(seat, 1, review("approve"))
        run.answer(seat, 2)
    return run


def test_a_moved_folder_of_the_original_script_completes(moved):
    (moved.dir / "SYNTHESIS.md").write_text("\n")
    assert not moved.status.synthesis

    ran = moved.do("synthesize")

    assert ran.code == 0
    assert moved.status.complete


def test_the_chairs_own_synthesis_is_kept_once(moved):
    (moved.dir / "SYNTHESIS.md").write_text("The chair's own words")

    moved.synthesize()
    moved.synthesize()

    assert (moved.dir / "SYNTHESIS.by-chair.md").read_text() == "The chair's own words"
