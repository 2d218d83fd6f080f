"""The dismissals that a team shares, in a file that is committed with the code."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import ConfigDict, Field, ValidationError

from council.artifacts.base_files import read_at_base
from council.core.artifact import Artifact
from council.core.findings import Claim
from council.core.record import Record, first_fault
from council.core.secrets import mask
from council.core.text import one_line
from council.errors import CouncilError
from council.memory.record import Memory
from council.system.files import write_atomically
from council.system.folders import data_folder
from council.system.git import GitError, git
from council.system.locks import locked

SHARED_FILE = "council-dismissals.toml"

_VERSION = 1
_NEW_FILE = f"""\
# Findings that this team has dismissed with `council dismiss --share`. Each is folded
# away until its `code` changes. To undo one, delete it here or run `council confirm`.
version = {_VERSION}

"""
_DETAIL_CHARACTERS = 500


class SharedDismissal(Record):
    # A misspelt `code` would otherwise make a dismissal that never lapses.
    model_config = ConfigDict(extra="forbid")

    title: str = Field(pattern=r"\S")
    reason: str = Field(pattern=r"\S")
    path: str | None = None
    code: str = ""
    detail: str = ""
    other_titles: list[str] = []
    """What other seats called it, which helps to recognise it in new words."""

    @classmethod
    def from_memory(cls, memory: Memory) -> Self:
        titles = dict.fromkeys(_safe(claim.title) for claim in memory.claims)
        title = _safe(memory.text)
        detail = next((claim.detail for claim in memory.claims if claim.detail), "")
        return cls(
            title=title,
            reason=memory.reason,
            path=memory.path,
            code=memory.code,
            detail=one_line(_safe(detail), _DETAIL_CHARACTERS),
            other_titles=[other for other in titles if other != title],
        )

    def as_memory(self) -> Memory:
        claims = [
            Claim(seat="team", title=title, detail=detail, quote=self.code)
            for title in (self.title, *self.other_titles)
            for detail in dict.fromkeys([self.detail, ""])
        ]
        return Memory(
            kind="dismissed",
            text=_safe(self.title),
            reason=_safe(self.reason),
            path=self.path,
            code=self.code,
            claims=claims,
        )


class _SharedFile(Record):
    model_config = ConfigDict(extra="forbid")

    version: int
    dismissed: list[SharedDismissal] = []


def shared_dismissals(root: Path, artifact: Artifact | None = None) -> list[Memory]:
    """A change gets those of its base, so that it cannot dismiss its own findings."""
    text = read_at_base(root, artifact, SHARED_FILE)
    is_change = artifact is not None and artifact.kind == "diff"
    name = f"{SHARED_FILE}, as the change found it," if is_change else SHARED_FILE
    return [entry.as_memory() for entry in _parse(text, name)]


def update_shared(root: Path, remove: Callable[[Memory], bool], add: Memory | None) -> None:
    """Comments and the other entries stay as they were written."""
    import tomlkit  # Only `dismiss` and `confirm` pay for it.

    file = root / SHARED_FILE
    if add is None and not file.exists():
        return
    data_folder().mkdir(parents=True, exist_ok=True)
    with locked(data_folder() / "shared-dismissals.lock", patience=60):
        text = read_at_base(root, None, SHARED_FILE)
        entries = _parse(text, SHARED_FILE)
        removed = [at for at, entry in enumerate(entries) if remove(entry.as_memory())]
        if add is None and not removed:
            return
        document = tomlkit.parse(f"{text.rstrip()}\n" if text.strip() else _NEW_FILE)
        if not entries:
            document.pop("dismissed", None)
        for at in reversed(removed):
            document["dismissed"].pop(at)
        if add:
            fields = SharedDismissal.from_memory(add).model_dump(exclude_defaults=True)
            document.setdefault("dismissed", tomlkit.aot()).append(fields)
        write_atomically(file, tomlkit.dumps(document).rstrip() + "\n")


def is_ignored_by_git(root: Path) -> bool:
    try:
        return bool(git("check-ignore", SHARED_FILE, cwd=root))
    except GitError:  # Which is also how git says that it is not.
        return False


def _parse(text: str, name: str) -> list[SharedDismissal]:
    if not text.strip():
        return []
    try:
        fields = tomllib.loads(text)
        if isinstance(version := fields.get("version"), int) and version > _VERSION:
            raise CouncilError(f"{name} is from a later release. Upgrade council")
        return _SharedFile.model_validate(fields).dismissed
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        fault = first_fault(error) if isinstance(error, ValidationError) else str(error)
        raise CouncilError(
            f"{name} is damaged ({one_line(fault, 200)}). Mend it, or restore it from git"
        ) from error


def _safe(text: str) -> str:
    return one_line(mask(text)[0])
