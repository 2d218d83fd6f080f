"""Listing runs, cleaning them, and keeping them wherever the repository is."""

import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from council.errors import CouncilError
from council.runs.clean import clean_up, parse_age
from council.runs.folder import RESULT_FILE, Run, list_runs
from support.loops import BUILDS, ONE_STORY, ralph
from support.replies import SEATS

ASCII_LOCALE = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
FINISHED = Path(__file__).with_name("samples") / "v1" / "finished"
A_MONTH = timedelta(days=30)


def stored_run(project, name, days_old=40):
    folder = shutil.copytree(FINISHED, project.repo / ".council" / "runs" / name)
    for path in folder.iterdir():
        path.touch()
        os.utime(path, (0, path.stat().st_mtime - days_old * 24 * 3600))
    return Run(name, folder)


def names(project):
    return sorted(run.id for run in list_runs(project.repo))


def test_runs_shows_each_runs_cost(project):
    project.council("review", "app.py", "--chair", "none")
    project.seat_agents(agent_settings="price = {input = 100, output = 0}")
    cost = project.council("ralplan", "a task", "--json").json["usage"]["cost_usd"]

    priced, unpriced = project.council("runs").stdout.splitlines()[-2:]

    assert f"${cost:.2f}" in priced
    assert "5 calls" in unpriced


def test_clean_removes_old_runs_but_not_in_a_dry_run(project):
    stored_run(project, "c-old")
    stored_run(project, "c-new", days_old=29)

    dry_run = project.council("clean", "--older-than", "30d", "--dry-run")
    assert dry_run.stdout == "Would remove c-old\n"
    assert names(project) == ["c-new", "c-old"]

    ran = project.council("clean", "--older-than", "30d")
    assert ran.stdout == "Removed c-old\n"
    assert names(project) == ["c-new"]


def test_clean_keeps_what_is_going_waiting_tracked_or_linked(project):
    running = stored_run(project, "c-running")
    stored_run(project, "c-interrupted").remove(RESULT_FILE)
    stored_run(project, "c-by-hand").remove(RESULT_FILE, "run.json")
    project.git("add", stored_run(project, "c-tracked").dir)
    linked = stored_run(project, "c-linked").dir
    linked.symlink_to(linked.rename(project.root / "elsewhere"))

    with running.locked():
        folders = clean_up(project.repo, A_MONTH, dry_run=False)

    assert {folder.run_id: folder.kept for folder in folders} == {
        "c-running": "it is running",
        "c-interrupted": "it is waiting for `council resume`",
        "c-by-hand": "it is waiting for its seats",
        "c-tracked": "it is tracked by git",
        "c-linked": "it is a link",
    }
    assert len(names(project)) == 5


def test_clean_follows_no_link_out_of_a_run(project):
    (stored_run(project, "c-old").dir / "link").symlink_to(project.repo)

    clean_up(project.repo, A_MONTH, dry_run=False)

    assert names(project) == []
    assert (project.repo / "app.py").exists()


@pytest.mark.parametrize("name", [".council", ".council/runs"])
def test_clean_refuses_a_linked_folder_of_runs(project, name):
    stored_run(project, "c-old")
    (project.repo / name).symlink_to((project.repo / name).rename(project.root / "elsewhere"))

    with pytest.raises(CouncilError, match="through a link"):
        clean_up(project.repo, A_MONTH, dry_run=False)

    assert names(project) == ["c-old"]


def test_a_worktree_goes_only_when_it_is_merged_and_clean(project):
    loop = ralph(project, BUILDS, flags=["--worktree"]).json
    worktree = Path(loop["worktree"])

    def reasons():
        return [folder.kept for folder in clean_up(project.repo, timedelta(0), dry_run=False)]

    assert reasons() == ["its worktree is not merged"]

    project.git("merge", loop["branch"])
    (worktree / "notes.txt").touch()
    assert reasons() == ["its worktree has uncommitted changes"]

    (worktree / "notes.txt").unlink()
    assert reasons() == [None, None]
    assert not worktree.exists()
    assert names(project) == []


@pytest.mark.parametrize("text", ["", "30", "-1d", "d", "30 years", "9" * 30 + "d"])
def test_an_age_needs_a_number_and_a_unit(text):
    with pytest.raises(CouncilError, match="such as 30d"):
        parse_age(text)


def test_a_run_is_resumed_in_an_ascii_locale(project):
    project.repo = project.repo.rename(project.root / "größe")
    project.write("plan.md", "a → b\n")
    project.script({"seat": SEATS[1:], "exit": 1})
    assert project.council("review", "plan.md", "--check", "echo →", "--no-replace").code == 12
    project.script()

    resumed = project.council("resume", "--json", env=ASCII_LOCALE)

    assert resumed.json["verdict"] == "APPROVE"
    assert resumed.json["dir"].startswith(str(project.repo))


@pytest.mark.parametrize("command", [["review", "app.py"], ["ralph", "build", "--check", "true"]])
def test_a_repository_whose_path_is_not_utf_8(project, command):
    project.repo = project.repo.rename(project.root / os.fsdecode(b"caf\xe9"))
    project.script(ONE_STORY, BUILDS)

    ran = project.council(*command, "--json")

    assert ran.code == 0
    assert Path(ran.json["dir"]).is_dir()
    assert project.council("resume").code == 0
    assert project.council("show", "--format", "html").code == 0


def test_help_groups_the_commands_by_task(project):
    sections = project.council("--help").stdout.split("\n\n")

    (section,) = [text for text in sections if text.startswith("Act on findings:")]
    commands = [line.split()[0] for line in section.splitlines()[1:]]
    assert commands == ["fix", "dismiss", "confirm", "comment", "memory"]
