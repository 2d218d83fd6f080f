"""Pull requests, from a stand-in GitHub with a real repository behind it."""

import pytest

from council.artifacts.base_files import read_at_base
from council.artifacts.tree import Tree
from support.artifacts import read, reasons
from support.github import URL, GitHub


@pytest.fixture
def github(project):
    """Pull request 7, which forked from main before main's last commit."""
    github = GitHub(project)
    project.git("switch", "-qc", "topic")
    project.commit({"src/mine.py": "mine = 1\n", "notes.md": "Notes\n", "council.toml": "loose"})
    github.push(7, title="Add mine", body="It is needed.")
    project.git("switch", "-q", "main")
    project.commit({"theirs.py": "theirs = 1\n", "council.toml": "strict"})
    project.git("push", "-q", "origin", "main")
    return github


@pytest.fixture(params=["full", "shallow", "empty"])
def clone(request, project, github, monkeypatch):
    """Another machine's repository, which has never seen the pull request."""
    folder = project.root / "clone"
    if request.param == "empty":
        project.git("init", "-q", str(folder))
    else:
        depth = ["--depth=1"] * (request.param == "shallow")
        project.git("clone", "-q", "--no-local", *depth, URL, str(folder))
    monkeypatch.chdir(folder)
    return folder


def test_the_head_is_fetched_and_compared_with_where_it_forked(project, clone):
    refs = project.git("-C", str(clone), "for-each-ref")

    artifact = read(pr=7)

    assert "+mine = 1" in artifact.text
    assert "theirs" not in artifact.text
    assert artifact.head == project.git("rev-parse", "topic")
    assert artifact.intent == "Add mine\n\nIt is needed."
    assert artifact.warnings == ()
    assert Tree(clone, artifact.tree).read("src/mine.py") == "mine = 1\n"
    assert read_at_base(clone, artifact, "council.toml") == "strict"
    assert project.git("-C", str(clone), "for-each-ref") == refs
    assert not (clone / "src").exists()


def test_a_url_names_the_same_pull_request_as_its_number(github):
    assert read(pr=f"{URL}/pull/7/files") == read(pr=7)
    assert read(pr="#7").pull_request == 7


def test_a_pull_request_that_is_too_large_for_gh_is_read(project, github):
    project.git("switch", "-q", "topic")
    project.commit({"long.py": "x = 1\n" * 20_001})
    github.push(7)

    assert read(pr=7).text.count("+x = 1\n") == 20_001


def test_a_gh_that_does_not_know_the_bases_commit_will_do(project, github):
    (project.bin / "gh").rename(project.bin / "newer-gh")
    refusal = """echo 'Unknown JSON field: "baseRefOid"' >&2; exit 1"""
    project.program("gh", f'case "$*" in *baseRefOid*) {refusal};; esac; exec newer-gh "$@"')

    assert read(pr=7).target == project.git("rev-parse", "main")


def test_outside_a_repository_the_diff_is_from_gh_and_says_so(project, github, monkeypatch):
    monkeypatch.chdir(project.home)

    artifact = read("src", pr=7)

    assert "+mine = 1" in artifact.text
    assert "Notes" not in artifact.text
    assert "notes.md" in reasons(artifact)
    assert "`gh pr diff`" in artifact.warnings[0]
    assert artifact.tree is None


def test_a_check_tests_the_pull_request_and_not_what_is_checked_out(project, github):
    project.git("switch", "-q", "topic")
    project.commit({"council.toml": ""})
    github.push(7)
    project.git("switch", "-q", "main")
    project.commit({"council.toml": ""})
    project.git("push", "-q", "origin", "main")

    ran = project.council("review", "--pr", 7, "--check", "cat src/mine.py theirs.py", "--json")

    assert "mine = 1" in ran.json["checks"][0]["output"]
    assert ran.json["checks"][0]["exit_code"] == 1
