"""A real Dask cluster on loopback, and a long batch."""

import json
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.machine import finish, wait_until
from support.replies import APP

pytestmark = [pytest.mark.real, pytest.mark.timeout(900)]
QUICK = ("--perspectives", "none", "--chair", "none")


def plans(project, number):
    files = {f"plans/{n}.md": f"Plan {n}\n" + "A step.\n" * 2500 for n in range(number)}
    project.commit(files)
    return list(files)


@pytest.fixture
def cluster(project):
    """The scheduler's address, and the two workers."""
    started, contact = [], project.root / "scheduler.json"

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        started.append(
            subprocess.Popen(command, env=project.env, cwd=project.root, stderr=subprocess.DEVNULL)
        )
        return started[-1]

    dask("scheduler", "--port", "0", "--scheduler-file", contact)
    wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    yield address, [dask("worker", address, "--no-nanny", "--nthreads", "2") for _ in range(2)]
    for process in started:
        process.kill()
        process.wait()


def test_fifty_artifacts_survive_the_loss_of_a_worker(project, cluster):
    address, workers = cluster
    names = plans(project, 50)
    process = project.start("batch", *names, "--scheduler", address, *QUICK)
    wait_until(
        lambda: len(project.calls()) > 40 and len(psutil.Process(workers[0].pid).children()) > 1,
        seconds=200,
    )
    workers[0].kill()
    ran = finish(process)
    lines = [json.loads(line) for line in ran.stdout.splitlines()]
    assert (ran.code, sorted(line["artifact"] for line in lines)) == (0, sorted(names))
    assert all(
        json.loads(Path(line["dir"], "result.json").read_text())["dir"] == line["dir"]
        for line in lines
    )
    assert project.council("status", "--dir", lines[0]["dir"]).json["complete"]
    assert "50 already done" in project.council("batch", *names, *QUICK).stderr


def test_five_hundred_artifacts_go_through_a_batch(project):
    ran = project.council("batch", *plans(project, 500), *QUICK)

    assert ran.code == 0
    assert len(ran.stdout.splitlines()) == 500


def test_a_worker_that_lacks_the_repository_is_sent_the_tree(project, cluster):
    address, _ = cluster
    caller = "def report(marks):\n    return average(marks)\n"
    project.commit({"AGENTS.md": "Never round money.\n", "report.py": caller})
    project.commit({"app.py": APP.replace("total / ", "total // ")})
    project.script({"seat": "contrarian", "times": 1, "reply": {"look": [{"path": "report.py"}]}})
    # Only the command knows where the objects are, so to a worker this clone has none.
    objects = (project.repo / ".git/objects").rename(project.root / "objects")
    (project.repo / ".git/objects").mkdir()
    env = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(objects)}

    ran = project.council("batch", "--commits", "HEAD^..", "--scheduler", address, env=env)

    first, second = (call["prompt"] for call in project.calls(seat="contrarian"))
    assert ran.code == 0, ran
    assert "Never round money." in first
    assert "def report(marks):" in first
    assert "report.py, lines 1 to 2 of 2" in second
