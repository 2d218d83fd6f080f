"""Memories, in one SQLite file in the person's data folder."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from council.errors import CouncilError
from council.memory.record import Memory, MemoryKind
from council.system.folders import data_folder
from council.system.git import GitError, git_text
from council.system.locks import locked
from council.system.text import name_of

_VERSION = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE memories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository TEXT NOT NULL,
    perspective TEXT NOT NULL,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (repository, origin, perspective, kind)
);
CREATE INDEX by_scope ON memories (repository, perspective, kind, id);
CREATE VIRTUAL TABLE search USING fts5(terms, tokenize = "ascii tokenchars '_'", detail = none);
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_HITS_FOR_A_TERM = 20
_PATIENCE = 60


class UnusableMemoryError(CouncilError):
    """The database cannot be opened. A review can go on without it."""


def database_file() -> Path:
    return data_folder() / "memory.sqlite3"


def repository_key(root: Path) -> str:
    """All of a repository's work trees share one memory."""
    try:
        common = (root / git_text("rev-parse", "--git-common-dir", cwd=root)).resolve()
    except GitError:
        return name_of(root)
    return name_of(common.parent if common.name == ".git" else common)


class MemoryStore:
    """One repository's memories."""

    def __init__(self, connection: sqlite3.Connection, repository: str) -> None:
        self._db, self._repository = connection, repository

    def add(self, memories: Iterable[Memory]) -> list[Memory]:
        """Those that were new, with their ids."""
        added = []
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for memory in memories:
                inserted = self._db.execute(
                    "INSERT OR IGNORE INTO memories (repository, perspective, kind, origin, record)"
                    " VALUES (?, ?, ?, ?, ?)",
                    (
                        *(self._repository, memory.perspective, memory.kind, _origin(memory)),
                        memory.model_dump_json(exclude={"id"}, exclude_defaults=True),
                    ),
                )
                if inserted.rowcount:
                    terms = " ".join(self._scoped(memory.perspective, memory.terms))
                    row = (inserted.lastrowid, terms)
                    self._db.execute("INSERT INTO search (rowid, terms) VALUES (?, ?)", row)
                    added.append(memory.copy_with(id=inserted.lastrowid))
        return added

    def forget(self, memories: Iterable[Memory]) -> None:
        ids = [(memory.id,) for memory in memories]
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.executemany("DELETE FROM memories WHERE id = ?", ids)
            self._db.executemany("DELETE FROM search WHERE rowid = ?", ids)

    def everything(self) -> list[Memory]:
        return self._select("ORDER BY id")

    def numbered(self, number: int) -> list[Memory]:
        return self._select("AND id = ?", number)

    def about(self, run_id: str, finding: str) -> list[Memory]:
        return self._select("AND origin = ?", f"{run_id} {finding}")

    def latest(self, perspective: str, kind: MemoryKind, most: int) -> list[Memory]:
        clause = "AND perspective = ? AND kind = ? ORDER BY id DESC LIMIT ?"
        return self._select(clause, perspective, kind, most)

    def matching(self, perspective: str, terms: Sequence[str], most: int) -> list[Memory]:
        """The best first. Each term's search is bounded, so time does not grow with the store."""
        scores: Counter[int] = Counter()
        query = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
        for term in self._scoped(perspective, terms):
            hits = self._db.execute(query, (f'"{term}"', _HITS_FOR_A_TERM)).fetchall()
            # A rare term says more than a common one.
            scores.update({row: _HITS_FOR_A_TERM // len(hits) for (row,) in hits})
        return [memory for row, _ in scores.most_common(most) for memory in self.numbered(row)]

    def _select(self, clause: str, *values: object) -> list[Memory]:
        query = f"SELECT id, record FROM memories WHERE repository = ? {clause}"
        return [
            Memory.model_validate_json(record).copy_with(id=number)
            for number, record in self._db.execute(query, (self._repository, *values))
        ]

    def _scoped(self, perspective: str, terms: Iterable[str]) -> Iterator[str]:
        """A term is indexed apart for each repository and perspective."""
        scope = hashlib.sha256(f"{self._repository}\0{perspective}".encode()).hexdigest()[:12]
        return (f"{scope}{term}" for term in terms if term.replace("_", "").isalnum())


def _origin(memory: Memory) -> str:
    if memory.run_id:
        return f"{memory.run_id} {memory.finding}"
    return hashlib.sha256(memory.line.encode()).hexdigest()[:24]


@contextmanager
def open_memory(root: Path) -> Iterator[MemoryStore]:
    path = database_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)) as connection:
            with locked(path.with_suffix(".lock"), patience=_PATIENCE):
                (version,) = connection.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    connection.executescript(_SCHEMA)
            if version > _VERSION:
                raise UnusableMemoryError(f"{path} is from a later release. Upgrade council")
            yield MemoryStore(connection, repository_key(root))
    except (sqlite3.Error, OSError) as error:
        raise UnusableMemoryError(
            f"cannot use the memory in {path}: {error}. Move that file aside, or use --no-memory"
        ) from error
