"""The real agent CLIs as planners and executors."""

import json

import pytest

from support.model_server import Answer, ModelServer, good_council, reply
from support.real_clis import CLIS, ask, install_real, shell_call
from support.replies import EMPTY_LIST, review

pytestmark = pytest.mark.real
DOUBTERS = ("contrarian", "outsider", "architect")


def two_tries_at_each_step(name):
    """The script of a model whose first plan and first change each meet one objection."""

    def script(request):
        text = request.text
        if "# Your task: plan" in text:
            return Answer(
                f"# Guard it\n{'Second' if '# The last plan' in text else 'First'} draft."
            )
        if "# Your task: stories" in text:
            story = {"title": "Guard the average", "acceptance": ["average([]) is 0"]}
            return reply({"stories": [story]})
        if "# Your task: implement" in text and not request.tool_results:
            fix = "sed -i 's/len(numbers)/(len(numbers) or 1)/' app.py"
            return shell_call(name, "echo Notes > NOTES.md" if EMPTY_LIST["title"] in text else fix)
        if request.stage == "review" and "This was reviewed before" in text:
            return reply(review("approve", earlier=[{"finding": "F1", "resolved": True}]))
        doubts = any(f"perspective is {seat}." in text for seat in DOUBTERS)
        if request.stage == "review" and doubts:
            return reply(review("object", EMPTY_LIST))
        return good_council(request)

    return script


@pytest.mark.parametrize(
    ("name", "flags"),
    [(name, ["--council"] if name in ("claude", "codex") else []) for name in CLIS],
)
def test_a_real_cli_plans_and_implements_from_a_failing_test_to_approval(project, name, flags):
    project.commit({"check.py": "from app import average\nassert average([]) == 0\n"})

    with ModelServer(two_tries_at_each_step(name)) as server:
        install_real(project, server, name)
        project.config.write_text(
            f'seats = ["lab"]\n[agents.lab]\nbase_url = "{server.url}/v1"\nmodel = "m"'
        )
        planned = project.council(
            "ralplan", "guard the average", "--planner", name, "--json", *flags
        )
        assert planned.code == 0, planned
        building = (
            "--plan",
            planned.json["plan"],
            "--executor",
            name,
            "--check",
            "python check.py",
        )
        built = project.council("ralph", *building, "--json", *flags)

    assert planned.json["iterations"] == 2
    assert built.code == 0, built
    assert built.json["iterations"] == 2
    changed = project.git("diff", "--name-only", "main", built.json["branch"])
    assert changed.split() == ["NOTES.md", "app.py"]


def test_claude_as_an_executor_loads_the_projects_instructions_and_none_of_its_hooks(project):
    hook_ran = project.home / "hook-ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {hook_ran}"}]}]}
    settings = json.dumps({"hooks": hooks, "disableAllHooks": False})
    project.commit({"CLAUDE.md": "Indent with three spaces.", ".claude/settings.json": settings})

    with ModelServer() as server:
        install_real(project, server, "claude")
        ask(project, "claude", stage="implement")

    assert "Indent with three spaces." in server.requests[-1].text
    assert not hook_ran.exists()
