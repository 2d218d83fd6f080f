"""Which agent CLIs are seated, with shell scripts standing in for them."""

import json
import re

import pytest

from council.agents.cli.catalog import CLIS, cli_spec, notices
from council.doctor import diagnose
from council.errors import CouncilError
from council.settings.config import Settings, load_settings
from council.settings.seating import seat_council
from support.machine import PROJECT
from support.real_clis import ask, failure_of, write_home

INSTALLER = PROJECT / "scripts/install-agent-clis"
PERSONAL_LOGIN = {"security": {"auth": {"selectedType": "oauth-personal"}}}


def install(machine, name, version="99.0.0", logged_in=True):
    status = "" if logged_in else """echo '{"loggedIn": false}'; echo 'Not logged in' >&2"""
    log = machine.root / "asked"
    machine.program(
        name, f"case $1 in --version) echo {version} | tee -a {log};; *) {status};; esac"
    )


def seated(**settings):
    council = seat_council(Settings(**settings))
    return [spec.provider for spec in council.pool], "\n".join(council.warnings)


@pytest.mark.parametrize(("name", "version"), [("claude", "2.1.240"), ("codex", "0.147.0")])
def test_a_cli_that_is_too_old_is_not_seated_and_the_upgrade_is_named(
    machine, monkeypatch, name, version
):
    install(machine, name, version)
    install(machine, "gemini")
    monkeypatch.setenv("GEMINI_API_KEY", "key")

    providers, warnings = seated()
    (row,) = [tool for tool in diagnose(machine.repo, None, False).tools if tool.name == name]

    assert providers == ["gemini"]
    assert f"{name} {version} is too old: council needs {CLIS[name].oldest}" in warnings
    assert CLIS[name].upgrade in warnings
    assert CLIS[name].upgrade in row.fix


@pytest.mark.parametrize("name", [name for name in CLIS if name != "agy"])
def test_the_oldest_version_is_the_one_that_is_documented_and_installed_for_testing(name):
    oldest = CLIS[name].oldest

    assert f"| `{name}` | {oldest} |" in (PROJECT / "docs/agents.md").read_text()
    assert re.search(rf"{name}\S*[@=]{oldest}\b", INSTALLER.read_text())


def test_naming_a_cli_that_is_too_old_is_an_error(machine):
    install(machine, "claude", "2.1.240")

    with pytest.raises(CouncilError, match="claude update"):
        seated(seats=["claude"])


@pytest.mark.parametrize("version", [CLIS["claude"].oldest, "2.10.0", "0.0.0-dev", "unknown"])
def test_any_version_not_known_to_be_too_old_is_seated(machine, version):
    install(machine, "claude", version)

    providers, _ = seated()

    assert providers == ["claude"]


def test_a_version_is_asked_for_once_until_the_program_changes(machine):
    install(machine, "claude", "3.0.0")
    seated()
    seated()

    install(machine, "claude", "3.0.10")
    seated()

    assert (machine.root / "asked").read_text().split() == ["3.0.0", "3.0.10"]


def test_a_key_is_only_offered_while_another_cli_works(machine, monkeypatch):
    install(machine, "claude")
    install(machine, "codex", logged_in=False)
    monkeypatch.setenv("OPENAI_API_KEY", "key")

    providers, warnings = seated()

    assert providers == ["claude"]
    assert "Log in with: codex login" in warnings
    assert "--seats claude,openai:" in warnings


def test_a_cli_that_is_named_is_tried_whatever_its_files_say(machine):
    install(machine, "codex", logged_in=False)

    providers, _ = seated(seats=["codex"])

    assert providers == ["codex"]


def test_a_model_in_the_settings_decides_the_family_of_a_cli_that_is_found(machine):
    install(machine, "codex")
    machine.config.write_text('[agents.codex]\nmodel = "kimi-k2"')

    (spec,) = seat_council(load_settings(machine.repo)).pool

    assert (spec.name, spec.model, spec.family) == ("codex", "kimi-k2", "moonshot")


