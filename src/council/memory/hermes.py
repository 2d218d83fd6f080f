"""Putting lessons in the memory of a perspective's Hermes profile."""

from pathlib import Path

from council.agents.cli.hermes import profile_folder
from council.system.files import write_atomically
from council.system.locks import locked

_LIMIT_CHARACTERS = 2200
_DELIMITER = "\n§\n"
_OURS = "Council lesson. "


def teach(perspective: str, lesson: str) -> None:
    """If the profile exists. Old lessons make room; what Hermes wrote itself is never dropped."""
    _rewrite(perspective, lesson, keep=True)


def unteach(perspective: str, lesson: str) -> None:
    _rewrite(perspective, lesson, keep=False)


def _rewrite(perspective: str, lesson: str, keep: bool) -> None:
    if not profile_folder(perspective).is_dir():
        return
    file = profile_folder(perspective) / "memories" / "MEMORY.md"
    file.parent.mkdir(exist_ok=True)
    entry = _OURS + lesson.replace("§", "")
    # Hermes takes the same lock.
    with locked(file.with_name("MEMORY.md.lock"), patience=60):
        entries = [old for old in _entries(file) if old != entry] + ([entry] if keep else [])
        ours = [old for old in entries if old.startswith(_OURS)]
        while ours and len(_DELIMITER.join(entries)) > _LIMIT_CHARACTERS:
            entries.remove(ours.pop(0))
        write_atomically(file, _DELIMITER.join(entries))


def _entries(file: Path) -> list[str]:
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    return [entry.strip() for entry in text.split(_DELIMITER) if entry.strip()]
