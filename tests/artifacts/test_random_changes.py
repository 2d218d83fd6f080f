"""Whatever a change holds, each changed path is shown as it was written, or listed."""

import os
import random
import shutil

import pytest

from council.artifacts.diff import parse_diff
from support.artifacts import PNG, read, reasons, shown

NAMES = [
    *("a.py", "b.js", "dir/c.txt", "dir", "with space.sh", 'quo"te.md', "tab\there", "new\nline"),
    *("é/日本.rs", "-dash", "a b/c b/d", "back\\slash", "[x]*.py", ":colon", "uv.lock", "a/b.py"),
]
LINES = [
    *("x = 1", "a → b", "café", "", "\tindented ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "form\ffeed"),
    *("diff --git a/x b/x", "Binary files a and b differ", "\\ No newline at end of file"),
]
SETTINGS = [
    *("color.ui=always", "diff.noprefix=true", "diff.mnemonicPrefix=true", "diff.external=false"),
    *("diff.ignoreSubmodules=all", "diff.submodule=log", "diff.renames=copies", "diff.context=0"),
    *("core.quotePath=true", "status.showUntrackedFiles=no", "core.autocrlf=true", "core.abbrev=4"),
    *("core.bigFileThreshold=1", "diff.suppressBlankEmpty=true", "diff.orderFile=/missing"),
    *("core.splitIndex=true", "core.untrackedCache=true", "diff.opaque.textconv=false"),
    *("diff.opaque.binary=true", "diff.relative=true", "core.safecrlf=true"),
]


def clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def put(machine, chance, name):
    """Puts something at the path. Gives its lines, or None if it has none."""
    path = machine.repo / name
    for parent in path.relative_to(machine.repo).parents[:-1]:
        folder = machine.repo / parent
        if folder.is_symlink() or not folder.is_dir() or (folder / ".git").exists():
            clear(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    clear(path)
    kind = chance.choice(["text"] * 6 + ["binary", "link", "repository", "nothing"])
    if kind == "link":
        path.symlink_to(target := f"elsewhere-{chance.random()}")
        return [target]
    if kind == "binary":
        path.write_bytes(PNG + chance.randbytes(20))
    if kind == "repository":
        machine.git("init", "-q", str(path))
        machine.git("-C", str(path), "commit", "-q", "--allow-empty", "-m", str(chance.random()))
    if kind != "text":
        return None
    encoding = chance.choice(["utf-8", "utf-8", "utf-16", "cp1252"])
    lines = [line for line in chance.choices(LINES, k=6) if encoding != "cp1252" or "→" not in line]
    lines.append(f"unique {chance.random()}")
    ending = chance.choice(["\n", "\r\n"])
    path.write_bytes((ending.join(lines) + chance.choice(["", ending])).encode(encoding))
    path.chmod(chance.choice([0o644, 0o755]))
    return lines


def on_disk(root):
    """Each file, link and nested repository, with what git would record of it."""
    found = {}
    for parent, folders, files in os.walk(root):
        for name in {*folders, *files} - {".git"}:
            path = root / parent / name
            if path.is_symlink():
                found[path] = path.readlink()
            elif path.is_file():
                found[path] = (path.read_bytes(), path.stat().st_mode)
            elif (path / ".git").exists():
                found[path] = [ref.read_text() for ref in path.glob(".git/refs/heads/*")]
        folders[:] = [
            name for name in folders if name != ".git" and root / parent / name not in found
        ]
    return {str(path.relative_to(root)): content for path, content in found.items()}


@pytest.mark.parametrize("seed", range(12))
def test_every_changed_path_is_shown_or_listed(machine, seed):
    chance = random.Random(seed)
    for name in chance.sample(NAMES, 8):
        put(machine, chance, name)
    base, before = machine.commit({"moved.txt": "kept as it is\n" * 5}), on_disk(machine.repo)
    written = {name: put(machine, chance, name) for name in chance.sample(NAMES, 8)}
    (machine.repo / "moved.txt").rename(machine.repo / "renamed file.txt")
    machine.write(
        ".gitattributes", chance.choice(["* -diff\n", "* diff=opaque\n", "* diff\n", "\n"])
    )
    source = chance.choice([{}, {"staged": True}, {"commit": "HEAD"}, {"base": base}])
    if source:
        machine.git("add", "-A") if "staged" in source else machine.commit()
    for setting in chance.sample(SETTINGS, 6):
        machine.git("config", *setting.split("="))

    artifact = read(**source)

    after, files, prompt = on_disk(machine.repo), parse_diff(artifact.text), shown(artifact)
    named = {path for file in files for path in (file.path, file.old_path)}
    for path in {*before, *after}:
        assert before.get(path) == after.get(path) or path in named
    for path, lines in written.items():
        if (
            lines
            and path in after
            and isinstance(after[path], tuple)
            and path not in reasons(artifact)
        ):
            file = next(file for file in files if file.path == path and not file.deleted)
            rows = {row.line: row for row in file.rows if row.kind in ("added", "kept")}
            assert len(lines) in rows
            for number, row in rows.items():
                assert row.text.removesuffix("<U+000D>") == lines[number - 1]
                assert f"{number:>4} {row.raw}" in prompt
    text_files = {
        path for path, lines in written.items() if lines and isinstance(after.get(path), tuple)
    }
    assert text_files & set(reasons(artifact)) <= {"uv.lock"}
