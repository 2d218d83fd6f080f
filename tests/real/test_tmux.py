"""Real tmux: councils in its panes, and the live table."""

import re
from pathlib import Path

import pytest

from support.machine import finish, wait_until
from support.model_server import Answer, ModelServer, ToolCall, good_council
from support.panes import asked, inside_tmux, install_pane_agents
from support.real_clis import install_real
from support.replies import SEATS, objects, seat

pytestmark = pytest.mark.real


def panes(tmux):
    listed = tmux("list-panes", "-F", "#{@council} #{pane_id}").splitlines()
    return {line.split("-")[1]: line.split()[1] for line in listed if line.startswith("council")}


def test_panes_open_without_focus_wait_for_the_person_and_are_reused(project):
    folder = install_pane_agents(project)
    (folder / "codex.fault").write_text("dialog")
    (folder / "gemini.fault").write_text("crash")
    with inside_tmux(project) as tmux:
        process = project.start("review", "app.py", "--panes", "--json", "--threshold", 2)
        wait_until(lambda: asked(folder, "claude") and asked(folder, "gemini"))
        assert not list(project.repo.glob(".council/runs/*/round1.claude.md"))
        tmux("send-keys", "-t", panes(tmux)["codex"], "from the person", "Enter")
        ran = finish(process)
        assert ran.code == 0 and "Do you trust" in ran.stderr
        assert "exited" in seat(ran.json, "gemini")["missing"]
        assert (folder / "codex.answered").read_text() == "from the person"
        before = panes(tmux)
        assert project.council("ask", "Again?", "--panes", "--seats", "claude,codex").code == 0
        assert panes(tmux) == before
        assert tmux("display-message", "-p", "#{pane_id}").strip() == project.env["TMUX_PANE"]


def follows_the_message(request):
    """A model that reads the prompt's file and writes its answer, with the CLI's own tools."""
    messages = re.findall(
        r"Read all of (\S+) .*?(<!--.*?-->) and write it to (\S+\.md)", request.text
    )
    if not messages or not request.tools:
        return Answer("Done.")
    prompt, marker, target = messages[-1]
    if Path(target).exists() or not Path(prompt).exists():
        return Answer("I have written my answer.")
    asked_in_file = type(request)(**{**vars(request), "text": Path(prompt).read_text()})
    text = f"{good_council(asked_in_file).text}\n{marker}\n"
    if request.protocol == "responses":
        return Answer(tool=ToolCall("exec_command", {"cmd": f"cat > {target} <<'END'\n{text}END"}))
    tool = "Write" if request.protocol == "messages" else "write_file"
    return Answer(tool=ToolCall(tool, {"file_path": target, "content": text}))


def test_a_council_of_real_clis_in_their_interactive_mode(project):
    with ModelServer(follows_the_message) as server:
        install_real(project, server, "claude", "codex", "gemini")
        with inside_tmux(project) as tmux:
            process = project.start(
                *("review", "app.py", "--panes", "--json"),
                *("--rounds", 2, "--chair", "claude", "--timeout", 90),
            )

            def screens():
                return {
                    pane: tmux("capture-pane", "-p", "-t", pane) for pane in panes(tmux).values()
                }

            def answer_as_the_person():
                for pane, screen in screens().items():
                    if re.search(r"\S No, exit\s+Yes, I trust", screen):
                        tmux("send-keys", "-t", pane, "Down")
                    elif re.search(r"Yes, I trust|Yes, continue|Trust and continue", screen):
                        tmux("send-keys", "-t", pane, "Enter")
                return process.poll() is not None

            wait_until(answer_as_the_person, seconds=280, pause=1)
            ran, shown = finish(process), "\n".join(screens().values())
            print(shown)
    assert (ran.code, ran.json["summary"]) == (0, "The seats have spoken."), ran
    assert [seat["missed_round_2"] for seat in ran.json["seats"]] == [None] * 3


def test_the_live_table_gives_way_to_the_result(project):
    gate = project.root / "gate"
    project.script(
        objects(SEATS[:2]),
        {"seat": "outsider", "shell": f"until test -e {gate}; do sleep 0.1; done"},
    )
    with inside_tmux(project, 80, 40) as tmux:
        tmux("send-keys", "council review app.py", "Enter")
        wait_until(
            lambda: re.search(
                r"contrarian +alpha +✓ done .* object(.|\n)*outsider .* working",
                tmux("capture-pane", "-p"),
            )
        )
        gate.touch()
        wait_until(lambda: "Run: " in tmux("capture-pane", "-p"))
        screen = tmux("capture-pane", "-p")
    assert "ITERATE" in screen and "app.py:3" in screen and "working" not in screen
