"""The tree that is frozen with an artifact."""

import os

import pytest

from council.artifacts.base_files import read_at_base
from council.artifacts.changes import changes_since
from council.artifacts.checkout import checked_out
from council.artifacts.tree import Match, Tree
from council.core.result import Subject
from support.artifacts import PNG, add_submodule, notebook, read
from support.replies import APP

TOKEN = "ghp_" + "a1B2" * 9


def subject(artifact):
    facts = artifact.model_dump(include={"kind", "name", "base", "head", "tree"})
    return Subject(sha256="", **facts)


@pytest.mark.parametrize(
    ("source", "version"),
    [
        ({}, "working"),
        ({"question": "Why?"}, "working"),
        ({"staged": True}, "staged"),
        ({"commit": "HEAD"}, "committed"),
    ],
)
def test_the_tree_is_that_of_the_source_and_stays_so(project, source, version):
    project.commit({"app.py": "committed"})
    project.write("app.py", "staged")
    project.git("add", "app.py")
    project.write("app.py", "working")

    artifact = read(**source)
    project.write("app.py", "later")

    assert Tree(project.repo, artifact.tree).read("app.py") == version


def test_a_patch_is_applied_to_the_tree_and_not_to_the_files(project):
    project.write("app.py", APP + "patched()\n")
    patch = project.git("diff") + "\n"
    project.git("restore", "app.py")

    artifact = read(text=patch)

    assert Tree(project.repo, artifact.tree).read("app.py") == APP + "patched()\n"
    assert (project.repo / "app.py").read_text() == APP


def test_nothing_but_the_trees_own_text_is_served(project):
    add_submodule(project)
    (project.home / "diary").write_text("needle")
    (project.repo / "link").symlink_to(project.home / "diary")
    project.commit({".council/runs/old/reply.md": "needle", ".gitignore": "*.log", "logo.png": PNG})
    project.write("debug.log", "needle")
    project.write("odd:name\n.py", f"token = '{TOKEN}'\nneedle\n")
    forbidden = ["link", "debug.log", ".council/runs/old/reply.md", ".git/config", "vendor/lib.py"]

    tree = Tree(project.repo, read().tree)

    assert tree.read_many([*forbidden, "logo.png", "../home/diary"]) == {}
    assert tree.search(["needle", "", "version = 1"]) == [Match("odd:name\n.py", 2)]
    assert TOKEN not in tree.read("odd:name\n.py")


def test_a_notebook_is_searched_by_its_cells(project):
    project.write("a.ipynb", notebook("x = 1\nneedle()"))

    assert Tree(project.repo, read().tree).search(["needle"]) == [Match("a.ipynb", 3)]


def test_a_tree_that_git_no_longer_has_is_empty(project):
    artifact = read("app.py").copy_with(tree="1" * 40)

    assert Tree(project.repo, artifact.tree).paths == []
    with checked_out(artifact, project.repo) as folder:
        assert folder is None


def test_a_read_only_git_folder_does_not_stop_a_review(project, monkeypatch):
    project.write("new.py", "x = 1\n")
    objects = sorted(project.repo.glob(".git/objects/*/*"))
    access = os.access
    # Tests may run as root, to whom permissions do not apply.
    monkeypatch.setattr(
        os, "access", lambda path, mode: ".git" not in str(path) and access(path, mode)
    )
    monkeypatch.setattr("tempfile.tempdir", str(project.root / "tmp"))

    artifact = read()

    assert Tree(project.repo, artifact.tree).read("new.py") == "x = 1\n"
    assert sorted(project.repo.glob(".git/objects/*/*")) == objects


def test_a_checkout_runs_nothing_and_leads_nowhere(project):
    for name, target in {
        "inside": "app.py",
        "outside": project.home,
        "up": "..",
        "on": "up",
    }.items():
        (project.repo / name).symlink_to(target)
    project.commit({".gitattributes": "* filter=spy\n", ".council/runs/old/reply.md": "vote"})
    artifact = read(commit="HEAD")
    project.git("config", "filter.spy.smudge", f"touch {project.root}/ran; cat")
    project.git("config", "filter.spy.required", "true")
    project.git("config", "core.hooksPath", str(project.bin))
    project.program("post-index-change", f"touch {project.root}/ran")

    with checked_out(artifact, project.repo) as folder:
        assert {path.name for path in folder.iterdir()} == {".gitattributes", "app.py", "inside"}
        assert (folder / "inside").read_text() == APP

    assert not folder.exists()
    assert not (project.root / "ran").exists()


def test_what_changed_since_a_review_holds_nothing_from_a_rebase(project):
    project.git("switch", "-qc", "topic")
    project.commit({"mine.py": "one\n", "dropped.py": "dropped\n"})
    earlier = subject(read(base="main"))
    project.git("switch", "-q", "main")
    project.commit({"theirs.py": "theirs\n"})
    project.git("rebase", "-q", "main", "topic")
    project.git("rm", "-q", "dropped.py")
    project.write("mine.py", f"one\ntwo {TOKEN}\n")
    project.write("uv.lock", "pinned\n")
    now = read(base="main")

    changes = changes_since(project.repo, earlier, now)

    assert " one\n+two [masked" in changes
    assert "-dropped\n" in changes
    assert "theirs" not in changes
    assert "pinned" not in changes
    assert changes_since(project.repo, subject(now), now) == ""
    assert changes_since(project.repo, earlier.copy_with(tree="1" * 40), now) is None


def test_what_changed_in_a_file_keeps_to_that_file(project):
    earlier = subject(read("app.py"))
    project.write("app.py", APP + "more()\n")
    project.write("other.py", "other()\n")

    changes = changes_since(project.repo, earlier, read("app.py"))

    assert "+more()" in changes
    assert "other" not in changes


def test_a_file_renamed_into_place_was_not_at_the_base(project):
    project.commit({"examples/council.toml": "threshold = 1\n"})
    project.git("mv", "examples/council.toml", "council.toml")
    patch = project.git("diff", "--cached") + "\n"
    misfit = patch + "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n"

    for artifact in (read(), read(staged=True), read(text=patch), read(text=misfit)):
        assert read_at_base(project.repo, artifact, "council.toml") == ""


def test_narrowing_does_not_let_a_change_set_its_own_terms(project):
    (project.repo / "council.toml").symlink_to("settings.toml")
    project.commit({"settings.toml": "strict"})
    project.write("settings.toml", "loose")
    project.write("app.py", "x = 1\n")

    assert read_at_base(project.repo, read("app.py", base="HEAD"), "council.toml") == "strict"


def test_a_file_that_the_change_leaves_alone_is_read_as_it_is(project):
    project.commit({".gitignore": "council.toml\n"})
    project.write("council.toml", "mine")

    assert read_at_base(project.repo, read(commit="HEAD"), "council.toml") == "mine"
    assert read_at_base(project.repo, read("app.py", "council.toml"), "council.toml") == "mine"
