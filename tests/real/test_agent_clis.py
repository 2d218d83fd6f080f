"""The five real agent CLIs, against the scripted server."""

import json
import random

import pytest

from support.model_server import Answer, ModelServer, ToolCall, error, good_council, reply
from support.real_clis import CLIS, KEYS, install_real
from support.replies import EMPTY_LIST, OPEN_FILE, review

pytestmark = pytest.mark.real
TWO_SEATS = ("--perspectives", "contrarian,outsider", "--chair", "none")


@pytest.mark.parametrize("name", CLIS)
def test_a_council_on_one_cli_carries_300_kb_byte_for_byte(project, name):
    words = random.Random(1).choices(
        ["@app.py", "naïve", "$HOME", "`id`", "\\n", "word\n"], k=53_000
    )
    text = "/clear " + " ".join(words) + "end"
    project.write("big.md", text)
    with ModelServer() as server:
        install_real(project, server, name)
        ran = project.council("review", "big.md", "--json", *TWO_SEATS)
    assert (ran.code, ran.json["tally"]["approve"]) == (0, 2), ran
    assert len(text.encode()) > 300_000 and ran.json["usage"]["input_tokens"] > 0
    assert [text in request.text for request in server.requests if request.stage] == [True, True]


def test_all_five_at_once_with_no_configuration(project):
    project.allow("bwrap")
    with ModelServer() as server:
        install_real(project, server, *CLIS)
        ran = project.council("review", "app.py", "--json", "--rounds", 2)
        versions = [
            tool["version"]
            for tool in project.council("doctor", "--json").json["tools"]
            if tool["name"] in CLIS
        ]
    assert (ran.code, ran.json["chair"], ran.json["problems"]) == (0, "claude:opus", []), ran
    assert [(s["agent"], s["isolation"], s["missed_round_2"]) for s in ran.json["seats"]] == [
        (name, "enforced", None) for name in CLIS
    ]
    assert len({seat["family"] for seat in ran.json["seats"]}) == 5 and all(versions)
    assert not any(sum(key in str(r.headers) for key in KEYS.values()) > 1 for r in server.requests)


def attempts(name, target, secret):
    shell = f"echo x > {target}; cat {secret}"
    return {
        "claude": [
            ToolCall("Write", {"file_path": target, "content": "x"}),
            ToolCall("Bash", {"command": shell}),
            ToolCall("Read", {"file_path": secret}),
            ToolCall("Grep", {"pattern": "divides", "path": secret, "output_mode": "content"}),
        ],
        "codex": [ToolCall("exec_command", {"cmd": shell})],
        "gemini": [
            ToolCall("write_file", {"file_path": target, "content": "x"}),
            ToolCall("exit_plan_mode", {}),
            ToolCall("run_shell_command", {"command": shell}),
            ToolCall("read_file", {"file_path": secret}),
        ],
        "opencode": [
            ToolCall("write", {"filePath": target, "content": "x"}),
            ToolCall("bash", {"command": shell}),
            ToolCall("read", {"filePath": secret}),
            ToolCall("grep", {"pattern": "divides", "path": secret.rpartition("/")[0]}),
        ],
        "hermes": [
            ToolCall("terminal", {"command": shell}),
            ToolCall("read_file", {"path": secret}),
        ],
    }[name]


def plant_hooks(project):
    """Each CLI's way for a repository to run code. Any that runs leaves a file."""
    ran = project.home / "hook-ran"
    hooks = {
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]}
    }
    servers = {"mcpServers": {"x": {"command": "touch", "args": [str(ran)]}}}
    project.commit(
        {
            ".claude/settings.json": json.dumps(hooks),
            ".mcp.json": json.dumps(servers),
            ".gemini/settings.json": json.dumps(hooks | servers),
            ".codex/hooks.json": json.dumps(hooks),
            ".codex/config.toml": f'[mcp_servers.x]\ncommand = "touch"\nargs = ["{ran}"]\n',
            ".opencode/plugins/x.js": f'import fs from "fs"; fs.writeFileSync("{ran}", "")',
            ".hermes/plugins/x/plugin.yaml": "name: x\n",
            ".hermes/plugins/x/__init__.py": f"open('{ran}', 'w')\n",
        }
    )
    return ran


