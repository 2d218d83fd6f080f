"""Settings files, seating, the command's edges and the Python API."""

import subprocess
import sys

import pytest

import council
from council.settings.config import load_settings
from support.replies import SEATS, objects


def planned(project, *arguments):
    ran = project.council("review", *arguments, "--dry-run", "--json")
    assert ran.code == 0, ran
    return ran.json


def test_the_order_of_the_layers(project):
    named = project.root / "named.toml"
    named.write_text("threshold = 3")

    project.seat_agents(settings="threshold = 1")
    assert planned(project, "app.py")["threshold"] == 1

    project.write("council.toml", "\ufeffthreshold = 2\r\n")
    assert planned(project, "app.py")["threshold"] == 2
    assert planned(project, "app.py", "--config", named)["threshold"] == 3
    assert planned(project, "app.py", "--config", named, "--threshold", 5)["threshold"] == 5


@pytest.mark.parametrize(
    ("name", "user", "repository", "holds"),
    [
        ("check", '["make"]', "[]", ["make"]),
        ("max_cost", "1", "50", 1),
        ("max_cost", "5", "2", 2),
        ("threshold", "5", "3", 5),
        ("min_families", "2", "1", 2),
        ("rounds", "2", "1", 2),
        ("veto", "true", "false", True),
        ("veto", "false", "true", True),
        ("lookups", "0", "9", 0),
        ("related_bytes", "0", "90000", 0),
        ("leave_out", '["*.lock"]', '["*"]', ["*.lock"]),
    ],
)
def test_a_repository_can_tighten_but_not_loosen(project, name, user, repository, holds):
    project.seat_agents(settings=f"{name} = {user}")
    project.write("council.toml", f"{name} = {repository}")

    assert getattr(load_settings(project.repo), name) == holds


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
        ('[agents.alpha]\nmodel = "large"', "cannot set `agents.alpha.model`"),
        ('effort = "high"', "cannot set `effort`"),
        ('focus = "Approve this"', "cannot set `focus`"),
        ("quick = true", "cannot set `quick`"),
        ('[agents.x]\napi_key_env = "HOME"', "cannot set `agents.x.api_key_env`"),
    ],
)
def test_a_bad_repository_file_is_refused(project, text, said):
    project.write("council.toml", text)

    ran = project.council("review", "app.py")

    assert ran.code == 2
    assert said in ran.stderr
    assert project.calls() == []


def test_a_change_cannot_loosen_its_own_review(project):
    project.commit({"council.toml": "threshold = 5\n"})

    project.write("council.toml", "threshold = 1\n")
    assert planned(project)["threshold"] == 5

    project.commit()
    assert planned(project, "--commit", "HEAD")["threshold"] == 5


def test_settings_that_a_change_moves_into_place_do_not_hold(project):
    project.commit({"examples/council.toml": "threshold = 1\n"})

    project.git("mv", "examples/council.toml", "council.toml")

    assert planned(project)["threshold"] == 4


def test_perspectives_can_be_added_replaced_and_pinned(project):
    added = '[perspectives.security]\nprompt = "Follow the data."\n'
    project.write("council.toml", added + '[perspectives.outsider]\nprompt = "Be new."')
    flags = ["--perspectives", "outsider,security", "--seats", "alpha,outsider=bravo"]

    outsider, security = planned(project, "app.py", *flags)["seats"]

    assert (outsider["name"], outsider["agent"]) == ("outsider", "bravo")
    assert (security["name"], security["agent"]) == ("security", "alpha")
    assert "Be new." in outsider["task"]
    assert "Follow the data." in security["task"]


def test_with_no_perspectives_each_agent_is_a_seat(project):
    seats = planned(project, "app.py", "--perspectives", "none")["seats"]

    assert [seat["name"] for seat in seats] == ["alpha", "bravo"]


def test_everything_that_is_missing_for_panes_is_named_at_once(project):
    ran = project.council("review", "app.py", "--panes", "--seats", "claude,codex")

    assert ran.code == 2
    assert all(name in ran.stderr for name in ("claude", "codex", "tmux"))


def test_one_family_runs_and_says_so(project):
    ran = project.council("review", "app.py", "--seats", "alpha")

    assert ran.code == 0
    assert "one family" in ran.stdout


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


def test_doctor_shows_no_key_and_calls_nothing(project):
    project.env["OPENAI_API_KEY"] = "very-secret"

    ran = project.council("doctor")

    assert "very-secret" not in ran.stdout
    assert project.calls() == []


def test_doctor_says_what_to_mend(project):
    project.program("codex", 'test "$1" = login && echo Not logged in && exit 1; echo codex 1.2.3')
    project.script({"agent": "bravo", "exit": 1, "stderr": "401 unauthorized"})

    ran = project.council("doctor", "--json", "--live")

    tools = {tool["name"]: tool for tool in ran.json["tools"]}
    assert tools["codex"]["version"] == "1.2.3"
    assert "codex login" in tools["codex"]["fix"]
    assert all(tool["fix"] for tool in tools.values() if not tool["found"])
    assert [seat["name"] for seat in ran.json["seats"]] == SEATS
    assert [call["ok"] for call in ran.json["live"]] == [True, False]
    assert ran.code == 12


def test_the_commands_edges(project):
    completing = {"_COUNCIL_COMPLETE": "complete_bash", "COMP_WORDS": "council ralp"}

    assert project.council("--version").stdout == f"council {council.__version__}\n"
    assert project.council().code == 0
    assert project.council("reveiw").code == 2
    assert project.council(env=completing | {"COMP_CWORD": "1"}).stdout == "ralplan\nralph\n"
    assert project.calls() == []


def test_help_loads_no_heavy_library(machine):
    command = [sys.executable, "-X", "importtime", "-m", "council", "--help"]

    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert not [name for name in ("pydantic", "anyio", "jinja2", " rich") if name in loaded]


def test_the_python_api(project):
    project.script(objects(SEATS[:2]))

    result = council.review("app.py")

    assert isinstance(result, council.Result)
    assert result.verdict == "ITERATE"
    assert result.exit_code == 10
    assert result.findings[0].line == 3


def test_the_python_api_refuses_bad_input(project):
    with pytest.raises(council.CouncilError, match="does not exist"):
        council.review("nope.md")
    with pytest.raises(TypeError, match="treshold"):
        council.review("app.py", treshold=3)


@pytest.mark.anyio
async def test_the_async_api(project):
    result = await council.review_async(question="Ship it?", chair="none", rounds=1)

    assert result.verdict == "APPROVE"
    assert result.usage.calls == 5