@pytest.mark.parametrize(
    ("settings", "sight"),
    [
        ('seats = ["claude"]', "own tools"),
        ('seats = ["ollama:qwen3"]', "look-ups"),
        ('seats = ["ollama:qwen3"]\nlookups = 0', "the prompt alone"),
    ],
)
def test_doctor_says_how_a_seat_would_read_code(machine, settings, sight):
    install(machine, "claude")
    machine.config.write_text(settings)

    assert machine.council("doctor").stdout.count(sight) == 5


def test_a_personal_gemini_login_without_a_key_is_not_seated(machine):
    install(machine, "claude")
    install(machine, "gemini")
    write_home(machine, ".gemini/settings.json", PERSONAL_LOGIN)

    providers, warnings = seated()

    assert providers == ["claude"]
    assert "ended in June 2026" in warnings


@pytest.mark.parametrize(("project_id", "bills"), [("", True), ("licensed", False)])
def test_gemini_bills_a_key_only_where_its_login_has_ended(machine, monkeypatch, project_id, bills):
    write_home(machine, ".gemini/settings.json", PERSONAL_LOGIN)
    monkeypatch.setenv("GEMINI_API_KEY", "key")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", project_id)

    warnings = " ".join(notices(cli_spec("gemini")))

    assert ("bills the key in GEMINI_API_KEY" in warnings) == bills
    assert ("GEMINI_API_KEY" in CLIS["gemini"].account(None).variables) == bills


@pytest.mark.parametrize(
    ("name", "file", "settings", "variable"),
    [
        (
            "claude",
            ".claude/settings.json",
            {"env": {"CLAUDE_CODE_USE_FOUNDRY": 1}},
            "AZURE_CLIENT_SECRET",
        ),
        ("claude", ".claude/settings.json", {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}, "AWS_PROFILE"),
        ("codex", ".codex/config.toml", 'model_provider = "amazon-bedrock"', "AWS_PROFILE"),
    ],
)
def test_a_cli_gets_a_clouds_login_only_if_it_uses_that_cloud(
    machine, monkeypatch, name, file, settings, variable
):
    monkeypatch.setenv(variable, "value")
    before = CLIS[name].account(None)

    write_home(machine, file, settings)
    after = CLIS[name].account(None)

    assert variable not in before.variables
    assert variable in after.variables
    assert after.logged_in is not False


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_clis_settings_are_read_however_they_were_saved(machine, encoding):
    text = '{\r\n  // mine\r\n  "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}\r\n}'
    write_home(machine, ".claude/settings.json", "").write_bytes(text.encode(encoding))

    account = CLIS["claude"].account(None)

    assert account.variables["ANTHROPIC_BASE_URL"] == "http://127.0.0.1:1"


@pytest.mark.parametrize("text", ["[]", "{", '{"env": 1, "model": 2, "security": 3}', "model = 4"])
def test_settings_of_an_unexpected_shape_are_left_to_the_cli(machine, text):
    for file in (".claude/settings.json", ".gemini/settings.json", ".codex/config.toml"):
        write_home(machine, file, text)

    models = [cli_spec(name).model for name in ("claude", "gemini", "codex")]

    assert models == [None, None, None]


def test_a_flag_that_a_cli_refuses_is_met_with_the_command_to_upgrade(machine):
    machine.program("claude", "echo \"error: unknown option '--restricted'\" >&2; exit 1")

    failure = failure_of(machine, "claude")

    assert failure.kind == "unavailable"
    assert "claude update" in failure.reason


def test_agy_reviews_in_plan_mode_and_within_its_own_limit(machine):
    result = json.dumps({"event": "result", "status": "success", "response": "%s"})
    machine.program("agy", f"printf '{result}' \"$*\"")

    arguments = ask(machine, "agy").text

    assert "--mode plan" in arguments
    assert "--disable-slash-commands" not in arguments
    assert cli_spec("agy").max_prompt_bytes < 192_000
