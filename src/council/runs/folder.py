"""Run folders: making one, finding one, and keeping records in it."""

import json
import os
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from council.core.loop_result import LoopResult
from council.core.record import Record, first_fault, json_text
from council.core.result import Result
from council.errors import CouncilError
from council.system.files import write_atomically
from council.system.git import GitError, git, top_level
from council.system.locks import LockedError, is_locked, locked

Stored = TypeVar("Stored", bound=Record)
RunState = Literal["running", "finished", "cancelled", "unfinished"]

RUN_FILE = "run.json"
MANIFEST_FILE = "council.json"
RESULT_FILE = "result.json"
SYNTHESIS_FILE = "SYNTHESIS.md"
BRANCH_PREFIX = "ralph/"
_LOCK_FILE = ".running"
_CANCEL_FILE = ".cancel"


class Header(Record):
    """How every kind of `run.json` begins."""

    schema_version: Literal[1, 2] = 2
    kind: str
    title: str


@dataclass(frozen=True)
class Run:
    id: str
    dir: Path

    def write(self, name: str, content: str | bytes) -> None:
        write_atomically(self.dir / name, content)

    def save(self, name: str, record: Record) -> None:
        self.write(name, json_text(record) + "\n")

    def remove(self, *names: str) -> None:
        for name in names:
            (self.dir / name).unlink(missing_ok=True)

    async def once(
        self, step: str, shape: type[Stored], work: Callable[[], Awaitable[Stored]]
    ) -> Stored:
        """A step's outcome: worked out the first time, and read back when the run is resumed."""
        name = f"steps/{step}.json"
        outcome = self.load(name, shape)
        if outcome is None:
            self.save(name, outcome := await work())
        return outcome

    def load(self, name: str, shape: type[Stored]) -> Stored | None:
        """The record, or None if it has not been written."""
        path = self.dir / name
        try:
            return shape.model_validate(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None
        except ValidationError as error:
            if error.errors()[0]["loc"] == ("schema_version",):
                raise CouncilError(f"{path} is from a later release. Upgrade council") from error
            fault = first_fault(error)
        except (ValueError, RecursionError) as error:
            fault = f"it is not JSON: {error}"
        raise CouncilError(f"{path} is damaged ({fault}). Restore it, or start a new run")

    @property
    def header(self) -> Header | None:
        """None for a council that is chaired by hand."""
        return self.load(RUN_FILE, Header)

    @property
    def is_loop(self) -> bool:
        return (header := self.header) is not None and header.kind != "review"

    @property
    def result(self) -> Result | None:
        """A council's result, which says where the folder is now."""
        stored = self.load(RESULT_FILE, Result)
        return stored and stored.copy_with(dir=str(self.dir))

    @property
    def outcome(self) -> Result | LoopResult | None:
        """What a council or a loop came to, if it has ended."""
        if not self.is_loop:
            return self.result
        stored = self.load(RESULT_FILE, LoopResult)
        return stored and stored.moved_to(self.dir)

    @property
    def state(self) -> RunState:
        if is_locked(self.dir / _LOCK_FILE):
            return "running"
        if self.cancel_requested:
            return "cancelled"
        return "finished" if (self.dir / RESULT_FILE).exists() else "unfinished"

    @property
    def cancel_requested(self) -> bool:
        return (self.dir / _CANCEL_FILE).exists()

    def request_cancel(self) -> None:
        (self.dir / _CANCEL_FILE).touch()

    @property
    def is_tracked(self) -> bool:
        try:
            return bool(git("ls-files", RUN_FILE, MANIFEST_FILE, cwd=self.dir))
        except GitError:
            return False

    def refuse_if_tracked(self) -> None:
        """A run's record names commands, so one that came with a repository is never obeyed."""
        if self.is_tracked and (self.dir / RUN_FILE).exists():
            raise CouncilError(
                f"{self.dir} is tracked by git, so anyone could have written the commands that it "
                "names. Start a new run"
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only process that works on this run."""
        try:
            with locked(self.dir / _LOCK_FILE, patience=0.2):
                (self.dir / _CANCEL_FILE).unlink(missing_ok=True)
                yield
        except LockedError as error:
            raise CouncilError(
                f"{self.id} is already running. Wait for it, or stop it: council cancel {self.id}"
            ) from error


def project_root(folder: Path) -> Path:
    return top_level(folder) or folder.resolve()


def runs_folder(root: Path) -> Path:
    if state := os.environ.get("RAMOS_STATE_DIR"):
        # Outside git, a relative folder belongs to the nearest ancestor that already has it.
        above = [] if (root / ".git").exists() else [root, *root.parents]
        home = next((folder for folder in above if (folder / state).is_dir()), root)
        return (home / state / "council").resolve()
    return root / ".council" / "runs"


def worktree_of(root: Path, run_id: str) -> Path:
    """Where `ralph --worktree` works."""
    return root / ".council" / "worktrees" / run_id


def new_run(parent: Path) -> Run:
    """An empty run folder in `parent`. It becomes a run once it has a record."""
    while True:
        name = f"c-{datetime.now(UTC):%Y%m%d%H%M%S}-{secrets.token_hex(2)}"
        run = Run(name, parent / name)
        try:
            parent.mkdir(parents=True, exist_ok=True)
            if run.dir.exists():
                continue
            run.dir.mkdir()
            (run.dir / ".gitignore").write_text("*\n")
        except OSError as error:
            raise CouncilError(
                f"cannot make a run folder in {parent}: {error.strerror}. "
                "Set RAMOS_STATE_DIR to a folder that you can write to"
            ) from error
        return run


class _Identity(Record):
    run_id: str


def open_run(folder: Path) -> Run:
    """The run in a folder, which keeps its id when the folder is renamed."""
    unnamed = Run(folder.name, folder.resolve())
    identity = unnamed.load(RUN_FILE, _Identity) or unnamed.load(MANIFEST_FILE, _Identity)
    if identity is None:
        raise CouncilError(f"{folder} is not a run's folder. `council runs` lists them")
    return Run(identity.run_id, unnamed.dir)


def list_runs(root: Path) -> list[Run]:
    """The oldest first."""
    records = [
        record
        for name in (MANIFEST_FILE, RUN_FILE)
        for record in runs_folder(root).glob(f"*/{name}")
    ]
    # An id gives the time only to the second.
    born = {path.parent: (path.parent.name[:16], path.stat().st_mtime_ns) for path in records}
    return [Run(folder.name, folder) for folder in sorted(born, key=born.__getitem__)]


def find_run(reference: str | None, folder: Path) -> Run:
    """The run with that id, unique prefix or folder; the latest if none is named."""
    if reference and any((folder / reference / n).is_file() for n in (RUN_FILE, MANIFEST_FILE)):
        return open_run(folder / reference)
    root = project_root(folder)
    runs = list_runs(root)
    if not reference:
        if not runs:
            raise CouncilError(f"no runs in {runs_folder(root)}. Start one with `council review`")
        return open_run(runs[-1].dir)
    matches = [run for run in runs if run.id.startswith(reference)]
    if not matches:
        raise CouncilError(f"no run matches '{reference}'. `council runs` lists them")
    if len(matches) > 1:
        names = ", ".join(run.id for run in matches[-5:])
        raise CouncilError(f"'{reference}' matches {len(matches)} runs ({names}). Give more of it")
    return open_run(matches[0].dir)
