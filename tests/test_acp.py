"""The ACP adapter, against a scripted agent. tests/real/test_acp_agents.py drives real ones."""

import json

import anyio
import psutil
import pytest

from council.agents import silence
from council.agents.protocol import AgentError
from council.errors import CouncilError
from council.settings.agents import resolve
from council.settings.config import load_settings
from support.acp import ScriptedAcp, says
from support.providers import connected, request
from support.replies import APP, review

pytestmark = pytest.mark.anyio
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_always", "reject_once")
]


@pytest.fixture
def acp(machine):
    return ScriptedAcp(machine)


def uses_tool(kind, status="completed"):
    call = {"toolCallId": "t", "title": "A tool", "kind": kind, "status": status}
    return {"update": {"sessionUpdate": "tool_call", **call}}


def asks_permission(kind, *paths):
    call = {"toolCallId": "t", "kind": kind, "locations": [{"path": path} for path in paths]}
    return {"call": "session/request_permission", "toolCall": call, "options": OPTIONS}


def choice(category, current, *others):
    options = [{"value": value, "name": value} for value in (current, *others)]
    fields = {"id": category, "name": category, "category": category, "type": "select"}
    return fields | {"currentValue": current, "options": options}


def test_a_council_of_acp_agents_reads_the_tree_under_review(project, acp):
    project.write("app.py", "staged = True\n")
    project.git("add", "app.py")
    project.write("app.py", "staged = False\n")
    acp.script(
        {"call": "fs/read_text_file", "path": "$CWD/app.py"}, says(json.dumps(review("approve")))
    )

    ran = project.council("review", "--staged", "--seats", "mine", "--chair", "none", "--json")

    assert ran.json["tally"]["approve"] == 5
    read = {entry["result"]["content"] for entry in acp.log if entry.get("id") == "call"}
    assert read == {"staged = True\n"}


async def test_only_the_final_answer_counts(acp):
    acp.script(
        says("I would approve, but let me look."),
        uses_tool("read"),
        says("Perhaps approve?", "agent_thought_chunk"),
        {"log": "A line that is no message"},
        {"update": {"sessionUpdate": "something_new"}},
        says("I ob"),
        says("ject."),
    )

    assert (await acp.ask()).text == "I object."


async def test_tokens_cost_model_and_family_are_the_agents_own(acp):
    usage = {"totalTokens": 110, "inputTokens": 100, "outputTokens": 10, "cachedReadTokens": 60}
    cost = {"amount": 0.25, "currency": "USD"}
    acp.script(
        {"update": {"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": cost}},
        {"result": {"stopReason": "end_turn", "usage": usage}},
        configOptions=[choice("model", "kimi-k2")],
    )

    answered = await acp.ask()

    assert answered.usage.input_tokens == 100
    assert answered.usage.cached_tokens == 60
    assert answered.usage.cost_usd == 0.25
    assert answered.model == "kimi-k2"
    assert answered.family == "moonshot"


COUNTS = {"totalTokens": 110, "inputTokens": 100, "outputTokens": 10}
GEMINI_COUNTS = {"quota": {"token_count": {"input_tokens": 100, "output_tokens": 10}}}
RUNNING_TOTAL = {"sessionUpdate": "usage_update", "used": 1, "size": 9, "cumulativeUsage": COUNTS}
IN_A_MESSAGE = {"update": says("Yes.")["update"] | {"_meta": {"usage": COUNTS}}}


def ends(**fields):
    return {"result": {"stopReason": "end_turn", **fields}}


@pytest.mark.parametrize(
    "steps",
    [
        [{"update": RUNNING_TOTAL}, {"update": RUNNING_TOTAL}],
        [ends(_meta=GEMINI_COUNTS)],
        [IN_A_MESSAGE],
        [IN_A_MESSAGE, ends(usage=COUNTS)],
        [ends(usage=COUNTS | {"cachedReadTokens": "many"})],
    ],
)
async def test_tokens_are_counted_once_however_they_are_reported(acp, steps):
    acp.script(*steps)

    usage = (await acp.ask()).usage

    assert (usage.input_tokens, usage.output_tokens) == (100, 10)


