"""When to convene."""

import difflib

import pytest

from council.core.artifact import Artifact
from council.trigger import trigger_for, trigger_for_task


def diff_of(path, old, new, header=""):
    lines = difflib.unified_diff(
        old.splitlines(), new.splitlines(), f"a/{path}", f"b/{path}", lineterm=""
    )
    return f"diff --git a/{path} b/{path}\n{header}" + "".join(f"{line}\n" for line in lines)


def rules_for(diff):
    fired = trigger_for(Artifact(kind="diff", name="change", text=diff), {})
    assert fired.convene == bool(fired.reasons)
    return [reason.rule for reason in fired.reasons]


def rules_printed(project, *arguments):
    fired = project.council("trigger", "--json", *arguments).json
    return [reason["rule"] for reason in fired["reasons"]]


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        ({"a.py": "x", "b.go": "x", "c.ts": "x"}, ["architecture"]),
        ({"a.py": "x", "b.go": "x", "c.ts": "// x"}, []),
        ({"a.py": "x", "b.py": "x", "tests/test_a.py": "x", "docs/a.md": "x", "uv.lock": "x"}, []),
        ({"a.c": "x", "a.h": "x", "b.c": "x", "benchmarks/run.py": "x"}, []),
        ({"comments.py": "name = comment.user.login", "Makefile": "run refunds.py"}, []),
        ({"auth/session.py": "x"}, ["security"]),
        ({"util.py": "digest = hash(userPassword)"}, ["security"]),
        ({"author.py": "authors = [authority]"}, []),
        ({"README.md": "Fix a typo about the password"}, []),
        ({"docs/adr/0004-queue.md": "# x"}, ["decision"]),
        ({"DEC-12.md": "x"}, ["decision"]),
        ({"decorators.py": "x", "address.py": "x"}, []),
        ({"shop/checkout.py": "x"}, ["customer-facing"]),
    ],
)
def test_changes(files, rules):
    assert rules_for("".join(diff_of(path, "", text) for path, text in files.items())) == rules


JAVADOC = "/**\n" + " * line\n" * 6 + " * {}\n" + " * line\n" * 6 + " */\nclass A {{}}"


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "# Teh check\nrun()", "# The check\n\nrun()"),
        ("py", "run('#')", "run('#')  # Don't skip it"),
        ("go", "run() // a", "run() // b"),
        ("c", "/* a */\nrun();", "/* b\n   c */\nrun();"),
        ("java", JAVADOC.format("old"), JAVADOC.format("new")),
        ("sql", "SELECT 1;", "-- Why\nSELECT 1;"),
    ],
)
def test_a_file_in_which_only_comments_changed_does_not_count(suffix, old, new):
    assert rules_for(diff_of(f"auth.{suffix}", old, new)) == []


@pytest.mark.parametrize(
    ("suffix", "old", "new"),
    [
        ("py", "check()", "# check()"),
        ("py", "if a:\n    b()\nc()", "if a:\n    b()\n    c()  # Moved in"),
        ("py", "x = 'a # b'", "x = 'a # c'"),
        ("py", 'x = """\n# a\n"""', 'x = """\n# b\n"""'),
        ("py", "x = a // 2", "x = a // 3"),
        ("py", "run(x)", "run(x)  # nosec"),
        ("sh", "#!/bin/sh", "#!/bin/bash"),
        ("sh", "cat <<EOF\n# a\nEOF", "cat <<EOF\n# b\nEOF"),
        ("c", "# define A 1", "# define A 2"),
        ("c", "x = a\n  * 2;", "x = a\n  * 3;"),
        ("c", "/* a */ run(1);", "/* a */ run(2);"),
        ("c", "check();", "/*\ncheck();\n*/"),
        ("go", "//go:build linux", "//go:build ignore"),
        ("js", "get('http://a')", "get('http://b')"),
        ("unknown", "# a", "# b"),
    ],
)
def test_what_only_looks_like_a_comment_counts(suffix, old, new):
    assert rules_for(diff_of(f"auth.{suffix}", old, new)) == ["security"]


def test_a_changed_mode_counts_beside_a_comment():
    diff = diff_of("auth.py", "# a", "# b", header="old mode 100644\nnew mode 100755\n")

    assert rules_for(diff) == ["security"]


@pytest.mark.parametrize(
    ("task", "rules"),
    [
        ("rotate the OAuth secrets", ["security"]),
        ("fix a typo on the login page", []),
        ("tidy a.py, b.go and lib/c.ts.", ["architecture"]),
        pytest.param("a" * 1_000_000, [], id="one word of 1 MB"),
    ],
)
def test_tasks(task, rules):
    assert [reason.rule for reason in trigger_for_task(task, {}).reasons] == rules


def test_the_command_takes_a_task(project):
    assert rules_printed(project, "--task", "rotate the OAuth secrets") == ["security"]


def test_rules_are_configurable_and_no_model_is_asked(project):
    project.config.write_text(
        project.config.read_text()
        + '[trigger.security]\nenabled = false\n[trigger.data]\npaths = ["*.csv"]\n'
    )
    project.write("auth.py", "x\n")
    project.write("prices.csv", "x\n")

    assert rules_printed(project) == ["data"]
    assert project.calls() == []


def test_a_repository_adds_rules_of_its_own(project):
    project.commit({"council.toml": '[trigger.data]\npaths = ["*.csv"]'})
    project.write("prices.csv", "x\n")

    assert rules_printed(project) == ["data"]


def test_review_if_triggered_passes_over_a_routine_change(project):
    project.write("README.md", "A typo\n")

    ran = project.council("review", "--if-triggered")

    assert ran.code == 0
    assert "nothing was reviewed" in ran.stdout
    assert project.calls() == []


def test_review_if_triggered_says_why(project):
    project.write("login.py", "x\n")

    ran = project.council("review", "--if-triggered")

    assert "security (login.py)" in ran.stderr
    assert len(project.calls(stage="review")) == 5
