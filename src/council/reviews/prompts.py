"""Fitting a council's prompts to its agents: the parts, what goes with them, and the tasks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from council.agents.cli.catalog import reads_files
from council.agents.protocol import Vocabulary
from council.agents.spec import AgentSpec
from council.artifacts.parts import split
from council.context.lookups import MOST_AT_ONCE
from council.context.related import DEFAULT_BYTES, written_out
from council.core.artifact import Artifact, Document, Excerpt, Part
from council.core.choices import NO_OPTION, letters
from council.core.findings import Measurement
from council.core.text import clip, size
from council.errors import CouncilError
from council.findings.quotes import quotable_lines
from council.prompts.render import render
from council.prompts.writer import PromptWriter
from council.reviews.continuation import Continuation
from council.reviews.spec import ReviewSpec
from council.settings.config import Settings
from council.settings.seating import Council

# Room after the prefix for a request to repair a reply, and for round 2's findings.
REPAIR_BYTES = 600
_MOST_KEPT_FOR_FINDINGS = 30_000
_SMALLEST_PART = 500
_MOST_BACKGROUND = 16_000
_DOCUMENT_FRAME_BYTES = 100
_RELATED_FRAME_BYTES = 300
_CHANGES = "what changed since the last review"


@dataclass(frozen=True)
class Prompts:
    spec: ReviewSpec
    writer: PromptWriter
    parts: Sequence[Part]
    tasks: dict[str, str]
    """Each seat's task in round 1."""
    budget: int
    prefixes: dict[int, str]
    """By the number of the part."""
    related: Sequence[Excerpt]
    """What there was room for."""

    @property
    def chair_prefix(self) -> str:
        """The seats' own prefix, or the outline alone when the whole does not fit."""
        if len(self.parts) == 1:
            return self.prefixes[1]
        return self.writer.prefix(Part(text="", outline=self.parts[0].outline))

    @cached_property
    def material(self) -> str:
        """What a model might repeat, without a diff's markers or the lines' numbers."""
        artifact = self.spec.artifact
        text = (
            re.sub(r"(?m)^[-+ ]", "", artifact.text) if artifact.kind == "diff" else artifact.text
        )
        return "\n".join([text, *(excerpt.text for excerpt in self.related)])

    def lookups_for(self, agent: AgentSpec) -> int:
        return _lookups_for(self.spec, agent)

    def sight(self, agent: AgentSpec) -> str:
        return _sight(self.spec, agent)

    def room_after(self, prefix: str) -> int:
        return self.budget - size(prefix) - REPAIR_BYTES

    def vocabulary(self, part: int | None = None, findings: Sequence[str] = ()) -> Vocabulary:
        artifact, council = self.spec.artifact, self.spec.council
        quotes = part and any(agent.compact for agent in council.pool)
        text = self.parts[part - 1].text if part and quotes else ""
        return Vocabulary(
            lines=quotable_lines(text, artifact.kind == "diff"),
            findings=tuple(findings),
            choices=(*letters(artifact.options), NO_OPTION) if artifact.options else (),
        )


