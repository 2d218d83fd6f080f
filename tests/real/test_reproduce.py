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


def convene(change, script, upheld=True):
    upholds = [stance("outsider", "F1", "agree")] * upheld
    change.script(objects("contrarian", {**EMPTY_LIST, "repro": script}), *upholds)
    return change.council("review", "--reproduce", "--json", "--check-timeout", 3).json


def test_a_reproduced_blocker_that_a_second_seat_upholds_outranks_four_approvals(change):
    result = convene(change, SHOWS_THE_BUG)
    assert (result["verdict"], result["tally"]["approve"], result["findings"][0]["reproduced"]) == (
        "ITERATE",
        4,
        True,
    )
    assert "ZeroDivisionError: division by zero" in change.calls(stage="cross")[0]["prompt"]
    assert convene(change, SHOWS_THE_BUG, upheld=False)["verdict"] == "APPROVE"


@pytest.mark.parametrize(
    "script", ["true", "false", "sleep 300", "yes", "python -c 'bytearray(3 << 30)'"]
)
def test_a_script_that_shows_nothing_reproduces_nothing(change, script):
    result = convene(change, script)
    assert (result["verdict"], result["findings"][0]["reproduced"]) == ("APPROVE", False)
    assert result["findings"][0]["reproduction"]["on_change"]["exit_code"] != 0 or script == "true"


def test_a_script_reaches_no_network_key_home_or_file_outside_its_copy(change):
    change.env["SOME_API_KEY"] = "private-value"
    (change.home / "diary").write_text("private-value")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = (
            f"python -c 'import socket; socket.create_connection({server.getsockname()})'".replace(
                "('127.0.0.1'", '("127.0.0.1"'
            )
        )
        script = (
            f"env; cat {change.home}/diary; touch {change.root}/out {change.repo}/in; {connect}"
        )
        (finding,) = convene(change, script)["findings"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    output = finding["reproduction"]["on_change"]["output"]
    assert "ConnectionRefusedError" in output and "private-value" not in output
    assert not (
        finding["reproduced"] or (change.root / "out").exists() or (change.repo / "in").exists()
    )


def test_a_script_can_use_the_projects_virtual_environment(change):
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", change.repo / ".venv"], check=True
    )
    (next(change.repo.glob(".venv/lib/*/site-packages")) / "only_here.py").touch()
    assert convene(change, f"python -c 'import only_here' && {SHOWS_THE_BUG}")["findings"][0][
        "reproduced"
    ]


def test_with_no_sandbox_it_is_refused(project):
    ran = project.council("review", "app.py", "--reproduce")
    assert (ran.code, project.calls()) == (2, []) and "install bubblewrap" in ran.stderr


def test_ralph_hands_a_reproduction_to_the_executor(project):
    project.allow("bwrap")
    project.script(
        {"stage": "stories", "reply": {"stories": [{"title": "Build", "acceptance": []}]}},
        {"stage": "implement", "shell": "echo oops >> new.txt"},
        objects("architect", {**EMPTY_LIST, "repro": "grep oops new.txt"}, times=1),
    )
    project.council("ralph", "build", "--reproduce")
    assert all(
        said in project.calls(stage="implement")[1]["prompt"]
        for said in ("grep oops new.txt", "Reproduction: reproduced")
    )