async def test_a_silent_reviewer_is_given_up_once_and_then_waited_for(acp, monkeypatch):
    monkeypatch.setattr(silence, "SHORTEST_SECONDS", 0.1)
    acp.script({"sleep": 1}, says("At last."))

    async with connected(acp.machine, "mine") as agent:
        with pytest.raises(AgentError, match="sent nothing") as first:
            await agent.ask(request(timeout=1))
        second = await agent.ask(request(timeout=1))

    assert first.value.kind == "transient"
    assert second.text == "At last."


async def test_a_reviewer_that_keeps_talking_is_not_given_up(acp, monkeypatch):
    monkeypatch.setattr(silence, "SHORTEST_SECONDS", 3)
    acp.script(*[{"sleep": 0.5}, says("Hmm", "agent_thought_chunk")] * 8, says("At last."))

    assert (await acp.ask(timeout=1)).text == "At last."


@pytest.mark.parametrize(
    ("asked", "granted"),
    [
        (asks_permission("read", "$CWD/app.py"), "allow_once"),
        (asks_permission("search", "$CWD"), "allow_once"),
        (asks_permission("read", "$CWD/app.py", "$CWD/../stderr.log"), "reject_once"),
        (asks_permission("read"), "reject_once"),
        *(
            (asks_permission(kind, "$CWD/app.py"), "reject_once")
            for kind in ("edit", "delete", "move", "execute", "fetch", "switch_mode", "other")
        ),
    ],
)
async def test_a_reviewer_may_only_read_inside_the_tree(acp, asked, granted):
    acp.script(asked, says("Done."))

    await acp.ask()

    assert acp.response["result"]["outcome"]["optionId"] == granted


@pytest.mark.parametrize(
    "call",
    [
        {"call": "fs/write_text_file", "path": "$CWD/app.py", "content": ""},
        {"call": "terminal/create", "command": "true"},
        {"call": "fs/read_text_file", "path": "$CWD/../stderr.log"},
        {"call": "fs/read_text_file", "path": "$CWD/link"},
    ],
)
async def test_no_write_command_or_read_outside_the_tree_is_served(acp, call):
    (acp.checkout / "link").symlink_to(acp.machine.config)
    acp.script(call, says("Done."))

    await acp.ask()

    assert not acp.response.get("result")
    assert (acp.checkout / "app.py").read_text() == APP


async def test_some_lines_of_a_file_are_served(acp):
    acp.script({"call": "fs/read_text_file", "path": "$CWD/app.py", "line": 2, "limit": 1})

    await acp.ask()

    assert acp.response["result"]["content"] == "    total = sum(numbers)"


async def test_the_trees_own_agent_settings_are_not_in_the_folder(acp):
    for name in (".env", ".mcp.json", "opencode.json", "AGENTS.md"):
        (acp.checkout / name).write_text("{}")
    acp.script()

    await acp.ask()

    assert {"files": ["app.py"]} in acp.log


async def test_an_agent_that_stops_at_a_refusal_is_told_to_go_on(acp):
    acp.script(says("Let me fix it."), asks_permission("edit"), then=[says("I object.")])

    assert (await acp.ask()).text == "I object."


async def test_an_executor_may_write_in_the_repository(acp):
    acp.script(asks_permission("edit"), {"shell": "touch made"}, says("Done."))

    await acp.ask(stage="implement")

    assert acp.response["result"]["outcome"]["optionId"] == "allow_once"
    assert (acp.machine.repo / "made").exists()


async def test_without_a_sandbox_isolation_is_only_requested(acp):
    acp.script(says("Done."))

    assert (await acp.ask()).isolation == "requested"


