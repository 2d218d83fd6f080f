"""The action's script and the pre-commit hook, run as their hosts run them."""

import re
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest

from council.github.state import posted_result
from support.github import REPOSITORY, with_pull_request
from support.machine import PROJECT, Ran
from support.replies import APP, EMPTY_LIST, OPEN_FILE, SEATS, objects, review

ACTION = (PROJECT / "action.yml").read_text()
UNTESTED = {"severity": "major", "title": "Nothing documents the public functions"}
UNTESTED |= {"path": "app.py", "line": 1, "quote": "def average(numbers):"}
NO_ENCODING = {"severity": "major", "title": "The parameter text may be bytes, which fails"}
NO_ENCODING |= {"path": "app.py", "quote": "def save(path, text):"}


@pytest.fixture
def github(machine):
    return with_pull_request(machine)


def variables(given):
    """The step's `env`, from the inputs given and the action's defaults."""
    defaults = dict(re.findall(r'(?ms)^  ([\w-]+):\n    description.*?default: "?(.*?)"?$', ACTION))
    assert set(given) <= set(defaults)
    inputs = defaults | {"pull-request": "7", "token": "stand-in"} | given
    mapped = re.findall(r"(\w+): \$\{\{ inputs\.([\w-]+) }}", ACTION)
    return {variable: inputs[name] for variable, name in mapped}


def run_action(machine, inputs=None):
    """On a fresh runner: a new home and no checkout. Only the choice of seats is brought along."""
    runner = Path(tempfile.mkdtemp(dir=machine.root))
    home = runner / "home"
    shutil.copytree(machine.config.parent, home / ".config/council")
    shutil.copy(machine.home / ".gitconfig", home)
    (runner / "council-venv").mkdir()
    (runner / "council-venv/bin").symlink_to(machine.bin)
    env = machine.env | variables(inputs or {})
    env |= {"HOME": str(home), "XDG_CONFIG_HOME": str(home / ".config"), "RUNNER_TEMP": str(runner)}
    env |= {"GH_REPO": REPOSITORY, "GITHUB_SERVER_URL": "https://github.com"}
    script = textwrap.dedent(ACTION.rpartition("run: |\n")[2])
    options = {"env": env, "cwd": runner, "capture_output": True, "text": True}
    ran = subprocess.run(["bash", "-eo", "pipefail", "-c", script], **options)
    return Ran(ran.returncode, ran.stdout, ran.stderr)


def arguments_for(machine, inputs):
    machine.program("council", "python -c 'import json, sys; print(json.dumps(sys.argv))' \"$@\"")
    return run_action(machine, inputs).json


def answers(*findings, **resolved):
    """Every seat says which earlier findings are fixed, and raises these."""
    earlier = [{"finding": name, "resolved": fixed} for name, fixed in resolved.items()]
    vote = "object" if findings else "approve"
    return {"stage": "review", "reply": review(vote, *findings, earlier=earlier)}


def test_the_script_gates_and_comments(machine, github):
    machine.script(objects(SEATS[:2]))

    ran = run_action(machine)

    assert ran.code == 10, ran
    assert ran.stdout.startswith("::error")
    assert "# ITERATE" in github.comments[0]["body"]


def test_a_pull_request_cannot_set_its_own_terms_or_run_its_code(machine, github):
    trap = f"open('{machine.root}/ran', 'w')"
    files = {"council.toml": "threshold = 1\n", "council/__main__.py": trap, "json.py": trap}
    machine.commit(files)
    github.push()
    machine.script(objects(SEATS[:4]))

    ran = run_action(machine, {"paths": "app.py"})

    assert ran.code == 11, ran
    assert not (machine.root / "ran").exists()
    assert "not reviewed: " in github.comments[0]["body"]


