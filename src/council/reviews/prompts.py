"""Fitting a council's prompts to its agents: the parts, and each seat's task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from council.agents.protocol import Vocabulary
from council.artifacts.parts import split
from council.core.artifact import Document, Part
from council.core.choices import NO_OPTION, letters
from council.core.findings import Measurement
from council.core.text import size
from council.errors import CouncilError
from council.findings.quotes import quotable_lines
from council.prompts.writer import PromptWriter
from council.reviews.spec import ReviewSpec

# Room after the prefix for a request to repair a reply, and for round 2's findings.
_REPAIR_BYTES = 600
_MOST_KEPT_FOR_FINDINGS = 30_000
_SMALLEST_PART = 500


@dataclass(frozen=True)
class Prompts:
    spec: ReviewSpec
    writer: PromptWriter
    parts: Sequence[Part]
    tasks: dict[str, str]
    """Each seat's task in round 1."""
    budget: int

    @cached_property
    def prefixes(self) -> dict[int, str]:
        numbered = enumerate(self.parts, 1)
        return {at: self.writer.prefix(part, at, len(self.parts)) for at, part in numbered}

    @property
    def chair_prefix(self) -> str:
        """The seats' own prefix, or the outline alone when the whole does not fit."""
        if len(self.parts) == 1:
            return self.prefixes[1]
        return self.writer.prefix(Part(text="", outline=self.parts[0].outline))

    @cached_property
    def material(self) -> str:
        """The artifact as a model might repeat it: without a diff's markers."""
        artifact = self.spec.artifact
        return (
            re.sub(r"(?m)^[-+ ]", "", artifact.text) if artifact.kind == "diff" else artifact.text
        )

    def room_after(self, prefix: str) -> int:
        return self.budget - size(prefix) - _REPAIR_BYTES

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
    council = spec.council
    compact = all(agent.compact for agent in council.pool)
    writer = PromptWriter(spec.artifact, [*spec.documents, *map(as_document, checks)], compact)
    tasks = {
        seat.name: writer.review(
            seat.perspective,
            spec.memories.get(seat.name, ()),
            spec.instructions,
            spec.settings.reproduce,
        )
        for seat in council.seats
    }
    smallest = min(council.agents, key=lambda agent: agent.max_prompt_bytes)
    budget = smallest.max_prompt_bytes
    frame = size(writer.prefix(Part(text=".", outline="."), 99_999, 99_999))
    longest_task = max(map(size, tasks.values())) + _REPAIR_BYTES
    taken = frame + max(longest_task, min(budget // 5, _MOST_KEPT_FOR_FINDINGS))
    is_question = spec.artifact.kind == "question"
    needed = (
        size(spec.artifact.text) if is_question else min(size(spec.artifact.text), _SMALLEST_PART)
    )
    if budget - taken < needed:
        raise CouncilError(
            f"{smallest.name} takes prompts of {budget:,} bytes, and the instructions and context "
            f"use {taken:,}, which leaves no room for the artifact. Give less --context, or raise "
            "its `max_prompt_bytes`"
        )
    parts = split(spec.artifact, max(budget - taken, _SMALLEST_PART))
    return Prompts(spec, writer, parts, tasks, budget)


def as_document(check: Measurement) -> Document:
    text = f"$ {check.command}\n{check.output}".rstrip()
    return Document(name=f"a measurement. This check {check.ending}", text=text)
