"""Changes in git as artifacts: what is shown, and what is listed in its place."""

import os
import re

import pytest

from council.errors import CouncilError
from support.artifacts import PNG, add_submodule, notebook, read, reasons, shown
from support.replies import APP


def added(artifact):
    return sorted(re.findall(r" 1 \+(\w+) =", shown(artifact)))


@pytest.fixture
def branch(project):
    """A branch with a committed, a staged and an untracked file."""
    project.git("switch", "-qc", "topic")
    project.commit({"src/committed.py": "first = 1\n"}, "Add the first\n\nIt is needed.")
    project.write("src/staged.py", "second = 2\n")
    project.git("add", "src/staged.py")
    project.write("nëw file.py", "third = 3\n")
    return project


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ({}, ["second", "third"]),
        ({"staged": True}, ["second"]),
        ({"commit": "HEAD"}, ["first"]),
        ({"commit": "main..topic"}, ["first"]),
        ({"commit": "main..."}, ["first"]),
        ({"base": "main"}, ["first", "second", "third"]),
    ],
)
def test_each_kind_of_change(branch, source, names):
    index = (branch.repo / ".git/index").read_bytes()

    assert added(read(**source)) == names
    assert (branch.repo / ".git/index").read_bytes() == index


def test_the_first_commit_and_the_files_before_it(machine):
    machine.write("a.py", "first = 1\n")
    assert added(read()) == ["first"]

    machine.commit()
    assert added(read(commit="HEAD")) == ["first"]


def test_a_range_leaves_out_what_its_start_has_gained(branch):
    branch.commit()
    branch.git("switch", "-q", "main")
    branch.commit({"theirs.py": "theirs = 1\n"})

    assert "theirs" not in read(commit="main..topic").text


def test_paths_narrow_a_change_and_the_rest_is_listed(branch):
    artifact = read("src", base="main")

    assert added(artifact) == ["first", "second"]
    assert artifact.name == "changes since main in src"
    assert reasons(artifact) == {"nëw file.py": "outside the paths given"}
    assert "not under review: nëw file.py" in artifact.text


def test_paths_are_from_the_current_folder(branch, monkeypatch):
    monkeypatch.chdir(branch.repo / "src")

    assert added(read("staged.py", "../nëw file.py", base="main")) == ["second", "third"]
    assert added(read(".", base="main")) == ["first", "second"]
    assert added(read("c*.py", base="main")) == ["first"]


def test_a_path_that_matches_nothing_is_named(branch):
    assert read("src", "scr", base="main").warnings == ("nothing has changed in scr",)
    with pytest.raises(CouncilError, match="no changes since main in scr"):
        read("scr", base="main")


def test_the_commit_messages_are_the_intent(branch):
    branch.commit({}, "Add the rest, with ghp_" + "a1B2" * 9)

    intent = read(base="main").intent

    assert intent.startswith("Add the first\n\nIt is needed.\n\nAdd the rest")
    assert "a1B2" not in intent


def test_a_series_lasts_through_a_commit_and_an_amend(branch):
    first = read().series
    branch.commit()
    branch.git("commit", "-q", "--amend", "-m", "Reworded")

    assert first == "branch topic"
    assert read(base="main").series == first
    assert read(commit="main..topic").series == first


def test_other_paths_and_files_are_another_series(branch):
    artifacts = [read(), read("src", base="main"), read("app.py"), read("src"), read("nëw file.py")]

    assert len({artifact.series for artifact in artifacts} - {None}) == len(artifacts)


@pytest.mark.parametrize("source", [{"commit": "HEAD"}, {"text": "A plan"}, {"question": "Why?"}])
def test_what_cannot_be_reviewed_again_has_no_series(branch, source):
    assert read(**source).series is None


def test_a_base_that_is_behind_its_upstream_brings_in_no_other_work(project):
    project.git("switch", "-qc", "ahead")
    project.commit({"theirs.py": "theirs = 1\n"})
    project.git("branch", "--set-upstream-to=ahead", "main")
    project.git("switch", "-qc", "topic")
    project.commit({"mine.py": "mine = 1\n"})

    assert added(read(base="main")) == ["mine"]


def test_the_users_git_settings_change_nothing(project):
    project.write("app.py", APP.replace("total", "whole"))
    plain = read().text
    settings = "color.ui=always diff.noprefix=true diff.external=false diff.context=0 core.abbrev=5"

    for setting in settings.split():
        project.git("config", *setting.split("="))

    assert read().text == plain
    assert "   3 +    return whole / len(numbers)" in shown(read())


def test_a_submodule_bump_is_shown_whatever_git_is_told_to_ignore(project):
    advance = add_submodule(project)
    project.git("config", "diff.ignoreSubmodules", "all")

    commit = advance("version = 2\n")

    assert f"+Subproject commit {commit}" in read().text


