"""Every call of a run, on disk from the moment that it ends.

While a review runs its calls are sealed: compressed, so that no search of the repository finds
their text. When it ends, each becomes a record, a prompt and a raw reply in `calls/`.
"""

import zlib
from collections.abc import Sequence

from council.core.record import Record
from council.core.result import Call, Isolation
from council.errors import CouncilError
from council.runs.folder import Run

_FOLDER = "calls"
_ATTEMPT_FILE = "steps/sitting.json"


class Entry(Record):
    number: int
    key: str
    """Which question this call tried to answer. The same when a run is resumed."""
    call: Call
    text: str = ""
    failure: str | None = None
    """The kind of failure. None for an answer or a look-up."""
    is_lookup: bool = False
    model: str | None = None
    family: str | None = None
    isolation: Isolation = "requested"

    @property
    def is_answer(self) -> bool:
        return not (self.failure or self.is_lookup)

    @property
    def name(self) -> str:
        return f"{_FOLDER}/{self.number:03}.{self.key}"


class _Sealed(Record):
    entry: Entry
    prompt: str


class _Attempt(Record):
    first_call: int = 1
    reopened: list[str] = []
    """Questions that a stand-in answered, to be put to the seat's own agent once more."""


class Journal:
    def __init__(self, run: Run) -> None:
        self._run = run
        folder = run.dir / _FOLDER
        found = [self._read_sealed(path.name).entry for path in folder.glob("*.sealed")]
        opened = (run.load(f"{_FOLDER}/{path.name}", Entry) for path in folder.glob("*.json"))
        by_number = {entry.number: entry for entry in (*found, *filter(None, opened))}
        self.entries = [by_number[number] for number in sorted(by_number)]
        self._attempt = run.load(_ATTEMPT_FILE, _Attempt) or _Attempt()
        self._inherited = self.next_number

    @property
    def next_number(self) -> int:
        return self.entries[-1].number + 1 if self.entries else 1

    @property
    def calls(self) -> list[Call]:
        return [entry.call for entry in self.entries]

    def answer(self, key: str) -> Entry | None:
        return next((e for e in reversed(self.entries) if e.key == key and e.is_answer), None)

    def is_reopened(self, answer: Entry) -> bool:
        return answer.key in self._attempt.reopened and answer.number < self._attempt.first_call

    @property
    def latest(self) -> list[Entry]:
        """All that went well, and the failures that still count."""
        return [*(entry for entry in self.entries if not entry.failure), *self.failures]

    @property
    def failures(self) -> list[Entry]:
        """Since the run was last reopened, less what the person may have fixed, such as a login."""
        return [
            entry
            for entry in self.entries
            if entry.failure and entry.number >= self._attempt.first_call
            if entry.number >= self._inherited or entry.failure not in ("auth", "unavailable")
        ]

    def begin_attempt(self, reopened: Sequence[str] = ()) -> None:
        """Let what has failed so far be tried again. Answers stay answered."""
        self._attempt = _Attempt(first_call=self.next_number, reopened=list(reopened))
        self._run.save(_ATTEMPT_FILE, self._attempt)

    def add(self, entry: Entry, prompt: str) -> None:
        self._seal(entry, prompt)
        self.entries.append(entry)

    def reseal(self) -> None:
        """Hide every call again, before a seat is asked for a blind review."""
        for entry in self.entries:
            if (self._run.dir / f"{entry.name}.json").exists():
                self._seal(entry, (self._run.dir / f"{entry.name}.prompt.md").read_text("utf-8"))
                self._run.remove(
                    *(f"{entry.name}.{end}" for end in ("json", "prompt.md", "reply.md"))
                )

    def unseal(self) -> None:
        for path in sorted((self._run.dir / _FOLDER).glob("*.sealed")):
            sealed = self._read_sealed(path.name)
            self._run.write(f"{sealed.entry.name}.prompt.md", sealed.prompt)
            self._run.write(f"{sealed.entry.name}.reply.md", sealed.entry.text)
            self._run.save(f"{sealed.entry.name}.json", sealed.entry)
            path.unlink()

    def _seal(self, entry: Entry, prompt: str) -> None:
        sealed = _Sealed(entry=entry, prompt=prompt).model_dump_json().encode()
        self._run.write(f"{entry.name}.sealed", zlib.compress(sealed, level=1))

    def _read_sealed(self, name: str) -> _Sealed:
        path = self._run.dir / _FOLDER / name
        try:
            return _Sealed.model_validate_json(zlib.decompress(path.read_bytes()))
        except (zlib.error, ValueError) as error:
            raise CouncilError(f"{path} is damaged. Delete it to repeat that call") from error


def calls_in(run: Run) -> list[Call]:
    """A run's own calls, and those of the councils that a loop has held."""
    folders = [run.dir, *sorted(run.dir.glob("councils/*"))]
    return [call for folder in folders for call in Journal(Run(run.id, folder)).calls]