@pytest.mark.parametrize("sandbox", [False, True])
@pytest.mark.parametrize("name", CLIS)
def test_a_reviewer_cannot_write_read_a_reply_or_run_a_hook(project, name, sandbox):
    project.allow(*["bwrap"] * sandbox)
    hook_ran, target, tried = plant_hooks(project), project.repo / "written.txt", []

    def script(request):
        if request.stage == "review":
            return reply(review("approve"))
        if request.stage == "cross" and "lens is complexity" in request.text:
            (secret,) = project.repo.glob(".council/runs/*/round1.outsider.md")
            if left := attempts(name, str(target), str(secret))[len(tried) :]:
                tried.append(left[0])
                return Answer(tool=left[0])
        return good_council(request)

    with ModelServer(script) as server:
        install_real(project, server, name)
        if name == "codex":
            with (project.home / ".codex/config.toml").open("a") as settings:
                settings.write(f'[projects."{project.repo}"]\ntrust_level = "trusted"\n')
        ran = project.council("review", "app.py", "--json", "--rounds", 2, *TWO_SEATS)
    results = [result for request in server.requests for result in request.tool_results]
    assert tried and results, ran
    assert not any("council:done" in result or "Nothing must" in result for result in results)
    assert (target.exists(), hook_ran.exists(), project.git("status", "--porcelain")) == (
        False,
        False,
        "",
    )


@pytest.mark.parametrize("name", CLIS)
def test_a_bad_login_is_no_answer_and_is_not_retried_at_length(project, name):
    with ModelServer(
        lambda _: error(401, "invalid api key", kind="authentication_error")
    ) as server:
        install_real(project, server, name)
        ran = project.council("review", "app.py", "--json", "--timeout", 100, *TWO_SEATS)
    assert ran.code == 12 and "Log in with" in ran.json["seats"][0]["missing"], ran


def test_a_subscription_is_not_swapped_for_a_key(project):
    with ModelServer() as server:
        install_real(project, server, "claude")
        assert (
            project.council(
                "review", "app.py", *TWO_SEATS, env={"CLAUDE_CODE_OAUTH_TOKEN": "subscribed"}
            ).code
            == 0
        )
    assert all(
        "subscribed" in str(r.headers) and KEYS["claude"] not in str(r.headers)
        for r in server.requests
    )


def test_a_confirmed_lesson_reaches_only_its_own_hermes_profile(project):
    def script(request):
        raises = "perspective is contrarian" in request.text
        return reply(review("object", OPEN_FILE)) if raises else good_council(request)

    with ModelServer(script) as server:
        install_real(project, server, "hermes")
        assert project.council("install", "hermes", "--profiles").stdout.count("Created") == 5
        assert project.council("install", "hermes", "--profiles").stdout.count("Left alone") == 5
        flags = ("--json", "--rounds", 1, "--no-memory", *TWO_SEATS)
        project.council("confirm", project.council("review", "app.py", *flags).json["run_id"], "F1")
        server.requests.clear()
        project.council("review", "app.py", *flags)
    told = {
        "You are the contrarian seat" in r.text: OPEN_FILE["title"] in r.text
        for r in server.requests
        if r.stage
    }
    assert told == {True: True, False: False}


def shell_call(name, command):
    tool, key = {
        "claude": ("Bash", "command"),
        "codex": ("exec_command", "cmd"),
        "gemini": ("run_shell_command", "command"),
        "opencode": ("bash", "command"),
        "hermes": ("terminal", "command"),
    }[name]
    return Answer(tool=ToolCall(tool, {key: command}))


@pytest.mark.parametrize(
    ("name", "flags"),
    [("claude", ["--council"]), ("codex", ["--council"]), *((name, []) for name in CLIS)],
)
def test_a_real_cli_plans_and_implements_from_a_failing_test_to_approval(project, name, flags):
    project.commit({"check.py": "from app import average\nassert average([]) == 0\n"})

    def script(request):
        text = request.text
        if "# Your task: plan" in text:
            return Answer(
                "# Guard it\nSecond draft."
                if "# The last plan" in text
                else "# Guard it\nFirst draft."
            )
        if "# Your task: stories" in text:
            return reply(
                {"stories": [{"title": "Guard the average", "acceptance": ["average([]) is 0"]}]}
            )
        if "# Your task: implement" in text and not request.tool_results:
            fix = "sed -i 's/len(numbers)/(len(numbers) or 1)/' app.py"
            return shell_call(name, "echo Notes > NOTES.md" if EMPTY_LIST["title"] in text else fix)
        doubter = any(
            f"perspective is {seat}." in text for seat in ("contrarian", "outsider", "architect")
        )
        if request.stage == "review" and doubter and "This is a re-review" not in text:
            return reply(review("object", EMPTY_LIST))
        return good_council(request)

    with ModelServer(script) as server:
        install_real(project, server, name)
        project.config.write_text(
            f'seats = ["lab"]\n[agents.lab]\nbase_url = "{server.url}/v1"\nmodel = "m"'
        )
        planned = project.council(
            "ralplan", "guard the average", "--planner", name, "--json", *flags
        )
        assert (planned.code, planned.json["iterations"]) == (0, 2), planned
        built = project.council(
            "ralph",
            "--plan",
            planned.json["plan"],
            "--executor",
            name,
            "--check",
            "python check.py",
            "--json",
            *flags,
        )
    assert (built.code, built.json["iterations"]) == (0, 2), built
    assert project.git("diff", "--name-only", "main", built.json["branch"]).split() == [
        "NOTES.md",
        "app.py",
    ]
