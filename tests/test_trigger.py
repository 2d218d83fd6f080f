"""When to convene."""

import pytest


def rules_fired(project, *arguments):
    fired = project.council("trigger", "--json", *arguments).json
    assert fired["convene"] == bool(fired["reasons"])
    return [reason["rule"] for reason in fired["reasons"]]


@pytest.mark.parametrize(
    ("files", "rules"),
    [
        ({"a.py": "x", "b.go": "x", "c.ts": "x"}, ["architecture"]),
        ({"a.py": "x", "b.py": "x", "tests/test_a.py": "x", "docs/a.md": "x", "uv.lock": "x"}, []),
        ({"a.c": "x", "a.h": "x", "b.c": "x", "benchmarks/run.py": "x"}, []),
        ({"comments.py": "name = comment.user.login", "Makefile": "run refunds.py"}, []),
        ({"auth/session.py": "x"}, ["security"]),
        ({"util.py": "digest = hash(userPassword)"}, ["security"]),
        ({"author.py": "authors = [authority]"}, []),
        ({"README.md": "Fix a typo about the password"}, []),
        ({"docs/adr/0004-queue.md": "x"}, ["decision"]),
        ({"DEC-12.md": "x"}, ["decision"]),
        ({"decorators.py": "x", "address.py": "x"}, []),
        ({"shop/checkout.py": "x"}, ["customer-facing"]),
    ],
)
def test_changes(project, files, rules):
    for name, text in files.items():
        project.write(name, text + "\n")
    assert (rules_fired(project), project.calls()) == (rules, [])


def test_tasks(project):
    assert rules_fired(project, "--task", "rotate the OAuth secrets") == ["security"]
    assert rules_fired(project, "--task", "fix a typo on the login page") == []


def test_rules_are_configurable(project):
    project.commit(
        {"council.toml": '[trigger.security]\nenabled = false\n[trigger.data]\npaths = ["*.csv"]'}
    )
    project.write("auth.py", "x\n")
    project.write("prices.csv", "x\n")
    assert rules_fired(project) == ["data"]


def test_review_if_triggered_says_why(project):
    project.write("README.md", "A typo\n")
    routine = project.council("review", "--if-triggered")
    assert (routine.code, project.calls()) == (0, []) and "nothing was reviewed" in routine.stdout
    project.write("login.py", "x\n")
    assert "security (login.py)" in project.council("review", "--if-triggered").stderr
    assert len(project.calls(stage="review")) == 5
