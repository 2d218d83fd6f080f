"""The diff between two git trees, the same whatever the person's git settings are."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from council.artifacts.checkout import scratch_folder
from council.artifacts.diff import FileDiff, diff_text, parse_diff, quoted, split_files, stub
from council.artifacts.notebooks import OUTPUTS, is_notebook
from council.artifacts.objects import blob_sizes, for_reading, read_blobs, scratch_index
from council.artifacts.paths import is_code
from council.artifacts.readable import TOO_LARGE, Unreadable, text_or_reason
from council.core.artifact import MAX_ARTIFACT_BYTES, MAX_READ_BYTES, LeftOut
from council.system.git import git
from council.system.text import name_of, within

# git does not look for the changed lines of a larger file.
_LARGEST_FILE = 32 * 1024 * 1024
_SETTINGS = (
    *("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false"),
    *("-c", "diff.indentHeuristic=true", "-c", f"core.bigFileThreshold={_LARGEST_FILE}"),
)
_DIFF_TREE = ("diff-tree", "-r", "--ignore-submodules=none")
_PATCH = (
    *("--patch", "--unified=3", "--abbrev=12", "--no-color", "--no-ext-diff", "--no-textconv"),
    *("--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"),
)
_HUNKS = re.compile(rb"^(?=@@ )", re.MULTILINE)
_CONTENT = re.compile(r"^(?:--- |Binary files )", re.MULTILINE)


@dataclass
class Diff:
    pieces: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def leave_out(self, path: str, reason: str, is_unread_code: bool) -> None:
        self.pieces.append(stub(path, reason))
        self.left_out.append(LeftOut(path=path, reason=reason))
        self.unread += [path] * is_unread_code


class _Entry(NamedTuple):
    path: str
    mode: bytes
    id: bytes


class _FileOutput(NamedTuple):
    """One file's part of git's output."""

    header: str
    file: FileDiff
    data: bytes

    @property
    def needs_blobs(self) -> bool:
        """A change can make git call source binary, with one NUL or with .gitattributes."""
        is_opaque = self.file.binary or b"\0" in self.data or is_notebook(self.file.path)
        is_file = not re.search(r"(?m)^(?:index \S+|\w+ file mode) 1[26]0000$", self.header)
        return is_opaque and is_file and bool(self.file.old_blob or self.file.new_blob)


def changed_paths(root: Path, old: str, new: str) -> list[str]:
    return [entry.path for entry in _changed(root, old, new)]


def narrowed(root: Path, old: str, new: str, keep: Callable[[str], bool]) -> tuple[str, list[str]]:
    """`old` with only the changes to the paths kept, and the changed paths that were not kept."""
    entries = _changed(root, old, new)
    dropped = [name_of(entry.path) for entry in entries if not keep(entry.path)]
    if not dropped:
        return new, []
    kept = (b"%s %s\t%s\0" % (e.mode, e.id, os.fsencode(e.path)) for e in entries if keep(e.path))
    with scratch_index(root, old) as index:
        index.git("update-index", "-z", "--index-info", stdin=b"".join(kept))
        return index.write_tree(), dropped


def diff_trees(root: Path, old: str, new: str, name: str) -> Diff:
    """Every changed path is in the text, or in `left_out` with the reason."""
    output = git(
        *(*_SETTINGS, *_DIFF_TREE, *_PATCH, "--find-renames", "-l1000", old, new),
        cwd=root,
        env={**for_reading(), "GIT_DIFF_OPTS": None},
        limit=2 * MAX_READ_BYTES,
    )
    pieces = [_piece(data) for data in split_files(within(output, 2 * MAX_READ_BYTES, name))]
    opaque = {at: piece.file for at, piece in enumerate(pieces) if piece.needs_blobs}
    texts = _texts_of(root, list(opaque.values()))
    pairs, failures = {}, {}
    for at, file in opaque.items():
        before, after = (texts[blob] if blob else "" for blob in (file.old_blob, file.new_blob))
        # What is new is shown whole if the old side cannot be read.
        if isinstance(shown := before if file.deleted else after, Unreadable):
            failures[at] = shown
        else:
            pairs[at] = (before if isinstance(before, str) else "", "" if file.deleted else shown)
    hunks = dict(zip(pairs, _hunks_between(list(pairs.values())), strict=True))
    diff = Diff()
    for at, piece in enumerate(pieces):
        if failure := failures.get(at):
            is_unread = _is_live_code(piece.file, failure.is_script)
            diff.leave_out(piece.file.path, failure.reason, is_unread)
        elif at in hunks:
            _add_converted(diff, piece, hunks[at])
        elif len(piece.data) > MAX_ARTIFACT_BYTES:
            diff.leave_out(piece.file.path, TOO_LARGE, _is_live_code(piece.file))
        else:
            diff.pieces.append(diff_text(piece.data))
    within(diff.text.encode(), MAX_READ_BYTES, name)
    return diff


def _changed(root: Path, old: str, new: str) -> list[_Entry]:
    listing = git(*_DIFF_TREE, "-z", "--no-abbrev", old, new, cwd=root, env=for_reading())
    fields = listing.split(b"\0")[:-1]
    rows = zip(map(bytes.split, fields[::2]), fields[1::2], strict=True)
    return [_Entry(os.fsdecode(path), facts[1], facts[3]) for facts, path in rows]


def _piece(data: bytes) -> _FileOutput:
    header = diff_text(_HUNKS.split(data, maxsplit=1)[0])
    return _FileOutput(header, parse_diff(header)[0], data)


def _texts_of(root: Path, files: list[FileDiff]) -> dict[str, str | Unreadable]:
    """The text of each side of each file, by the id of its blob."""
    paths = {blob: f.path for f in files for blob in (f.old_blob, f.new_blob) if blob}
    sizes = blob_sizes(root, list(paths))
    texts: dict[str, str | Unreadable] = dict.fromkeys(paths, Unreadable(TOO_LARGE))
    for blob, data in read_blobs(root, {b: n for b, n in sizes.items() if n <= _LARGEST_FILE}):
        texts[blob] = text_or_reason(paths[blob], data)
    return texts


def _hunks_between(pairs: list[tuple[str, str]]) -> list[str]:
    """The hunks between each pair of texts, from one call to git."""
    if all(old == new for old, new in pairs):
        return [""] * len(pairs)
    with scratch_folder() as scratch:
        for side, texts in zip("ab", zip(*pairs, strict=True), strict=True):
            (scratch / side).mkdir()
            for number, text in enumerate(texts):
                (scratch / side / str(number)).write_bytes(text.encode())
        output = git(
            *(*_SETTINGS, "diff", "--no-index", "--text", "--no-renames", *_PATCH),
            *("--diff-algorithm=myers", "--inter-hunk-context=0", "a", "b"),
            cwd=scratch,
            env={"GIT_DIFF_OPTS": None},
            accepted=(0, 1),
        )
    hunks = [""] * len(pairs)
    for header, rows in (_HUNKS.split(data, maxsplit=1) for data in split_files(output)):
        hunks[int(header.rpartition(b"/")[2])] = rows.decode(errors="replace")
    return hunks


def _add_converted(diff: Diff, piece: _FileOutput, hunks: str) -> None:
    file = piece.file
    if len(hunks) > MAX_ARTIFACT_BYTES:
        diff.leave_out(file.path, TOO_LARGE, _is_live_code(file))
    elif not hunks:
        reason = OUTPUTS if is_notebook(file.path) else "only its encoding or line ends changed"
        diff.leave_out(file.path, reason, is_unread_code=False)
    else:
        old = quoted(f"a/{file.old_path}") if file.old_blob else "/dev/null"
        new = quoted(f"b/{file.path}") if file.new_blob else "/dev/null"
        facts = _CONTENT.split(piece.header, maxsplit=1)[0]
        diff.pieces.append(f"{facts}--- {old}\n+++ {new}\n{hunks}")
        if is_notebook(file.path):
            diff.left_out.append(LeftOut(path=file.path, reason=OUTPUTS))


def _is_live_code(file: FileDiff, is_script: bool = False) -> bool:
    return not file.deleted and (is_script or is_code(file.path))
