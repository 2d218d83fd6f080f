"""The methods of review that seats follow."""

import tomllib
from pathlib import Path, PurePath

from council.core.artifact import Artifact
from council.core.record import Record

COUNCIL = ("contrarian", "first-principles", "expansionist", "outsider", "executor")
BUILT_IN = (*COUNCIL, "architect", "critic")
LENSES = {
    "complexity and fragility": "Which findings point at something that will really break, and "
    "which proposed fixes would add more moving parts than the problem deserves?",
    "cost and verifiability": "What would each finding cost to fix and to ignore, and could it be "
    "shown true or false by a test? Distrust what nobody could check.",
    "in defence of usability": "Speak for the people who will use and maintain this. Which "
    "findings protect them, and which would make it worse for them in the name of rigour?",
}
_PROSE_SUFFIXES = {"", ".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc", ".org", ".tex"}


class Perspective(Record):
    name: str
    prompt: str
    brief: str = ""
    """The method in one line, for small models."""
    plan: str = ""
    diff: str = ""
    decision: str = ""

    def questions_for(self, artifact: Artifact) -> str:
        if artifact.kind == "question":
            return self.decision
        is_prose = PurePath(artifact.path or "").suffix.lower() in _PROSE_SUFFIXES
        return self.plan if artifact.kind == "file" and is_prose else self.diff


def built_in(name: str) -> Perspective:
    with (Path(__file__).with_name("perspectives") / f"{name}.toml").open("rb") as file:
        return Perspective(name=name, **tomllib.load(file))


def lens_for(position: int) -> str:
    """The lenses are dealt round-robin, in seating order."""
    return list(LENSES)[position % len(LENSES)]
