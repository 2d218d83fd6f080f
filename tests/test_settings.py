"""Settings files, seating, the command's edges and the Python API."""

import subprocess
import sys

import pytest

import council
from support.replies import SEATS, objects


def planned(project, *arguments):
    ran = project.council("review", *arguments, "--dry-run", "--json")
    assert ran.code == 0, ran
    return ran.json


def test_the_order_of_the_layers(project):
    project.seat_agents(settings="threshold = 1")
    named = project.root / "named.toml"
    named.write_text("threshold = 3")
    assert planned(project, "app.py")["threshold"] == 1
    project.write("council.toml", "\ufeffthreshold = 2\r\n")
    assert planned(project, "app.py")["threshold"] == 2
    assert planned(project, "app.py", "--config", named)["threshold"] == 3
    assert planned(project, "app.py", "--config", named, "--threshold", 5)["threshold"] == 5


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("treshold = 3", "Did you mean 'threshold'?"),
        ("threshold = ", "not valid TOML"),
        ("threshold = 9", "cannot be met"),
        ('seats = ["claud"]', "Did you mean 'claude'?"),
        ('seats = ["codex"]', "npm install"),
        ('check = ["make"]', "cannot set `check`"),
        ('[agents.x]\ncommand = ["sh"]', "cannot set `agents.x.command`"),
        ('[agents.x]\nbase_url = "http://127.0.0.1:1"', "cannot set `agents.x.base_url`"),
        ('[agents.x]\napi_key_env = "HOME"', "cannot set `agents.x.api_key_env`"),
    ],
)
def test_a_bad_repository_file_is_refused(project, text, said):
    project.write("council.toml", text)
    ran = project.council("review", "app.py")
    assert (ran.code, project.calls()) == (2, [])
    assert said in ran.stderr


def test_a_change_cannot_loosen_its_own_review(project):
    project.commit({"council.toml": "threshold = 5\n"})
    project.write("council.toml", "threshold = 1\n")
    assert planned(project)["threshold"] == 5
    project.commit()
    assert planned(project, "--commit", "HEAD")["threshold"] == 5


def test_perspectives_can_be_added_replaced_pinned_or_dropped(project):
    project.write(
        "council.toml",
        '[perspectives.security]\nprompt = "Follow the data."\n'
        '[perspectives.outsider]\nprompt = "Be new."',
    )
    seats = planned(
        project, "app.py", "--perspectives", "outsider,security", "--seats", "alpha,outsider=bravo"
    )["seats"]
    assert [(s["name"], s["agent"]) for s in seats] == [
        ("outsider", "bravo"),
        ("security", "alpha"),
    ]
    assert "Be new." in seats[0]["task"] and "Follow the data." in seats[1]["task"]
    assert [s["name"] for s in planned(project, "app.py", "--perspectives", "none")["seats"]] == [
        "alpha",
        "bravo",
    ]


def test_one_family_runs_and_says_so(project):
    ran = project.council("review", "app.py", "--seats", "alpha")
    assert ran.code == 0 and "one family" in ran.stdout


def test_clis_are_preferred_to_keys_and_keys_to_the_embedded_model(machine):
    machine.write("plan.md", "A plan\n")

    def agents():
        return {seat["agent"].partition(":")[0] for seat in planned(machine, "plan.md")["seats"]}

    assert agents() == {"local"}
    machine.env |= {"ANTHROPIC_API_KEY": "x", "OPENAI_API_KEY": "y"}
    assert agents() == {"anthropic", "openai"}
    for name in ("claude", "codex"):
        machine.program(name, "exit 1")
    assert agents() == {"claude", "codex"}
    assert planned(machine, "plan.md")["chair"] == "claude:opus"


def test_doctor(project):
    project.program("codex", "echo codex-cli 1.2.3")
    project.env["OPENAI_API_KEY"] = "very-secret"
    project.script({"agent": "bravo", "exit": 1, "stderr": "401 unauthorized"})
    assert "very-secret" not in project.council("doctor").stdout
    assert project.calls() == []
    ran = project.council("doctor", "--json", "--live")
    tools = {tool["name"]: tool for tool in ran.json["tools"]}
    assert (tools["codex"]["version"], tools["codex"]["fix"]) == ("1.2.3", "codex login")
    assert all(tool["fix"] for tool in tools.values() if not tool["found"])
    assert [seat["name"] for seat in ran.json["seats"]] == SEATS
    assert (ran.code, [call["ok"] for call in ran.json["live"]]) == (12, [True, False])


def test_the_commands_edges(project):
    assert project.council("--version").stdout == f"council {council.__version__}\n"
    assert project.council().code == 0
    assert (project.council("reveiw").code, project.calls()) == (2, [])
    completing = {
        "_COUNCIL_COMPLETE": "complete_bash",
        "COMP_WORDS": "council ralp",
        "COMP_CWORD": "1",
    }
    assert project.council(env=completing).stdout.split() == ["ralplan", "ralph"]


def test_help_loads_no_heavy_library(machine):
    command = [sys.executable, "-X", "importtime", "-m", "council", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not [name for name in ("pydantic", "anyio", "jinja2", " rich") if name in loaded]


def test_the_python_api(project):
    project.script(objects(SEATS[:2]))
    result = council.review("app.py")
    assert isinstance(result, council.Result)
    assert (result.verdict, result.exit_code, result.findings[0].line) == ("ITERATE", 10, 3)
    with pytest.raises(council.CouncilError, match="does not exist"):
        council.review("nope.md")


@pytest.mark.anyio
async def test_the_async_api(project):
    result = await council.review_async(question="Ship it?", chair="none", rounds=1)
    assert (result.verdict, result.usage.calls) == ("APPROVE", 5)
