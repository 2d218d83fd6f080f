"""Councils on a Dask cluster. A run's folder goes out to a worker, and comes back finished."""

import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import anyio

from council.artifacts.objects import for_reading, tree_of
from council.batch.item import BatchItem
from council.batch.store import Store
from council.calls.journal import calls_in
from council.core.events import ignore
from council.core.result import Result
from council.core.text import one_line
from council.errors import CouncilError
from council.reviews.engine import run_review
from council.reviews.result_builder import save_outcome
from council.reviews.spec import ReviewSpec
from council.runs.control import Limits
from council.runs.folder import RESULT_FILE, RUN_FILE, Run
from council.runs.manifest import amend
from council.system.git import git

Files = dict[str, bytes]
_SHA1_DIGITS = 40


class _Allowances:
    """Workers cannot share a budget, so each council is given a part of what is left."""

    def __init__(self, limit: float | None, slots: int) -> None:
        self._left, self._free = limit, slots

    def take(self) -> float | None:
        if self._left is None:
            return None
        allowance = max(self._left, 0) / self._free
        self._left, self._free = self._left - allowance, self._free - 1
        return allowance

    def settle(self, allowance: float | None, spent: float) -> None:
        if self._left is not None and allowance is not None:
            self._left, self._free = self._left + allowance - spent, self._free + 1


@asynccontextmanager
async def on_cluster(
    address: str, jobs: int, calls_at_once: int | None, max_cost: float | None
) -> AsyncIterator[Callable[[BatchItem, Run], Awaitable[Result]]]:
    slots = min(jobs, calls_at_once or jobs)
    turns, allowances = anyio.Semaphore(slots), _Allowances(max_cost, slots)
    share = calls_at_once // slots if calls_at_once else None
    client = await _connect(address)

    async def run_one(item: BatchItem, run: Run) -> Result:
        async with turns:
            allowance, paid_before = allowances.take(), _paid(run)
            limit = None if allowance is None else paid_before + allowance
            try:
                arguments = (
                    item.model_dump_json(exclude_unset=True),
                    run.id,
                    _pack(run),
                    share,
                    limit,
                )
                files = await client.submit(_run_on_worker, *arguments, pure=False)
                if files is None:
                    trees = await anyio.to_thread.run_sync(_packed_trees, item)
                    files = await client.submit(_run_on_worker, *arguments, trees, pure=False)
            except Exception as error:
                allowances.settle(allowance, allowance or 0)
                raise CouncilError(
                    f"on the cluster: {one_line(str(error) or repr(error), 300)}"
                ) from error
            result = _store_result(run, files)
            allowances.settle(allowance, _paid(run) - paid_before)
            return result

    try:
        yield run_one
    finally:
        with anyio.CancelScope(shield=True):
            await client.close()


async def _connect(address: str) -> Any:
    if find_spec("distributed") is None:
        raise CouncilError("--scheduler needs Dask: pip install 'council-review[cluster]'")
    import distributed

    connect: Any = distributed.Client
    try:
        return await connect(address, asynchronous=True, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CouncilError(
            f"no Dask scheduler answers at {address}. Start one: dask scheduler"
        ) from error


def _run_on_worker(
    item_json: str,
    run_id: str,
    files: Files,
    calls_at_once: int | None,
    max_cost: float | None,
    trees: bytes | None = None,
) -> Files | None:
    """None if it must be sent the trees, since this machine does not have them."""
    item = BatchItem.model_validate_json(item_json)
    tree = item.artifact.tree
    with tempfile.TemporaryDirectory(prefix="council-") as scratch:
        run = Run(run_id, Path(scratch, "runs", run_id))
        if not item.root.is_dir() or (tree and not tree_of(item.root, tree)):
            if item.settings.check or item.settings.reproduce:
                raise CouncilError(
                    f"--check and --reproduce need {item.root}, with this change, on every worker"
                )
            if tree and trees is None:
                return None
            item = item.copy_with(root=_root_with(Path(scratch, "project"), tree, trees))
        _unpack(run, files)
        if stored := run.load(RUN_FILE, ReviewSpec):
            run.save(RUN_FILE, stored.copy_with(root=item.root))
        item.save_in(run, item.council(calls_at_once))
        anyio.run(run_review, run, ignore, Limits(max_cost, item.settings.timeout))
        return _pack(run)


def _packed_trees(item: BatchItem) -> bytes:
    """The tree under review and the one before it, with no history."""
    wanted = "".join(
        f"{tree}\n" for tree in (item.artifact.tree, item.artifact.tree_before) if tree
    )
    asked = ("pack-objects", "--revs", "--stdout", "--quiet")
    return git(*asked, cwd=item.root, stdin=wanted.encode(), env=for_reading())


def _root_with(folder: Path, tree: str | None, trees: bytes | None) -> Path:
    folder.mkdir()
    if tree and trees:
        Store.made_in(folder, "sha1" if len(tree) == _SHA1_DIGITS else "sha256")
        git("index-pack", "--stdin", cwd=folder, stdin=trees)
    return folder


def _store_result(run: Run, files: Files) -> Result:
    _unpack(run, files)
    run.remove(*(name for name in _names(run) if name not in files))
    amend(run, lambda manifest: manifest.with_seats(run, manifest.seats, len(manifest.outputs)))
    result = run.result
    if result is None:
        raise CouncilError("the worker sent no result. Give it the same version of council")
    save_outcome(run, result)
    return result


def _paid(run: Run) -> float:
    return sum(call.usage.cost_usd or 0 for call in calls_in(run))


def _names(run: Run) -> list[str]:
    return [str(path.relative_to(run.dir)) for path in run.dir.rglob("*") if path.is_file()]


def _pack(run: Run) -> Files:
    return {name: (run.dir / name).read_bytes() for name in _names(run)}


def _unpack(run: Run, files: Files) -> None:
    """The result goes last: it is what marks a run as finished."""
    for name in sorted(files, key=lambda name: name == RESULT_FILE):
        run.write(name, files[name])
