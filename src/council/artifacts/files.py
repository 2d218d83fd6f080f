"""Files, folders, patches and plain text, as artifacts."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from council.artifacts.diff import diff_text, git_header, is_diff, quoted
from council.artifacts.notebooks import OUTPUTS, cells_of, is_notebook
from council.artifacts.objects import scratch_index
from council.artifacts.paths import is_code, is_in_run_folder, listed
from council.artifacts.readable import TOO_LARGE, Unreadable, text_or_reason
from council.artifacts.scope import Scope, relative_name
from council.artifacts.snapshot import freeze_working_tree
from council.artifacts.tree_diff import Diff
from council.core.artifact import MAX_ARTIFACT_BYTES, MAX_READ_BYTES, Artifact, LeftOut
from council.core.text import one_line, size
from council.errors import CouncilError
from council.system.git import GitError, git, top_level
from council.system.text import name_of, read_bytes, text_of, within

MAX_FILES = 10_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_WHOLE_FILES = "(These files are reviewed whole. Every line is marked as added, new or not.)\n"
_INSTALLED = frozenset({".git", ".council", ".venv", "venv", "node_modules", "__pycache__"})


def from_text(text: str, name: str, path: str | None = None) -> Artifact:
    text = text.encode(errors="replace").decode()
    if not text.strip():
        raise CouncilError(f"{name} is empty, so there is nothing to review")
    for patch in (text, _COLOUR.sub("", text)):
        if is_diff(patch, name):
            within(patch.encode(), MAX_READ_BYTES, name)
            return Artifact(kind="diff", name=name, text=patch)
    cells = cells_of(name, text)
    within((cells or text).encode(), MAX_ARTIFACT_BYTES, name)
    left_out = (LeftOut(path=name, reason=OUTPUTS),) if cells else ()
    return Artifact(kind="file", name=name, text=cells or text, path=path, left_out=left_out)


def from_bytes(data: bytes, name: str, path: str | None = None) -> Artifact:
    # A patch that is UTF-16 throughout is not recognised until it is decoded.
    is_patch = is_diff(data.decode("latin-1"), name)
    return from_text(diff_text(data) if is_patch else text_of(data, name), name, path)


def read_paths(paths: Sequence[Path], folder: Path, root: Path | None) -> Artifact:
    """One file as it is. Several, or a folder, as a diff that adds each."""
    top = root or folder.resolve()
    named = {relative_name(path, top): path for path in paths}
    if len(named) > 1 or paths[0].is_dir():
        return with_working_tree(_whole_files(named, top), root)
    ((name, path),) = named.items()
    artifact = from_bytes(read_bytes(path, MAX_READ_BYTES), name, path=name)
    # A pipe, such as <(git diff), has the same name whatever it holds.
    series = f"file {name}" if path.is_file() and not name.startswith(("/dev/", "/proc/")) else None
    return with_working_tree(artifact.copy_with(series=series), root)


def with_working_tree(artifact: Artifact, root: Path | None) -> Artifact:
    """With the working tree as the tree under review. A patch that it lacks is applied to that."""
    if root is None:
        return artifact
    named = artifact.paths or ((artifact.path,) if artifact.path else ())
    try:
        tree = freeze_working_tree(
            root, lambda path: bool(named) and Scope(named).covers(path)
        ).tree
    except GitError as error:
        warning = f"seats cannot read the repository: {one_line(str(error), 200)}"
        return artifact.copy_with(warnings=(*artifact.warnings, warning))
    if artifact.kind != "diff" or artifact.whole_files:
        return artifact.copy_with(tree=tree)
    if before := _patched(root, tree, artifact.text, "--reverse"):
        return artifact.copy_with(tree=tree, tree_before=before)
    after = _patched(root, tree, artifact.text)
    return artifact.copy_with(tree=after or tree, tree_before=after and tree)


def _patched(root: Path, tree: str, patch: str, *flags: str) -> str | None:
    """The tree with the patch applied, or None if it does not apply."""
    lenient = ("--ignore-whitespace", "--whitespace=nowarn")
    try:
        with scratch_index(root, tree) as index:
            index.git("apply", "--cached", *lenient, *flags, stdin=patch.encode())
            return index.write_tree()
    except GitError:
        return None


def _whole_files(named: dict[str, Path], top: Path) -> Artifact:
    names = tuple(sorted(named))
    title = listed([name_of(top.name) if name == "." else name for name in names], 3)
    files: dict[str, Path] = {}
    for name in names:
        if not named[name].exists():
            raise CouncilError(f"{named[name]} does not exist. Check the path")
        for file in _files_in(named[name]) if named[name].is_dir() else [named[name]]:
            files[relative_name(file, top)] = file
            if len(files) > MAX_FILES:
                raise CouncilError(f"{title} holds over {MAX_FILES:,} files. Name a smaller folder")
    diff, read = Diff(), 0
    for name, file in sorted(files.items()):
        _add_file(diff, name, file, follow_link=name in named)
        if (read := read + size(diff.pieces[-1])) > MAX_READ_BYTES:
            raise CouncilError(
                f"{title} is over the limit of {MAX_ARTIFACT_BYTES >> 20} MB. Name a smaller folder"
            )
    if not files:
        raise CouncilError(f"the folder {title} is empty or ignored. Name the files to review")
    return Artifact(
        kind="diff",
        name=title,
        text=_WHOLE_FILES + diff.text,
        whole_files=True,
        paths=() if "." in names else names,
        series=f"files {', '.join(names)}",
        left_out=tuple(diff.left_out),
        unread=tuple(diff.unread),
    )


def _files_in(folder: Path) -> Iterator[Path]:
    """Without what git ignores, or outside git, without installed dependencies."""
    if top_level(folder):
        listing = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=folder)
        names = os.fsdecode(listing).split("\0")[:-1]
        paths = (folder / name for name in names if not is_in_run_folder(name))
        yield from filter(os.path.lexists, paths)
        return
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in _INSTALLED]
        yield from (Path(parent, name) for name in files)


def _add_file(diff: Diff, name: str, file: Path, follow_link: bool) -> None:
    if file.is_symlink() and not follow_link:
        diff.leave_out(name, "a link", is_unread_code=False)
    elif not file.is_file():
        reason = "another git repository" if file.is_dir() else "not a regular file"
        diff.leave_out(name, reason, is_unread_code=False)
    elif isinstance(text := _text_of_file(name, file), Unreadable):
        diff.leave_out(name, text.reason, text.is_script or is_code(name))
    else:
        lines = text.removesuffix("\n").split("\n") if text else []
        header = f"{git_header(name)}--- /dev/null\n+++ {quoted(f'b/{name}')}\n"
        rows = "".join(f"+{line}\n" for line in lines)
        diff.pieces.append(f"{header}@@ -0,0 +1,{len(lines)} @@\n{rows}")
        if is_notebook(name):
            diff.left_out.append(LeftOut(path=name, reason=OUTPUTS))


def _text_of_file(name: str, file: Path) -> str | Unreadable:
    try:
        if file.stat().st_size > (MAX_READ_BYTES if is_notebook(name) else MAX_ARTIFACT_BYTES):
            return Unreadable(TOO_LARGE)
        return text_or_reason(name, file.read_bytes())
    except OSError as error:
        return Unreadable(f"cannot be read: {error.strerror}")
