"""Every call of a run, on disk from the moment that it ends.

While a round is open its calls are sealed: compressed, so that no search of the repository finds
their text. When the round closes each becomes a record, a prompt and a raw reply in `calls/`.
"""

import zlib

from council.errors import CouncilError
from council.rules.record import Record
from council.rules.result import Call, Isolation
from council.store.runs import Run

_FOLDER = "calls"
_SITTING_FILE = "steps/sitting.json"


class Entry(Record):
    number: int
    key: str
    """Which question this call tried to answer. The same when a run is resumed."""
    call: Call
    text: str = ""
    failure: str | None = None
    """The kind of failure. None for the reply that was used."""
    model: str | None = None
    family: str | None = None
    isolation: Isolation = "requested"

    @property
    def name(self) -> str:
        return f"{_FOLDER}/{self.number:03}.{self.key}"


class _Sealed(Record):
    entry: Entry
    prompt: str


class _Sitting(Record):
    first_call: int


class Journal:
    def __init__(self, run: Run) -> None:
        self._run = run
        folder = run.dir / _FOLDER
        found = [self._read_sealed(path.name).entry for path in folder.glob("*.sealed")]
        opened = (run.load(f"{_FOLDER}/{path.name}", Entry) for path in folder.glob("*.json"))
        by_number = {entry.number: entry for entry in (*found, *filter(None, opened))}
        self.entries = [by_number[number] for number in sorted(by_number)]
        sitting = run.load(_SITTING_FILE, _Sitting)
        self._first_call = sitting.first_call if sitting else 1

    @property
    def next_number(self) -> int:
        return self.entries[-1].number + 1 if self.entries else 1

    @property
    def calls(self) -> list[Call]:
        return [entry.call for entry in self.entries]

    def answer(self, key: str) -> Entry | None:
        return next((e for e in self.entries if e.key == key and e.failure is None), None)

    def failures(self, key: str) -> list[Entry]:
        """The failed attempts at that question in this sitting."""
        current = (entry for entry in self.entries if entry.number >= self._first_call)
        return [entry for entry in current if entry.key == key and entry.failure]

    def begin_sitting(self) -> None:
        """Let what has failed so far be tried again. Answers stay answered."""
        self._first_call = self.next_number
        self._run.save(_SITTING_FILE, _Sitting(first_call=self._first_call))

    def add(self, entry: Entry, prompt: str) -> None:
        sealed = _Sealed(entry=entry, prompt=prompt).model_dump_json().encode()
        self._run.write(f"{entry.name}.sealed", zlib.compress(sealed, level=1))
        self.entries.append(entry)

    def unseal(self, stage: str | None = None) -> None:
        """Open the calls of a stage that has closed, or all of them."""
        for path in sorted((self._run.dir / _FOLDER).glob("*.sealed")):
            sealed = self._read_sealed(path.name)
            if stage in (None, sealed.entry.call.stage):
                self._run.write(f"{sealed.entry.name}.prompt.md", sealed.prompt)
                self._run.write(f"{sealed.entry.name}.reply.md", sealed.entry.text)
                self._run.save(f"{sealed.entry.name}.json", sealed.entry)
                path.unlink()

    def _read_sealed(self, name: str) -> _Sealed:
        path = self._run.dir / _FOLDER / name
        try:
            return _Sealed.model_validate_json(zlib.decompress(path.read_bytes()))
        except (zlib.error, ValueError) as error:
            raise CouncilError(f"{path} is damaged. Delete it to repeat that call") from error
