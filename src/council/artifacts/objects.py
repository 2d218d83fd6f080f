"""Reading and adding git objects, without touching the person's index, branches or files."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from council.system.git import GitEnv, GitError, git, git_or_none, git_path, git_text

_BATCH_BYTES = 32 * 1024 * 1024
# Writing an index would otherwise run a hook, or leave a shared index in the repository.
_PRIVATE_INDEX = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false"),
    *("-c", "core.safecrlf=false"),
)


@dataclass(frozen=True)
class ScratchIndex:
    root: Path
    env: GitEnv

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return git(*_PRIVATE_INDEX, *arguments, cwd=self.root, stdin=stdin, env=self.env)

    def write_tree(self) -> str:
        return self.git("write-tree").decode().strip()


@contextmanager
def scratch_index(root: Path, tree: str | None = None) -> Iterator[ScratchIndex]:
    """An index that holds `tree`, or with none, a copy of the person's own."""
    with tempfile.TemporaryDirectory(prefix="council-") as scratch:
        file = Path(scratch, "index")
        index = ScratchIndex(root, {**_for_writing(root), "GIT_INDEX_FILE": str(file)})
        if tree:
            index.git("-c", "core.sparseCheckout=false", "read-tree", tree)
        elif (own := git_path(root, "index")).exists():
            shutil.copy2(own, file)
        yield index


def for_reading() -> dict[str, str]:
    """The variables with which git finds every object that council has frozen."""
    if not (spare := spare_store_in_use()):
        return {}
    stores = [str(spare), os.environ.get("GIT_ALTERNATE_OBJECT_DIRECTORIES")]
    return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(filter(None, stores))}


def spare_store_in_use() -> Path | None:
    return _spare_store() if _is_private(_spare_store()) else None


def tree_of(root: Path, name: str | None) -> str | None:
    """The id of a commit's tree, or of a tree. None if the repository does not have it."""
    wanted = ("rev-parse", "--verify", "--end-of-options", f"{name}^{{tree}}")
    return git_or_none(*wanted, cwd=root, env=for_reading()) if name else None


def empty_tree(root: Path) -> str:
    return git_text("hash-object", "-t", "tree", os.devnull, cwd=root)


def blob_sizes(root: Path, blobs: Sequence[str]) -> dict[str, int]:
    sizes = _cat_file(root, "--batch-check=%(objectsize)", blobs).splitlines()
    return {blob: int(size) for blob, size in zip(blobs, sizes, strict=True) if size.isdigit()}


def read_blobs(root: Path, sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
    """Each blob with its content. `sizes` lets git be asked for a few megabytes at a time."""
    batches: list[list[str]] = [[]]
    room = _BATCH_BYTES
    for blob, size in sizes.items():
        if room < 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(blob)
        room -= size
    for batch in batches:
        output, at = _cat_file(root, "--batch=%(objectsize)", batch), 0
        for blob in batch:
            start = output.index(b"\n", at) + 1
            found, at = output[at : start - 1], start
            if found.isdigit():
                yield blob, output[start : start + int(found)]
                at += int(found) + 1


def read_file(root: Path, tree: str, path: str) -> bytes | None:
    """A file of a tree or a commit, through any links that stay inside it."""
    asked = os.fsencode(f"{tree}:{path}\n")
    output = git(
        "cat-file", "--batch", "--follow-symlinks", cwd=root, stdin=asked, env=for_reading()
    )
    facts, _, content = output.partition(b"\n")
    return content[:-1] if re.fullmatch(rb"\w+ blob \d+", facts) else None


def _cat_file(root: Path, mode: str, blobs: Sequence[str]) -> bytes:
    names = "".join(f"{blob}\n" for blob in blobs).encode()
    return git("cat-file", mode, cwd=root, stdin=names, env=for_reading()) if blobs else b""


def _for_writing(root: Path) -> dict[str, str]:
    """An agent's sandbox may make `.git` read-only. New objects then go to a spare store."""
    own = git_path(root, "objects")
    if os.access(own, os.W_OK):
        return for_reading()
    spare = _spare_store()
    spare.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(spare):
        raise GitError(f"{own} is read-only, and {spare} is not yours alone. Remove the latter")
    return {"GIT_OBJECT_DIRECTORY": str(spare), "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(own)}


def _spare_store() -> Path:
    return Path(tempfile.gettempdir(), f"council-objects-{os.getuid()}")


def _is_private(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    status = folder.lstat()
    return status.st_uid == os.getuid() and not status.st_mode & 0o077
