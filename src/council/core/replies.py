"""What a model's reply must hold at each stage."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from council.core.record import Record

Stage = Literal["review", "cross", "chair", "plan", "stories", "implement"]
Vote = Literal["approve", "object"]
Severity = Literal["blocker", "major", "minor"]
SEVERITIES: tuple[Severity, ...] = ("blocker", "major", "minor")


def _lowercase(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


def _finding_id(name: object) -> object:
    text = str(name).strip().upper()
    return f"F{text}" if text.isdigit() else text


def _first_line_number(place: object) -> int | None:
    """Models write 12, "12" and "12-14". A bad number must not cost the whole review."""
    number = re.match(r"\s*L?([1-9]\d{0,8})", str(place))
    return int(number[1]) if number else None


_AnyCase = BeforeValidator(_lowercase)
FindingId = Annotated[str, BeforeValidator(_finding_id)]
Choice = Annotated[str, BeforeValidator(str)]


class ModelReply(Record):
    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, fields: Any) -> Any:
        """A key's case does not matter, and null means left out."""
        if not isinstance(fields, dict):
            return fields
        return {key.lower(): value for key, value in fields.items() if value is not None}


class Place(ModelReply):
    path: str
    line: Annotated[int | None, BeforeValidator(_first_line_number)] = None


class Lookup(ModelReply):
    """A file or some of its lines, or a search for plain text."""

    path: str | None = None
    lines: tuple[int, int] | None = None
    search: str | None = None


class LookRequest(ModelReply):
    """What a seat sends in place of its vote, to see more of the tree."""

    look: list[Lookup] = Field(min_length=1)


class WrittenFinding(ModelReply):
    """A finding as one seat wrote it."""

    severity: Annotated[Severity, _AnyCase]
    title: str = Field(pattern=r"\S")
    detail: str | None = None
    path: str | None = None
    line: Annotated[int | None, BeforeValidator(_first_line_number)] = None
    quote: str | None = None
    fix: str | None = None
    repro: str | None = None
    see: list[Place] = []


class Resolution(ModelReply):
    """In a re-review, whether an earlier finding has been dealt with."""

    finding: FindingId
    resolved: bool
    reason: str = ""


class Review(ModelReply):
    vote: Annotated[Vote, _AnyCase]
    summary: str
    findings: list[WrittenFinding]
    questions: list[str] = []
    choice: Choice | None = None
    earlier: list[Resolution] = []
    answer: str | None = None
    """Where the question is open, and not a proposal."""
    rethink: bool = False
    """Of a plan: the approach is wrong, and mending it will not do."""


class WrittenStance(ModelReply):
    finding: FindingId
    stance: Annotated[Literal["agree", "dispute", "unsure"], _AnyCase]
    reason: str = ""
    severity: Annotated[Severity, _AnyCase] | None = None
    same_as: FindingId | None = None


class Cross(ModelReply):
    vote: Annotated[Vote, _AnyCase]
    because: list[FindingId] = []
    stances: list[WrittenStance] = []
    findings: list[WrittenFinding] = []
    questions: list[str] = []
    choice: Choice | None = None
    ranking: list[str] = []
    """Of an open question: the letters of the others' answers, best first."""


class ChairItem(ModelReply):
    finding: FindingId
    owner: str
    tradeoff: str | None = None


class ChairDecision(ModelReply):
    question: str
    recommendation: str
    owner: str
    findings: list[FindingId] = []


class ChairNotes(ModelReply):
    summary: str
    items: list[ChairItem] = []
    decisions: list[ChairDecision]
    recommendation: str | None = None


class WrittenStory(ModelReply):
    title: str = Field(pattern=r"\S")
    acceptance: list[str]


class Stories(ModelReply):
    stories: list[WrittenStory] = Field(min_length=1, max_length=30)
