"""Files, folders and patches as artifacts."""

import os

import pytest

from council.errors import CouncilError
from support.artifacts import PNG, notebook, read, reasons, shown

PLAIN_DIFF = "--- a/app.py\n+++ b/app.py\n@@ -1 +1 @@\n-safe()\n+unsafe()\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["# Plan\nThe café opens at nine — naïvely.\n", PLAIN_DIFF])
def test_a_file_reads_the_same_however_it_was_saved(machine, text, encoding, newline):
    machine.write("plan.md", text.replace("\n", newline).encode(encoding))

    assert read("plan.md").text == text


@pytest.mark.parametrize("text", ["a → b\n", "Ã©\n", "“x”\n", "日本\n", "# coding: latin-1\né\n"])
def test_valid_utf8_is_always_read_as_utf8(machine, text):
    machine.write("note.txt", text)

    assert read("note.txt").text == text
    assert f"+{text.splitlines()[-1]}\n" in read().text


def test_mixed_line_ends_in_a_patch_are_no_part_of_a_files_name(machine):
    header = "diff --git a/app.py b/app.py\r\n--- a/app.py\r\n+++ b/app.py\r\n"
    machine.write("change.diff", f"{header}@@ -1 +1 @@\n-safe()\n+unsafe()\r\n")

    text = read("change.diff").text

    assert "+++ b/app.py\n" in text
    assert "+unsafe()<U+000D>\n" in text


def test_a_plan_has_line_numbers(machine):
    machine.write("plan.md", "# Plan\n\nShip it.\n")

    assert shown(read("plan.md")) == "   1 # Plan\n   2 \n   3 Ship it."


@pytest.mark.parametrize(
    ("paths", "source", "cause"),
    [
        (["nope.md"], {}, "does not exist"),
        (["empty.md"], {}, "empty"),
        (["logo.png"], {}, "binary"),
        (["empty.md", "nope.md"], {}, "nope.md does not exist"),
        (["empty.md", "-"], {}, "not both"),
        (["-"], {"staged": True}, "one artifact"),
        (["/"], {"staged": True}, "outside the repository"),
        ([], {"staged": True}, "nothing is staged"),
        ([], {"staged": True, "base": "main"}, "one artifact"),
        ([], {"commit": "nope"}, "names no commit"),
        ([], {"commit": "nope..HEAD"}, "'nope' names no commit"),
        ([], {"commit": "HEAD..HEAD"}, "changes no file"),
        ([], {"base": "--output=x"}, "names no commit"),
        ([], {"pr": 3}, "install GitHub's `gh`"),
        ([], {"pr": 0}, "no pull request"),
        ([], {"pr": "--web"}, "no pull request"),
        ([], {}, "no uncommitted changes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(machine, paths, source, cause):
    machine.commit({"empty.md": " \n", "logo.png": PNG})

    with pytest.raises(CouncilError, match=cause):
        read(*paths, **source)


def test_a_file_over_the_limit_is_refused(machine):
    machine.write("huge.md", "x" * (5 * 1024 * 1024 + 1))

    with pytest.raises(CouncilError, match="5 MB"):
        read("huge.md")


def test_a_folder_is_reviewed_whole_without_what_git_ignores(machine):
    machine.commit({"src/a.py": "a = 1\n", "other.py": "other = 1\n", ".gitignore": "*.log\n"})
    machine.write("src/deep/b.py", "b = 1\nb = 2\n")
    machine.write("src/debug.log", "ignored\n")
    machine.write("src/logo.png", PNG)
    (machine.repo / "src/link.py").symlink_to("../other.py")

    artifact = read("src")

    assert "   1 +a = 1" in shown(artifact)
    assert "   2 +b = 2" in shown(artifact)
    assert "ignored" not in artifact.text
    assert "other = 1" not in artifact.text
    assert reasons(artifact) == {"src/link.py": "a link", "src/logo.png": "binary"}


def test_several_files_outside_git_are_reviewed_together(machine, monkeypatch):
    (machine.home / "a.md").write_text("first\n")
    (machine.home / "b c.md").write_text("second", encoding="utf-16")
    monkeypatch.chdir(machine.home)

    artifact = read("b c.md", "a.md")

    assert artifact.name == "a.md, b c.md"
    assert "+first\n" in artifact.text
    assert "+second\n" in artifact.text
    assert artifact.tree is None


def test_a_notebook_is_read_as_its_cells(machine):
    machine.write("study.ipynb", notebook("x = 1\ny = 2", "plot(x)", plot="A" * 6_000_000))

    artifact = read("study.ipynb")

    assert artifact.text == "# %% [code]\nx = 1\ny = 2\n\n# %% [code]\nplot(x)\n"
    assert "outputs" in reasons(artifact)["study.ipynb"]


@pytest.mark.parametrize(
    "before",
    [
        "diff --git a/a.png b/a.png\nindex 1..2 100644\nBinary files a/a.png and b/a.png differ\n",
        "diff --git a/a.png b/a.png\nindex 1..2\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n\n",
        "diff --git a/a.png b/a.png\nold mode 100644\nnew mode 100755\n",
        "diff --git a/a.lock b/a.lock\nold mode 100644\nnew mode 100755\n",
        "Binary files a/a.png and b/a.png differ\n",
    ],
)
def test_a_plain_diff_after_an_entry_with_no_hunks_is_reviewed(machine, before):
    machine.write("change.patch", before + PLAIN_DIFF)

    artifact = read("change.patch")

    assert "   1 +unsafe()" in shown(artifact)
    assert "app.py" not in reasons(artifact)


def test_the_message_after_a_file_that_is_left_out_is_kept(machine):
    first = machine.commit()
    machine.commit({"uv.lock": "pinned\n"})
    machine.commit({"app.py": "x = 1\n"}, "Explain the second commit")

    artifact = read(text=machine.git("format-patch", "--stdout", first))

    assert "Explain the second commit" in artifact.text
    assert "pinned" not in artifact.text


def test_each_line_of_a_patch_has_its_own_encoding(machine):
    rows = "-café\n".encode("cp1252") + "+a → b\n".encode()
    machine.write("change.patch", b"--- a/x\n+++ b/x\n@@ -1 +1 @@\n" + rows)

    assert "-café\n+a → b\n" in read("change.patch").text


def test_source_that_a_patch_calls_binary_is_unread(machine):
    hidden = "diff --git a/run.js b/run.js\nBinary files a/run.js and b/run.js differ\n"

    assert read(text=PLAIN_DIFF + hidden).unread == ("run.js",)


def test_a_name_that_git_escaped_is_readable(machine):
    machine.commit({"résumé 日本.txt": "one\n"})

    assert "+++ b/résumé 日本.txt" in shown(read(text=machine.git("show")))


def test_a_name_that_is_not_utf8_is_read(machine):
    name = os.fsdecode(b"caf\xe9.py")
    machine.write(name, "x = 1\n")

    assert read(name).name == "café.py"
    assert "+++ b/café.py" in read().text
