"""Work that the later stages need, done while the seats think instead of after they answer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from council.calls.journal import Entry
from council.core.findings import Claim, Finding, Stance
from council.core.replies import ChairNotes, Cross, Review
from council.core.result import Call, Result, Tally
from council.core.usage import Usage
from council.prompts.render import compile_templates
from council.system.tasks import task_group

# Long enough for the calls to have started.
_PAUSE_SECONDS = 0.2
_RECORDS = (Usage, Call, Entry, Review, Claim, Finding, Cross, Stance, Tally, Result, ChairNotes)


@asynccontextmanager
async def warming_up() -> AsyncIterator[None]:
    async with task_group() as tasks:
        tasks.start_soon(_warm_up)
        yield
        tasks.cancel_scope.cancel()


async def _warm_up() -> None:
    await anyio.sleep(_PAUSE_SECONDS)
    for shape in _RECORDS:
        shape.model_rebuild()
    compile_templates("cross", "chair", "finding")
