"""Running coroutines side by side, with plain exceptions instead of groups."""

import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
from anyio.abc import TaskGroup

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    """An anyio task group that raises its first error as it was raised."""
    try:
        async with anyio.create_task_group() as tasks:
            yield tasks
    except BaseExceptionGroup as group:
        first = group.exceptions[0]
        raise first from first.__cause__


async def gather(
    work: Callable[[Item], Awaitable[Outcome]], items: Sequence[Item]
) -> list[Outcome]:
    """`work` on every item at once. The outcomes are in the items' order."""
    outcomes: dict[int, Outcome] = {}

    async def do(index: int) -> None:
        outcomes[index] = await work(items[index])

    async with task_group() as tasks:
        for index in range(len(items)):
            tasks.start_soon(do, index)
    return [outcomes[index] for index in range(len(items))]


async def in_thread(work: Callable[[], Outcome]) -> Outcome:
    """Long blocking work. Unlike anyio's threads, this one does not hold up an interrupted exit."""
    outcome: Future[Outcome] = Future()

    def do() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001 - raised again in the caller
            outcome.set_exception(error)

    threading.Thread(target=do, daemon=True).start()
    while not outcome.done():
        await anyio.sleep(0.02)
    return outcome.result()
