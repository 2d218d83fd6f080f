"""The manual says only what the code does."""

import re
import subprocess
import sys

import pytest
from typer.main import get_command

from council.cli.app import build_app
from support.machine import PROJECT, Ran
from support.replies import review

PAGES = [
    *PROJECT.glob("*.md"),
    *PROJECT.glob("docs/*.md"),
    *PROJECT.glob("src/council/hosts/skills/*/SKILL.md"),
]
COMMAND = get_command(build_app(""))
SHOWN_COMMAND = re.compile(r"(?m)(?:`|^ {4,}(?:\$ )?|^\$ |(?<=```sh\n))council ([a-z][^`\n]*)")


def mistakes_in(line):
    """The words of a command line that council does not know."""
    words = re.sub(r"\"[^\"]*\"|'[^']*'| (#|\||>|&&|<<).*", "", line).split()
    command = COMMAND
    while words and hasattr(command, "commands"):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    known = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    flags = re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(words))
    return [flag for flag in flags if flag not in (*known, "--help")]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_is_what_the_code_gives():
    script = [sys.executable, PROJECT / "scripts/reference.py"]

    generated = subprocess.run(script, capture_output=True, text=True, check=True).stdout

    assert (PROJECT / "docs/reference.md").read_text() == generated


def test_a_stale_command_would_be_noticed():
    assert mistakes_in("reveiw --staged") == ["reveiw"]
    assert mistakes_in('review --check "make --quiet" --stale') == ["--stale"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_every_command_and_link_on_a_page_exists(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    targets = [(page.parent / (path or page.name), anchor) for path, anchor in links]

    assert [line for line in SHOWN_COMMAND.findall(text) if mistakes_in(line)] == []
    assert [path for path, _ in targets if not path.exists()] == []
    assert [anchor for path, anchor in targets if anchor and anchor not in anchors(path)] == []


def test_the_first_steps_work_word_for_word(machine):
    """After the installation, which tests/real/test_packaging.py covers."""
    unit = {"severity": "blocker", "title": "pay charges dollars as cents", "path": "prices.py"}
    count = {"severity": "major", "title": "The count of each item is dropped", "path": "prices.py"}
    one_left = [{"finding": "F1", "resolved": False}, {"finding": "F2", "resolved": True}]
    none_left = [{"finding": "F1", "resolved": True}]
    machine.seat_agents(
        {"stage": "implement", "shell": "sed -i.old 's| / 100 / 100| // 100|' prices.py; rm *.old"},
        {"stage": "review", "when": "// 100", "reply": review("approve", earlier=none_left)},
        {"stage": "review", "when": "reviewed before", "reply": review("object", earlier=one_left)},
        {"stage": "review", "reply": review("object", unit, count)},
    )
    _, *steps = re.findall(r"(?s)```sh\n(.*?)```", (PROJECT / "docs/first-steps.md").read_text())
    options = {"cwd": machine.home, "env": machine.env, "capture_output": True, "text": True}

    ran = subprocess.run(["bash", "-c", "\n".join(steps)], **options)

    assert ran.returncode == 0, Ran(ran.returncode, ran.stdout, ran.stderr)
    assert "1 fixed, 1 still open, 0 new" in ran.stdout
    assert " APPROVED " in ran.stdout
    assert "Nothing has changed" in ran.stderr
