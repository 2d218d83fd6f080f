"""Work that the later stages need, done while the seats think instead of after they answer."""

import anyio

from council.prompts.render import compile_templates
from council.rules.findings import Claim, Finding, Stance
from council.rules.replies import ChairNotes, Cross, Review
from council.rules.result import Call, Result, Tally
from council.rules.usage import Usage
from council.store.journal import Entry

# Long enough for the calls to have started.
_PAUSE_SECONDS = 0.2


async def warm_up() -> None:
    await anyio.sleep(_PAUSE_SECONDS)
    for shape in (
        Usage,
        Call,
        Entry,
        Review,
        Claim,
        Finding,
        Cross,
        Stance,
        Tally,
        Result,
        ChairNotes,
    ):
        shape.model_rebuild()
    compile_templates("cross", "chair", "finding")
