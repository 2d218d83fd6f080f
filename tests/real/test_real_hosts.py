"""The skills inside the real agent CLIs, and what CI tools make of council's files."""

import json
import re

import pytest
from jsonschema import Draft7Validator

from support.machine import PROJECT
from support.model_server import Answer, ModelServer, ToolCall
from support.real_clis import install_real, run_host
from support.replies import EMPTY_LIST, OPEN_FILE, SEATS, objects

pytestmark = pytest.mark.real


def follows_the_skill(request):
    """A model that does what the skill says, with the skill's own commands."""
    if "council ask - --detach" not in request.text:
        return Answer("I was given no skill.")
    if not request.tool_results:
        question = re.search(r'The request: "(.*)" \(', request.text)[1]
        command = f"council ask - --detach <<'COUNCIL_END'\n{question}\nCOUNCIL_END"
    elif len(request.tool_results) == 1:
        run = re.search(r"c-[0-9a-f-]+", request.tool_results[0])[0]
        command = f"council wait {run} --format markdown"
    else:
        return Answer(request.tool_results[-1])
    return Answer(tool=ToolCall("Bash", {"command": command}))


@pytest.mark.parametrize("how", ["plugin", "install"])
def test_claude_code_runs_the_slash_command_to_a_verdict(project, how):
    with ModelServer(follows_the_skill) as server:
        install_real(project, server, "claude")
        project.seat_agents()
        project.env["SHELL"] = str(project.bin / "bash")
        flags = ["--plugin-dir", PROJECT] if how == "plugin" else []
        if how == "install":
            project.council("install", "claude")
        said = run_host(
            project,
            "claude",
            "-p",
            '/council "should we migrate from X to `Y`?"',
            *flags,
            "--permission-mode=acceptEdits",
            "--allowedTools=Bash",
        )
    assert "# APPROVE: should we migrate" in said
    assert "from X to `Y`?" in project.calls()[0]["prompt"]


def test_claude_code_validates_and_installs_the_plugin(project):
    source = project.root / "checkout"
    project.git("clone", "-q", str(PROJECT), str(source))
    with ModelServer() as server:
        install_real(project, server, "claude")
        for manifest in ("plugin.json", "marketplace.json"):
            run_host(
                project,
                "claude",
                "plugin",
                "validate",
                source / ".claude-plugin" / manifest,
                "--strict",
            )
        run_host(project, "claude", "plugin", "marketplace", "add", source)
        run_host(project, "claude", "plugin", "install", "council@council")
        run_host(
            project, "claude", "-p", '/council:ralph --council --council-threshold 3 "build it"'
        )
    assert any(
        'The request: --council --council-threshold 3 "build it"' in r.text for r in server.requests
    )


@pytest.mark.parametrize(
    "argv",
    [
        ["codex", "exec", "hello"],
        ["gemini", "--skip-trust", "-p", "hello"],
        ["opencode", "run", "hello"],
        ["hermes", "-z", "hello"],
    ],
    ids=lambda argv: argv[0],
)
def test_the_other_hosts_offer_the_skills_to_their_model(project, argv):
    with ModelServer() as server:
        install_real(project, server, argv[0])
        project.council("install", argv[0])
        run_host(project, *argv)
    sent = json.dumps([request.body for request in server.requests])
    assert all(
        re.search(rf"- {name}: |<name>{name}<", sent) for name in ("council", "ralplan", "ralph")
    )


def test_the_sarif_fits_its_schema(project):
    schema = json.loads(next((PROJECT / ".tools/sarif").rglob("sarif-2.1.0*.json")).read_text())
    project.script(objects(SEATS, EMPTY_LIST, OPEN_FILE, {"severity": "minor", "title": "Nowhere"}))

    log = project.council("review", "app.py", "--format", "sarif").json

    Draft7Validator(schema).validate(log)
    assert [len(result["locations"]) for result in log["runs"][0]["results"]] == [1, 1, 1]


def test_actionlint_passes_the_example_workflow_and_its_use_of_the_action(project):
    project.allow("actionlint")
    workflow = (PROJECT / "examples/workflow.yml").read_text()
    project.write(".github/workflows/council.yml", workflow)
    project.write(".github/workflows/local.yml", workflow.replace("OWNER/council@COMMIT", "./"))
    project.write("action.yml", (PROJECT / "action.yml").read_text())
    assert run_host(project, "actionlint") == ""
