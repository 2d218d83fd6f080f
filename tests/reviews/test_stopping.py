"""A council that is stopped leaves no process, loses nothing and resumes."""

import random
import signal
import time
from collections import Counter

import anyio
import psutil
import pytest

from council.core.events import ignore
from council.reviews.engine import run_review
from council.runs.folder import find_run
from support.machine import finish, wait_until
from support.replies import SEATS, looks, objects, review
from support.reviews import convene, seat_of


@pytest.fixture
def pid_file(project):
    return project.root / "pid"


def hanging(pid_file, **conditions):
    """The rule for a seat that hangs, and starts a process that tries to outlive it."""
    escaping = f"setsid sh -c 'echo $$ > {pid_file}; exec sleep 300'"
    return {**conditions, "shell": f"{escaping} & sleep 300"}


def has_ended(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_hung_seat_is_missing_at_its_deadline_and_leaves_no_process(project, pid_file):
    result = convene(project, hanging(pid_file, seat="outsider"), timeout=3, replace=False)

    assert "timed out" in seat_of(result, "outsider").missing
    assert has_ended(pid_file)


@pytest.mark.parametrize("how", ["cancel", signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_council_leaves_no_process_and_resumes(project, pid_file, how):
    project.script(hanging(pid_file, seat="outsider", times=1))
    process = project.start("review", "app.py")
    wait_until(pid_file.exists)
    wait_until(lambda: len(list(project.repo.glob(".council/*/*/calls/*.sealed"))) == 4)
    assert "already running" in project.council("resume").stderr

    project.council("cancel") if how == "cancel" else process.send_signal(how)

    assert finish(process).code == (-9 if how == signal.SIGKILL else 130)
    wait_until(lambda: has_ended(pid_file))
    assert project.council("resume").code == 0
    assert Counter(call["seat"] for call in project.calls()) == Counter([*SEATS, "outsider"])


@pytest.mark.parametrize("seed", range(5))
def test_a_council_killed_at_ten_random_moments_resumes_to_the_same_result(project, seed):
    project.script(looks("outsider", {"path": "app.py"}), objects(SEATS[:2]))

    def begun():
        runs = len(list(project.repo.glob(".council/runs/*/run.json")))
        process = project.start("review", "app.py", "--fresh")
        wait_until(lambda: len(list(project.repo.glob(".council/runs/*/run.json"))) > runs)
        return process

    def resumed():
        result = anyio.run(run_review, find_run(None, project.repo), ignore)
        findings = [(f.id, f.title, f.status, f.raised_by) for f in result.findings]
        return result.verdict, result.tally, result.seats, findings, result.usage

    process, began = begun(), time.monotonic()
    finish(process)
    length, expected = time.monotonic() - began, resumed()
    moments = random.Random(seed)

    for _ in range(10):
        process = begun()
        time.sleep(moments.uniform(0, length))
        process.kill()
        finish(process)

        assert resumed() == expected


def test_a_run_that_cannot_be_written_resumes(project):
    project.program("cramped", 'ulimit -S -f 60; exec council "$@"')
    noise = random.Random(1).randbytes(100_000).hex()
    project.script({"seat": "outsider", "reply": review("approve", summary=noise)})

    ran = finish(project.start("review", "app.py", program="cramped"))

    assert ran.code == 1
    assert "council resume" in ran.stderr
    assert project.council("resume").code == 0


def test_two_councils_at_once(project):
    project.write("other.md", "Another plan\n")
    project.script(objects(SEATS, when="Another plan", sleep=0.5))

    first, second = (project.start("review", name) for name in ("app.py", "other.md"))

    assert finish(first).code == 0
    assert finish(second).code == 11


def test_a_run_that_came_with_the_repository_is_not_resumed(project):
    project.git("add", "-f", convene(project, {"exit": 1}).dir)

    assert "tracked by git" in project.council("resume").stderr


def test_a_detached_council_is_waited_for(project):
    gate = project.root / "gate"
    project.script({"seat": "outsider", "shell": f"until test -e {gate}; do sleep 0.05; done"})
    run = project.council("review", "app.py", "--detach", "--json").json["run_id"]

    early = project.council("wait", run, "--timeout", 0)
    gate.touch()
    late = project.council("wait", run, "--json")

    assert early.code == 13
    assert late.json["verdict"] == "APPROVE"