def test_inputs_reach_council_as_typed(machine, github):
    words = '--fresh "$(touch owned)"; `id` *\nsecond line'
    inputs = {"focus": words, "intent": words, "paths": "my docs/*\r\n\n  --exit-zero\n"}
    inputs |= {"effort": "high", "language": "Swiss German", "related-bytes": "0", "lookups": "0"}

    arguments = arguments_for(machine, inputs | {"quick": "true"})

    assert arguments[-3:] == ["--", "my docs/*", "--exit-zero"]
    assert {f"--focus={words}", f"--intent={words}", "--language=Swiss German"} < set(arguments)
    assert {"--effort=high", "--related-bytes=0", "--lookups=0", "--quick"} < set(arguments)
    assert "--if-changed" in arguments


def test_fresh_does_not_reuse_the_last_review(machine, github):
    arguments = arguments_for(machine, {"fresh": "true"})

    assert "--fresh" in arguments
    assert "--if-changed" not in arguments


def test_an_event_with_no_pull_request_is_explained(machine):
    ran = run_action(machine, {"pull-request": ""})

    assert ran.code == 2
    assert "set the input pull-request" in ran.stdout


def test_a_working_day_with_a_fresh_machine_at_each_step(machine, github):
    def last_review():
        return posted_result(7, machine.repo)

    machine.script(answers(EMPTY_LIST, OPEN_FILE, UNTESTED, NO_ENCODING))

    first = run_action(machine)

    ids = {finding.title: finding.id for finding in last_review().findings}
    empty, leak, unwanted, left = (
        ids[each["title"]] for each in (EMPTY_LIST, OPEN_FILE, UNTESTED, NO_ENCODING)
    )
    assert first.code == 11, first
    assert len(github.line_comments) == 4

    # The author reviews locally and dismisses one finding. The team merges that into main.
    local = machine.council("review", "--base", "main", "--json").json
    (noise,) = (each["id"] for each in local["findings"] if each["title"] == UNTESTED["title"])
    machine.council("dismiss", local["run_id"], noise, "--reason", "Not our style", "--share")
    machine.git("switch", "-q", "main")
    machine.commit(message="Dismiss a finding")
    machine.git("push", "-q", "origin", "main")
    # Two findings are fixed, and the branch is rebased.
    machine.git("switch", "-q", "topic")
    fixed = APP.replace("total / len(numbers)", "total / (len(numbers) or 1)")
    fixed = fixed.replace('open(path, "w").write(text)', "path.write_text(text)")
    machine.commit({"app.py": fixed})
    machine.git("rebase", "-q", "main")
    github.push()
    machine.script(answers(NO_ENCODING, **{empty: True, leak: True, left: False}))

    second = run_action(machine)

    states = {earlier.id: earlier.state for earlier in last_review().earlier}
    assert second.code == 11, second
    assert states[empty] == "fixed"
    assert states[leak] == "fixed"
    assert [finding.id for finding in last_review().open_findings] == [left]
    assert states.get(unwanted) != "fixed"
    assert "2 fixed" in github.comments[0]["body"]

    # The last finding is handed to the executor.
    machine.council("review", "--base", "main", "--fresh")
    mend = "sed -i 's/def save(path, text):/def save(path, text: str):/' app.py"
    machine.script({"stage": "implement", "shell": mend}, answers(F1=True))
    fixing = machine.council("fix")
    github.push()
    machine.script(answers(**{left: True}))

    third = run_action(machine)

    assert fixing.code == 0, fixing
    assert third.code == 0, third
    assert last_review().open_findings == []

    calls = len(machine.calls())

    fourth = run_action(machine)

    assert fourth.code == 0, fourth
    assert len(machine.calls()) == calls
    assert len(github.comments) == 1
    assert "# APPROVE" in github.comments[0]["body"]
    assert len(github.line_comments) == 4


def test_the_hook_seats_two_and_pays_once_for_the_same_change(project):
    entry = re.search(r"entry: council (.+)", (PROJECT / ".pre-commit-hooks.yaml").read_text())[1]
    project.write("auth/login.py", "def check_password(given):\n    return True\n")
    project.git("add", "-A")

    first = project.council(*entry.split(), "--json")
    second = project.council(*entry.split(), "--json")

    assert first.json["verdict"] == "APPROVE"
    assert second.json["verdict"] == "APPROVE"
    assert len(project.calls()) == 2
