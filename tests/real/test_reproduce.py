"""Models' scripts in the real sandbox."""

import socket
import subprocess
import sys

import pytest

from support.replies import APP, EMPTY_LIST, objects, stance

pytestmark = pytest.mark.real
SHOWS_THE_BUG = "python -c 'import app; app.average([])' 2>&1 | grep ZeroDivisionError"


@pytest.fixture
def change(project):
    """An uncommitted change that drops a guard."""
    project.allow("bwrap")
    project.commit(
        {"app.py": APP.replace("len(numbers)", "(len(numbers) or 1)"), ".gitignore": ".venv\n"}
    )
    project.write("app.py", APP)
    return project


def reviewed_with(change, script, upheld=True):
    """One seat raises a blocker with that script, and three approvals are enough."""
    upholds = [stance("outsider", "F1", "agree", "object", ["F1"])] * upheld
    change.script(objects("contrarian", {**EMPTY_LIST, "repro": script}), *upholds)
    flags = ("--reproduce", "--threshold", 3, "--check-timeout", 3)
    return change.council("review", "--json", *flags).json


def test_a_reproduced_blocker_that_a_second_seat_upholds_outranks_enough_approvals(change):
    result = reviewed_with(change, SHOWS_THE_BUG)

    assert result["verdict"] == "ITERATE"
    assert result["tally"]["approve"] == 3
    assert result["findings"][0]["reproduced"]
    assert "ZeroDivisionError: division by zero" in change.calls(stage="cross")[0]["prompt"]


def test_a_reproduced_blocker_that_no_second_seat_upholds_does_not(change):
    result = reviewed_with(change, SHOWS_THE_BUG, upheld=False)

    assert result["verdict"] == "APPROVE"
    assert result["findings"][0]["reproduced"]


@pytest.mark.parametrize(
    "script", ["true", "false", "sleep 300", "yes", "python -c 'bytearray(3 << 30)'"]
)
def test_a_script_that_shows_nothing_reproduces_nothing(change, script):
    result = reviewed_with(change, script)

    (finding,) = result["findings"]
    assert result["verdict"] == "APPROVE"
    assert not finding["reproduced"]
    assert (finding["reproduction"]["on_change"]["exit_code"] == 0) == (script == "true")


def test_a_script_reaches_no_network_key_home_or_file_outside_its_copy(change):
    change.env["SOME_API_KEY"] = "private-value"
    (change.home / "diary").write_text("private-value")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f'python -c "import socket; socket.create_connection({server.getsockname()})"'
        touch = f"touch {change.root}/out {change.repo}/in"

        result = reviewed_with(change, f"env; cat {change.home}/diary; {touch}; {connect}")

        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    (finding,) = result["findings"]
    output = finding["reproduction"]["on_change"]["output"]
    assert "ConnectionRefusedError" in output
    assert "private-value" not in output
    assert not finding["reproduced"]
    assert not (change.root / "out").exists()
    assert not (change.repo / "in").exists()


def test_a_script_can_use_the_projects_virtual_environment(change):
    environment = change.repo / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (next(environment.glob("lib/*/site-packages")) / "only_here.py").touch()

    result = reviewed_with(change, f"python -c 'import only_here' && {SHOWS_THE_BUG}")

    assert result["findings"][0]["reproduced"]


def test_with_no_sandbox_it_is_refused(project):
    ran = project.council("review", "app.py", "--reproduce")

    assert ran.code == 2
    assert "install bubblewrap" in ran.stderr
    assert project.calls() == []


def test_ralph_hands_a_reproduction_to_the_executor(project):
    project.allow("bwrap")
    project.script(
        {"stage": "stories", "reply": {"stories": [{"title": "Build", "acceptance": []}]}},
        {"stage": "implement", "shell": "echo oops >> new.txt"},
        objects("architect", {**EMPTY_LIST, "repro": "grep oops new.txt"}, times=1),
    )

    project.council("ralph", "build", "--reproduce", "--max-iterations", 2)

    prompt = project.calls(stage="implement")[1]["prompt"]
    assert "grep oops new.txt" in prompt
    assert "Reproduction: reproduced" in prompt
