"""What can be reviewed, and how it reaches the seats."""

import re

import pytest

from support.replies import APP, SEATS, objects, seat


def prompt(project, *arguments, **options):
    ran = project.council("review", *arguments, "--dry-run", "--json", **options)
    assert ran.code == 0, ran
    return ran.json["prefixes"][0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(project, encoding, newline):
    text = "# Plan\nThe café opens at nine, naïvely.\n"
    clean = prompt(project, project.write("plan.md", text))
    assert (
        prompt(project, project.write("plan.md", text.replace("\n", newline).encode(encoding)))
        == clean
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nope.md"], "does not exist"),
        (["empty.md"], "empty"),
        (["logo.png"], "binary"),
        (["."], "folder"),
        (["huge.md"], "5 MB"),
        (["--staged"], "nothing is staged"),
        (["--commit", "nope"], "names no commit"),
        (["--base=--output=x"], "names no commit"),
        (["app.py", "--staged"], "one artifact"),
        (["app.py", "--context", "nope.md"], "does not exist"),
        (["--pr", "3"], "gh"),
        ([], "no uncommitted changes"),
    ],
)
def test_bad_input_is_refused_before_any_call(project, arguments, cause):
    project.commit(
        {"empty.md": " \n", "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))}
    )
    project.write("huge.md", "x" * (5 * 1024 * 1024 + 1)) if "huge.md" in arguments else None
    ran = project.council("review", *arguments)
    assert (ran.code, project.calls()) == (2, [])
    assert cause in ran.stderr


def test_each_kind_of_change(project):
    project.git("switch", "-qc", "topic")
    project.commit({"committed.py": "first = 1\n"})
    project.write("staged.py", "second = 2\n")
    project.git("add", "staged.py")
    project.write("nëw file.py", "third = 3\n")

    def shown(*arguments):
        return re.findall(r" 1 \+(\w+) =", prompt(project, *arguments))

    assert sorted(shown()) == ["second", "third"]
    assert shown("--staged") == ["second"]
    assert shown("--commit", "HEAD") == ["first"]
    assert sorted(shown("--base", "main")) == ["first", "second", "third"]
    assert "?? " in project.git("status", "--porcelain")


def test_the_users_git_settings_change_nothing(project):
    project.write("app.py", APP.replace("total", "whole"))
    plain = prompt(project)
    for setting in (
        "color.ui=always",
        "diff.noprefix=true",
        "diff.external=false",
        "diff.context=0",
    ):
        project.git("config", *setting.split("="))
    assert prompt(project) == plain
    assert "   3 +    return whole / len(numbers)" in plain


def test_stdin_context_and_a_pull_request(project):
    assert "piped words" in prompt(project, "-", stdin="piped words")
    assert "sum(numbers)" in prompt(project, "-", "--context", "app.py", stdin="A plan")
    project.program(
        "gh",
        r"""[ "$1 $2 $3" = "pr diff 7" ] && printf -- '--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n'""",
    )
    assert "   1 +b" in prompt(project, "--pr", 7)


def test_a_name_that_git_escaped_is_readable(project):
    project.commit({"résumé 日本.txt": "one\n"})
    assert "+++ b/résumé 日本.txt" in prompt(project, "-", stdin=project.git("show"))


def test_noise_is_left_out_and_listed(project):
    project.write("poetry.lock", "pinned\n")
    project.write("logo.png", b"\0\1\2")
    assert "nothing is approved" in project.council("review").stderr
    project.write("new.py", "x = 1\n")
    result = project.council("review", "--json").json
    assert [file["path"] for file in result["artifact"]["left_out"]] == ["logo.png", "poetry.lock"]
    assert "pinned" not in project.calls()[0]["prompt"]


@pytest.fixture
def large(project):
    for number in range(10):
        lines = (
            f"value_{number}_{line} = compute({line}, 'some more text')\n" for line in range(2300)
        )
        project.write(f"module_{number}.py", "".join(lines))
    project.write("z.py", "launch_missiles()\n")
    project.seat_agents(agent_settings="max_prompt_bytes = 200000")
    return project


def test_a_defect_on_the_last_line_of_a_megabyte_is_objected_to(large):
    defect = {"severity": "blocker", "title": "Missiles", "quote": "launch_missiles()"}
    large.script(objects(SEATS, defect, when="+launch_missiles"))
    ran = large.council("review", "--json")
    assert (ran.code, ran.json["findings"][0]["path"]) == (11, "z.py")
    assert max(len(call["prompt"].encode()) for call in large.calls()) <= 200_000
    read = "".join(call["prompt"] for call in large.calls(seat="outsider", stage="review"))
    assert len(re.findall(r"\+value_\d+_\d+ =", read)) == 23_000
    assert ran.stderr.index("Estimated cost") < ran.stderr.index("Round 1")


def test_a_part_that_fails_leaves_the_seat_without_a_vote(large):
    large.script({"seat": "outsider", "when": "This is part 2 ", "exit": 1})
    assert seat(large.council("review", "--json").json, "outsider")["vote"] is None