def build_prompts(spec: ReviewSpec, checks: Sequence[Measurement] = ()) -> Prompts:
    """The artifact gets its room first. The background and the related code take what is left."""
    council, settings = spec.council, spec.settings
    compact = all(agent.compact for agent in council.pool)
    smallest = min(council.agents, key=lambda agent: agent.max_prompt_bytes)
    budget = smallest.max_prompt_bytes
    earlier = None if compact else spec.continuation
    documents = [*spec.documents, *map(as_document, checks), *_earlier_findings(earlier, budget)]
    writer = PromptWriter(spec.artifact, documents, compact, settings.focus, settings.language)
    tasks = {
        seat.name: writer.review(
            seat.perspective,
            spec.memories.get(seat.name, ()),
            spec.instructions,
            settings.reproduce,
            [finding.id for finding in earlier.open] if earlier else None,
        )
        for seat in council.seats
    }
    frame = size(writer.prefix(Part(text=".", outline="."), 99_999, 99_999))
    sight = max(size(_sight(spec, agent)) for agent in council.pool)
    longest_task = max(map(size, tasks.values())) + sight + REPAIR_BYTES
    after_prefix = max(longest_task, min(budget // 5, _MOST_KEPT_FOR_FINDINGS))
    parts = _split(spec.artifact, smallest, taken=frame + after_prefix)
    background = [*_changes_since(earlier), *spec.background]
    prefixes, related = {}, dict[Excerpt, None]()
    for number, part in enumerate(parts, 1):
        room = budget - after_prefix - size(writer.prefix(part, number, len(parts)))
        fitted = _fit(background, room // 2)
        room = budget - after_prefix - size(writer.prefix(part, number, len(parts), fitted))
        # Half of what is left stays free for look-ups.
        room = min(room // 2 - _RELATED_FRAME_BYTES, related_bytes(settings, council))
        text, shown = written_out(spec.related, room) if spec.related and room > 0 else ("", [])
        prefixes[number] = writer.prefix(part, number, len(parts), fitted, text)
        related |= dict.fromkeys(shown)
    return Prompts(spec, writer, parts, tasks, budget, prefixes, list(related))


def related_bytes(settings: Settings, council: Council) -> int:
    wanted = DEFAULT_BYTES if settings.related_bytes is None else settings.related_bytes
    return min(wanted, *(agent.max_prompt_bytes // 3 for agent in council.agents))


def _split(artifact: Artifact, smallest: AgentSpec, taken: int) -> Sequence[Part]:
    budget, whole = smallest.max_prompt_bytes, size(artifact.text)
    if budget - taken < (whole if artifact.kind == "question" else min(whole, _SMALLEST_PART)):
        raise CouncilError(
            f"{smallest.name} takes prompts of {budget:,} bytes, and the instructions and context "
            f"use {taken:,}, which leaves no room for the artifact. Give less --context, or raise "
            "its `max_prompt_bytes`"
        )
    return split(artifact, max(budget - taken, _SMALLEST_PART))


def _fit(documents: Sequence[Document], room: int) -> list[Document]:
    """Each takes at most half of what the ones before it have left."""
    fitted = []
    for document in documents:
        frame = size(document.name) + _DOCUMENT_FRAME_BYTES
        most = room // 2 - frame
        if document.name != _CHANGES:
            most = min(most, _MOST_BACKGROUND)
        if most >= min(size(document.text), _SMALLEST_PART):
            fitted.append(document.copy_with(text=clip(document.text, most)))
            room -= size(fitted[-1].text) + frame
    return fitted


def _earlier_findings(earlier: Continuation | None, budget: int) -> list[Document]:
    """In full, unless they would crowd out the artifact. None is ever left out."""
    if not (earlier and earlier.open):
        return []
    findings = [finding.copy_with(members=[]) for finding in earlier.open]
    versions = [render("earlier", findings=findings, length=length) for length in (2, 1, 0)]
    text = next((text for text in versions if size(text) <= budget // 4), versions[-1])
    return [Document(name="the findings of the last review", text=text)]


def _changes_since(earlier: Continuation | None) -> list[Document]:
    if earlier is None:
        return []
    unknown = "The version that was reviewed then is gone. Take all of the artifact as new."
    text = unknown if earlier.changes is None else earlier.changes or "Nothing has changed."
    return [Document(name=_CHANGES, text=text)]


def _lookups_for(spec: ReviewSpec, agent: AgentSpec) -> int:
    return spec.settings.lookups if spec.artifact.tree and not agent.compact else 0


def _sight(spec: ReviewSpec, agent: AgentSpec) -> str:
    """What follows a task, to tell that agent truly what it can see."""
    if agent.compact:
        return ""
    has_tools = bool(spec.artifact.tree) and reads_files(agent)
    lookups = _lookups_for(spec, agent)
    return render("sight", has_tools=has_tools, lookups=lookups, at_once=MOST_AT_ONCE)


def as_document(check: Measurement) -> Document:
    text = f"$ {check.command}\n{check.output}".rstrip()
    return Document(name=f"a measurement. This check {check.ending}", text=text)
