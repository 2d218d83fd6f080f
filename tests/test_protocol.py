"""Councils chaired by hand."""

import json
from pathlib import Path

import pytest

from support.machine import finish
from support.replies import EMPTY_LIST, review


class Chaired:
    def __init__(self, project, seats="claude,codex,gemini"):
        self.project = project
        opened = project.council("init", "--artifact", "app.py", "--seats", seats).json
        self.id, self.dir = opened["run_id"], Path(opened["dir"])

    def marker(self, seat, number):
        return f"<!-- council:done run={self.id} seat={seat} round={number} -->"

    def answer(self, seat, number, reply="Looks fine."):
        text = reply if isinstance(reply, str) else json.dumps(reply)
        (self.dir / f"round{number}.{seat}.md").write_text(f"{text}\n{self.marker(seat, number)}\n")

    def do(self, command, *arguments):
        return self.project.council(command, "--dir", self.dir, *arguments)

    def missing(self, seat, number):
        return self.do("missing", "--round", number, "--seat", seat, "--reason", "out of quota")

    @property
    def status(self):
        return self.do("status").json


def test_a_hand_driven_council_completes(project):
    run = Chaired(project)
    run.answer("claude", 1, review("object", EMPTY_LIST))
    run.answer("codex", 1, review("approve"))
    assert "still open" in run.do("synthesize").stderr
    assert run.missing("gemini", 1).stdout == "recorded\n"
    prompt = (run.dir / "round2.prompt.md").read_text()
    assert "gemini (out of quota)" in prompt and "codex: cost and verifiability" in prompt
    assert run.do("findings").stdout.startswith("F1 [blocker]")
    run.answer("claude", 2)
    run.answer("codex", 2, {"vote": "object", "because": ["F1"], "stances": []})
    run.missing("gemini", 2)
    files = {path: path.read_bytes() for path in run.dir.glob("round*")}
    assert "synthesize" in run.status["next"]
    result = run.do("synthesize", "--json").json
    assert (result["verdict"], result["findings"][0]["evidence"]) == ("REJECT", "quoted")
    assert files == {path: path.read_bytes() for path in run.dir.glob("round*")}
    assert (run.status["complete"], run.status["blocked"]) == (True, False)
    run.answer("codex", 1, "On second thoughts")
    assert run.status["problems"] == ["round1.codex.md changed after it was finished"]


def test_one_review_is_blocked_until_a_seat_is_replaced(project):
    run = Chaired(project, "claude,codex")
    run.answer("claude", 1)
    run.missing("codex", 1)
    assert run.status["problems"] == ["round 1 closed with fewer than 2 completed reviews (1)"]
    assert run.status["blocked"]
    assert run.do("replace", "--seat", "codex", "--with", "gemini").code == 0
    for seat, number in (("gemini", 1), ("gemini", 2), ("claude", 2)):
        run.answer(seat, number, f"Prose from {seat}")
    result = run.do("synthesize", "--json").json
    assert result["verdict"] == "BLOCKED" and "votes are lacking" in result["reason"]
    assert "**gemini**, round 1: Prose from gemini" in (run.dir / "SYNTHESIS.md").read_text()
    assert run.status["complete"]


def test_two_seats_of_one_family_are_blocked(project):
    run = Chaired(project, "claude,opus")
    run.answer("claude", 1)
    run.answer("opus", 1)
    assert "fewer than 2 model families" in run.status["problems"][0]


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
    assert run.status["rounds"]["1"]["codex"] == state


def test_twenty_missing_calls_at_once_are_all_kept(project):
    seats = [f"seat{number}" for number in range(20)]
    run = Chaired(project, ",".join(seats))
    (run.dir / ".lock").mkdir()
    flags = ("missing", "--dir", run.dir, "--round", 1, "--reason", "gone", "--seat")
    assert {finish(process).code for process in [project.start(*flags, s) for s in seats]} == {0}
    (run.dir / "SYNTHESIS.md").write_text("Done")
    assert set(run.status["rounds"]["1"].values()) == {"missing: gone"}
    assert not run.status["complete"]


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
    assert ran.code == 2 and ran.stderr.startswith("council: ") and said in ran.stderr


def test_the_state_folder_and_the_scripts_way_with_flags(project):
    flags = ("--seats", "a,b", "--colour", "red", "--artifact", "app.py", "--seats", "c")
    folder = Path(project.council("init", *flags, env={"RAMOS_STATE_DIR": "state"}).json["dir"])
    assert folder.parent == project.repo / "state" / "council"
    assert json.loads((folder / "council.json").read_text())["seats"] == ["a", "b"]


def test_a_moved_folder_made_by_the_original_script(project):
    run = Chaired(project, "claude,codex")
    manifest = json.loads((run.dir / "council.json").read_text())
    kept = ("schema_version", "run_id", "artifact", "seats", "max_rounds", "outputs", "missing")
    run.dir = project.root / "moved"
    run.dir.mkdir()
    (run.dir / "council.json").write_text(json.dumps({key: manifest[key] for key in kept}))
    for seat in ("claude", "codex"):
        run.answer(seat, 1, review("approve"))
        run.answer(seat, 2)
    (run.dir / "SYNTHESIS.md").write_text("\n")
    assert not run.status["synthesis"]
    assert run.do("synthesize").code == 0
    assert run.status["complete"]
    (run.dir / "SYNTHESIS.md").write_text("The chair's own words")
    for _ in range(2):
        run.do("synthesize")
    assert (run.dir / "SYNTHESIS.by-chair.md").read_text() == "The chair's own words"


def test_outside_git_the_nearest_state_folder_is_used(project):
    (below := project.home / "notes" / "drafts").mkdir(parents=True)
    (project.home / "notes" / "state").mkdir()
    flags = ("--artifact", project.repo / "app.py", "--seats", "a,b")
    opened = project.council("init", *flags, cwd=below, env={"RAMOS_STATE_DIR": "state"}).json
    assert Path(opened["dir"]).parent == project.home / "notes/state/council"
