"""What a model's reply must hold at each stage."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from council.core import reply_fields
from council.core.record import Record
from council.core.reply_fields import Fields, entries_by_finding, first_of
from council.core.reply_words import Position, position_named, severity_named, vote_named
from council.core.reply_words import Severity as Severity
from council.core.reply_words import Vote as Vote

Stage = Literal["review", "cross", "chair", "plan", "stories", "implement"]
SEVERITIES: tuple[Severity, ...] = ("blocker", "major", "minor")

Text = Annotated[str, BeforeValidator(reply_fields.as_text)]
Texts = Annotated[list[str], BeforeValidator(reply_fields.as_texts)]
Flag = Annotated[bool, BeforeValidator(reply_fields.as_flag)]
LineNumber = Annotated[int | None, BeforeValidator(reply_fields.as_line)]
FindingId = Annotated[str, BeforeValidator(reply_fields.as_finding_id)]
FindingIds = Annotated[list[str], BeforeValidator(reply_fields.as_finding_ids)]


class ModelReply(Record):
    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        """Null means left out."""
        if not isinstance(fields, dict):
            return fields
        tidied = {**fields, **cls._from_other_forms(fields)}
        return {key: value for key, value in tidied.items() if value is not None}

    @classmethod
    def _from_other_forms(cls, fields: Fields) -> Fields:
        """The fields that models also write under other names, or in other shapes."""
        return {}


class Place(ModelReply):
    path: str
    line: LineNumber = None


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

    severity: Severity
    title: str = Field(pattern=r"\S")
    detail: Text | None = None
    path: str | None = None
    line: LineNumber = None
    quote: Text | None = None
    fix: Text | None = None
    repro: Text | None = None
    see: list[Place] = []


class Resolution(ModelReply):
    """In a re-review, whether an earlier finding has been dealt with."""

    finding: FindingId
    resolved: Flag
    reason: Text = ""

    @classmethod
    def _from_other_forms(cls, fields: Fields) -> Fields:
        return {"resolved": first_of(fields, "resolved", "fixed", "state", "status") or False}


class _VotingReply(ModelReply):
    vote: Vote
    findings: list[WrittenFinding] = []
    questions: Texts = []
    choice: Text | None = None

    @classmethod
    def _from_other_forms(cls, fields: Fields) -> Fields:
        return {
            "vote": vote_named(reply_fields.written_vote(fields)),
            "findings": reply_fields.written_findings(fields),
        }


class Review(_VotingReply):
    summary: Text = ""
    earlier: list[Resolution] = []
    answer: Text | None = None
    """Where the question is open, and not a proposal."""
    rethink: Flag = False
    """Of a plan: the approach is wrong, and mending it will not do."""

    @classmethod
    def _from_other_forms(cls, fields: Fields) -> Fields:
        return {
            **super()._from_other_forms(fields),
            "summary": first_of(fields, "summary", "reason", "rationale"),
            "answer": first_of(fields, "answer"),
            "earlier": entries_by_finding(fields.get("earlier"), "resolved"),
        }


class WrittenStance(ModelReply):
    finding: FindingId
    stance: Position
    reason: Text = ""
    severity: Severity | None = None
    same_as: str | None = None

    @classmethod
    def _from_other_forms(cls, fields: Fields) -> Fields:
        return {
            "stance": position_named(first_of(fields, "stance", "position", "verdict")),
            "severity": severity_named(fields.get("severity")),
            "same_as": next(iter(reply_fields.as_finding_ids(fields.get("same_as"))), None),
        }


class Cross(_VotingReply):
    because: FindingIds = []
    stances: list[WrittenStance] = []
    ranking: Annotated[list[str], BeforeValidator(reply_fields.as_letters)] = []
    """Of an open question: the letters of the others' answers, best first."""

    @classmethod
    def _from_other_forms(cls, fields: Fields) -> Fields:
        stances = entries_by_finding(fields.get("stances"), "stance")
        return {**super()._from_other_forms(fields), "stances": stances}


class ChairItem(ModelReply):
    finding: FindingId
    owner: str
    tradeoff: str | None = None


class ChairDecision(ModelReply):
    question: str
    recommendation: str
    owner: str
    findings: FindingIds = []


class ChairNotes(ModelReply):
    summary: str
    items: list[ChairItem] = []
    decisions: list[ChairDecision] = []
    recommendation: str | None = None


class WrittenStory(ModelReply):
    title: str = Field(pattern=r"\S")
    acceptance: Texts
    checked: Texts = []
    """The numbers, from 1, of the criteria that the checks will test."""


class Stories(ModelReply):
    stories: list[WrittenStory] = Field(min_length=1, max_length=30)