async def test_a_careful_mode_the_model_and_the_effort_are_chosen(acp):
    acp.configure('model = "large"', 'effort = "high"')
    modes = [{"id": name, "name": name} for name in ("yolo", "default")]
    acp.script(
        modes={"currentModeId": "yolo", "availableModes": modes},
        configOptions=[choice("model", "small", "large"), choice("thought_level", "low", "high")],
    )

    await acp.ask()

    assert acp.received("session/set_mode")[0]["modeId"] == "default"
    assert [sent["value"] for sent in acp.received("session/set_config_option")] == [
        "large",
        "high",
    ]


async def test_a_model_that_the_agent_does_not_have_is_refused(acp):
    acp.configure('model = "larg"')
    acp.script(configOptions=[choice("model", "small", "large")])

    failed = await acp.failure()

    assert failed.kind == "unavailable"
    assert "large" in failed.reason


async def test_a_known_agent_gets_its_flags_and_only_its_own_keys(acp, monkeypatch):
    acp.machine.program("qwen", f'exec {" ".join(acp.command)} "$@"')
    monkeypatch.setenv("DASHSCOPE_API_KEY", "its own")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another's")
    acp.script()

    await acp.ask("qwen:qwen3-max")

    started = acp.log[0]
    assert started["argv"][:2] == ["--acp", "--model=qwen3-max"]
    assert started["env"]["DASHSCOPE_API_KEY"] == "its own"
    assert "ANTHROPIC_API_KEY" not in started["env"]


@pytest.mark.parametrize(
    ("step", "kind", "reason"),
    [
        ({"error": {"code": -32000, "message": "Who?"}}, "auth", "Log in with"),
        ({"error": {"code": 429, "message": "Later"}}, "transient", "Later"),
        ({"error": {"code": 402, "message": "Pay"}}, "quota", "Pay"),
        ({"error": {"code": -32601, "message": "No such method"}}, "unavailable", "No such"),
        ({"error": {"code": -32603, "message": "Oh", "data": "overloaded"}}, "transient", "overl"),
        ({"error": {"code": -32603, "message": "A fault in line 401"}}, "failed", "line 401"),
        ({"result": {"stopReason": "max_tokens"}}, "failed", "cut off"),
        ({"result": {"stopReason": "refusal"}}, "failed", "refused"),
        ({"result": {"stopReason": "cancelled"}}, "failed", "cancelled"),
        ({"result": {}}, "failed", "do not follow the protocol"),
        ({"exit": "unknown option --acp"}, "failed", "unknown option --acp"),
    ],
)
async def test_a_turn_that_fails_is_no_reply(acp, step, kind, reason):
    acp.script(says("I approve."), step)

    failed = await acp.failure()

    assert failed.kind == kind
    assert reason in failed.reason


async def test_an_exit_is_seen_though_a_child_holds_the_pipe(acp):
    acp.script({"shell": "sleep 600 &"}, {"exit": "crashed"})

    assert "crashed" in (await acp.failure()).reason


async def test_another_version_of_the_protocol_is_named(acp):
    acp.script(version=7)

    failed = await acp.failure()

    assert failed.kind == "unavailable"
    assert "version 7" in failed.reason


async def test_cancelling_a_call_ends_the_agent(acp):
    acp.script({"sleep": 600})

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(acp.ask)
        while not acp.received("session/prompt"):
            await anyio.sleep(0.02)
        tasks.cancel_scope.cancel()

    assert not psutil.pid_exists(acp.log[0]["pid"])


@pytest.mark.parametrize(
    ("entry", "name", "problem"),
    [
        ("", "qwen", "npm install -g @qwen-code/qwen-code"),
        ('[agents.a]\nacp = "no-such-agent --acp"', "a", "no-such-agent, which is not installed"),
        ('[agents.a]\nacp = ["sh"]\ncommand = ["sh"]', "a", "both `command` and `acp`"),
        ('[agents.a]\nacp = ["sh"]\nheaders = { A = "b" }', "a", "cannot have `headers`"),
    ],
)
def test_an_agent_that_cannot_start_is_refused_at_once(machine, entry, name, problem):
    machine.config.write_text(entry)

    with pytest.raises(CouncilError, match=problem):
        resolve(name, load_settings(machine.repo))