def test_work_in_other_repositories_is_listed(project):
    add_submodule(project)
    project.write("vendor/lib.py", "version = 3\n")
    project.git("init", "-q", "nested")
    project.write("nested/code.py", "x = 1\n")
    project.write("new.py", "x = 1\n")

    assert reasons(read()) == {
        "nested": "another git repository",
        "vendor": "uncommitted changes inside a submodule",
    }


def test_a_staged_line_that_only_the_working_tree_undoes_is_named(project):
    project.write("app.py", APP + "bad()\n")
    project.git("add", "app.py")
    project.write("app.py", APP)

    with pytest.raises(CouncilError, match=r"staged version of app\.py"):
        read()
    project.write("new.py", "x = 1\n")
    assert "staged version of app.py" in read().problems[0]


@pytest.mark.parametrize(
    ("name", "encode", "line"),
    [
        ("run.js", lambda text: f"// \0\n{text}".encode(), 3),
        ("run.ps1", lambda text: text.replace("\n", "\r\n").encode("utf-16"), 2),
        ("hidden.py", str.encode, 2),
    ],
)
def test_source_that_git_calls_binary_is_reviewed(project, name, encode, line):
    project.commit({name: encode("first = 1\nsecond = 2\n"), ".gitattributes": "hidden.py -diff\n"})
    project.write(name, encode("first = 1\nsecond = 'é'\n"))

    artifact = read()

    assert f"     -second = 2\n   {line} +second = 'é'" in shown(artifact)
    assert artifact.left_out == ()


def test_source_that_cannot_be_read_is_unread(project):
    project.commit({"gone.py": PNG})
    (project.repo / "gone.py").unlink()
    for name in ("packed.js", "logo.png", "bundle.min.js"):
        project.write(name, PNG + name.encode() * 200)
    project.write("install", b"#!/bin/sh\n" + PNG * 9)
    project.write("huge.py", "x = 1\n" * 1_000_000)
    project.write("new.py", "x = 1\n")

    assert sorted(read().unread) == ["huge.py", "install", "packed.js"]


def test_a_direction_override_is_spelled_out_with_a_warning(project):
    project.write("app.py", APP + "admin = False  # \u202e } if\n")

    artifact = read()

    assert "+admin = False  # <U+202E> } if" in artifact.text
    assert artifact.warnings == ("app.py holds invisible characters, which seats see as <U+202E>",)


def test_a_change_of_line_ends_can_be_seen(project):
    project.commit({"run.sh": "one\ntwo\n", "win.txt": "one\r\ntwo\r\n"})
    project.write("run.sh", "one\r\ntwo\n")
    project.write("win.txt", "one\r\nthree\r\n")

    text = read().text

    assert "-one\n+one<U+000D>\n" in text
    assert "-two\n+three\n" in text


def test_a_notebook_is_compared_by_its_cells(project):
    project.commit({"a.ipynb": notebook("x = 1", plot="A"), "b.ipynb": notebook("y = 1")})
    project.write("a.ipynb", notebook("x = 2", plot="B" * 2_500_000))
    project.write("b.ipynb", notebook("y = 1", plot="C" * 400_000))

    artifact = read()

    assert "-x = 1\n+x = 2\n" in artifact.text
    assert len(artifact.text) < 1000
    assert list(reasons(artifact)) == ["a.ipynb", "b.ipynb"]


@pytest.mark.parametrize("committed", [False, True])
def test_a_huge_lock_file_does_not_stop_the_review(project, committed):
    project.write("package-lock.json", ("pinned " * 100 + "\n") * 8000)
    project.write("new.py", "x = 1\n")

    artifact = read(commit=project.commit()) if committed else read()

    assert added(artifact) == ["x"]
    assert reasons(artifact) == {"package-lock.json": "matches `leave_out`"}
    assert artifact.unread == ()


def test_a_change_over_the_limit_is_refused_with_its_largest_files(project):
    for name in ("a.txt", "b.txt"):
        project.write(name, (name * 200 + "\n") * 3000)

    with pytest.raises(CouncilError, match=r"limit of 5 MB.*a\.txt"):
        read()


def test_a_list_of_files_is_cut_between_names(project):
    for number in range(30):
        project.write(f"pictures/of-the-holiday-{number:02}.png", PNG)

    with pytest.raises(CouncilError, match=r"holiday-09\.png \(binary\) and 20 more\."):
        read()


def test_too_many_untracked_files_are_refused_unless_they_are_beside_the_point(project):
    first = project.write("build/0", "")
    for number in range(1, 10_001):
        os.link(first, first.with_name(str(number)))
    project.write("src/new.py", "x = 1\n")

    with pytest.raises(CouncilError, match="10,002 untracked files"):
        read()
    assert added(read("src", base="HEAD")) == ["x"]
    assert read("app.py").tree
