"""What earlier releases stored still opens. The samples are never regenerated, only added to."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from council.memory.store import database_file
from support.machine import SCRIPTED_AGENT
from support.surface import PARTS

SAMPLES = Path(__file__).with_name("samples")
V1 = SAMPLES / "v1"


@pytest.fixture
def stored(project):
    """The samples' agents, and a function that copies a run into this repository."""
    for name in ("alpha", "bravo"):
        project.program(name, f"exec python -IS {SCRIPTED_AGENT} {project.root}/script {name}")

    def copy(name, version="v1"):
        folder = shutil.copytree(SAMPLES / version / name, project.root / "runs" / name)
        for record in folder.rglob("run.json"):
            record.write_text(
                json.dumps({**json.loads(record.read_text()), "root": str(project.repo)})
            )
        return folder

    return copy


def holds(new, old):
    """Whether every stored value is still there. Fields may have been added."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items() if key != "dir")
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def loaded(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_finished_run(project, stored, version):
    folder = stored("finished", version)

    shown = project.council("show", folder, "--json").json

    assert holds(shown, loaded(folder / "result.json"))
    assert project.council("status", "--dir", folder).json["complete"]
    assert "divides by zero" in project.council("show", folder, "--format", "html").stdout


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_finished_run_can_be_followed_up(project, stored, version):
    assert project.council("followup", stored("finished", version), "And now?").code == 0


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_an_interrupted_run(project, stored, version):
    ran = project.council("resume", stored("interrupted", version))

    assert ran.code == 0
    assert [call["seat"] for call in project.calls()] == ["security"]


def test_a_blocked_loop(project, stored):
    ran = project.council("resume", stored("loop"), "--json")

    assert ran.code == 0
    assert "The sample plan" in Path(ran.json["plan"]).read_text()
    assert project.calls(stage="plan") == []


def test_settings(project, stored):
    flags = ["--config", V1 / "config.toml", "--dry-run", "--json"]

    planned = project.council("review", "app.py", *flags).json

    assert [seat["name"] for seat in planned["seats"]] == ["contrarian", "security"]
    assert planned["threshold"] == 2


def test_exported_memory(project):
    project.council("memory", "import", V1 / "memory.json")

    assert holds(project.council("memory", "export").json, loaded(V1 / "memory.json"))


def test_the_memory_database(project):
    database = database_file()
    database.parent.mkdir(parents=True)
    shutil.copy(V1 / "memory.sqlite3", database)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE memories SET repository = ?", [str(project.repo)])

    assert holds(project.council("memory", "export").json, loaded(V1 / "memory.json"))


def test_a_later_format_is_refused_clearly(project, stored):
    result = stored("finished") / "result.json"
    result.write_text(json.dumps({**loaded(result), "schema_version": 2}))

    assert "Upgrade council" in project.council("show", result.parent).stderr


@pytest.mark.parametrize("part", PARTS)
def test_nothing_that_programs_use_has_gone(machine, part):
    released = loaded(V1 / "surface.json")[part]

    present = set(PARTS[part](machine))

    assert [name for name in released if name not in present] == []
