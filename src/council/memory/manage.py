"""Reading, exporting and importing a repository's memory."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from council.core.record import Record, first_fault
from council.core.seat_names import check_name
from council.core.secrets import mask
from council.errors import CouncilError
from council.memory.lessons import forget, learn
from council.memory.record import EVERY_SEAT, Memory
from council.memory.store import open_memory


class Export(Record):
    schema_version: Literal[1] = 1
    memories: list[Memory]


class Judgements(Record):
    confirmed: int
    dismissed: int


class TrackRecord(Record):
    perspectives: dict[str, Judgements]
    families: dict[str, Judgements]


def memories_of(root: Path, perspective: str | None = None) -> list[Memory]:
    with open_memory(root) as store:
        return [m for m in store.everything() if perspective in (None, m.perspective)]


def add_note(root: Path, text: str, perspective: str | None) -> Memory | None:
    """None if it was already there."""
    if not text.strip():
        raise CouncilError('the note is empty. Try: council memory add "Times are stored in UTC"')
    scope = check_name(perspective) if perspective else EVERY_SEAT
    with open_memory(root) as store:
        added = learn(store, [Memory(kind="note", perspective=scope, text=mask(text.strip())[0])])
    return added[0] if added else None


def forget_numbered(root: Path, numbers: Sequence[int] | None) -> int:
    """With no numbers, all of the repository's."""
    with open_memory(root) as store:
        found = {memory.id: memory for memory in store.everything()}
        if unknown := set(numbers or ()) - found.keys():
            raise CouncilError(f"there is no memory {min(unknown)} here. See: council memory list")
        doomed = [found[number] for number in set(numbers or found)]
        forget(store, doomed)
    return len(doomed)


def import_memories(root: Path, text: str, name: str) -> int:
    """How many were new. A file with any fault adds none."""
    try:
        memories = Export.model_validate_json(text).memories
    except ValidationError as error:
        raise CouncilError(
            f"{name} is not what `council memory export` writes ({first_fault(error)})"
        ) from error
    for scope in {memory.perspective for memory in memories} - {EVERY_SEAT}:
        check_name(scope)
    with open_memory(root) as store:
        return len(learn(store, memories))


def track_record(memories: Sequence[Memory]) -> TrackRecord:
    """A finding counts once for each perspective and family that raised it."""
    judged = {(m.run_id, m.finding): m for m in memories if m.kind in ("confirmed", "dismissed")}

    def scores(field: str) -> dict[str, Judgements]:
        tally = Counter(
            (name, memory.kind)
            for memory in judged.values()
            for name in {getattr(claim, field) for claim in memory.claims}
        )
        return {
            name: Judgements(confirmed=tally[name, "confirmed"], dismissed=tally[name, "dismissed"])
            for name, _ in sorted(tally)
        }

    return TrackRecord(perspectives=scores("seat"), families=scores("family"))
