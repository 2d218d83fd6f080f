"""Fitting a council's prompts to its agents: the parts, and each seat's task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from council.agents.protocol import Vocabulary
from council.artifacts.evidence import quotable_lines
from council.artifacts.parts import split
from council.errors import CouncilError
from council.flows.docket import Docket
from council.prompts.briefing import Briefing
from council.rules.artifact import Document, Part
from council.rules.choices import NO_OPTION, letters
from council.rules.findings import Measurement
from council.rules.text import size

# Room after the prefix for a request to repair a reply, and for round 2's findings.
_REPAIR_BYTES = 600
_MOST_KEPT_FOR_FINDINGS = 30_000
_SMALLEST_PART = 500


@dataclass(frozen=True)
class Agenda:
    docket: Docket
    briefing: Briefing
    parts: Sequence[Part]
    tasks: dict[str, str]
    """Each seat's task in round 1."""
    budget: int

    @cached_property
    def prefixes(self) -> dict[int, str]:
        numbered = enumerate(self.parts, 1)
        return {at: self.briefing.prefix(part, at, len(self.parts)) for at, part in numbered}

    @property
    def chair_prefix(self) -> str:
        """The seats' own prefix, or the outline alone when the whole does not fit."""
        if len(self.parts) == 1:
            return self.prefixes[1]
        return self.briefing.prefix(Part(text="", outline=self.parts[0].outline))

    @cached_property
    def material(self) -> str:
        """The artifact as a model might repeat it: without a diff's markers."""
        artifact = self.docket.artifact
        return (
            re.sub(r"(?m)^[-+ ]", "", artifact.text) if artifact.kind == "diff" else artifact.text
        )

    def room_after(self, prefix: str) -> int:
        return self.budget - size(prefix) - _REPAIR_BYTES

    def vocabulary(self, part: int | None = None, findings: Sequence[str] = ()) -> Vocabulary:
        artifact, council = self.docket.artifact, self.docket.council
        quotes = part and any(spec.compact for spec in council.pool)
        text = self.parts[part - 1].text if part and quotes else ""
        return Vocabulary(
            lines=quotable_lines(text, artifact.kind == "diff"),
            findings=tuple(findings),
            choices=(*letters(artifact.options), NO_OPTION) if artifact.options else (),
        )


def set_agenda(docket: Docket, checks: Sequence[Measurement] = ()) -> Agenda:
    council = docket.council
    compact = all(spec.compact for spec in council.pool)
    briefing = Briefing(docket.artifact, [*docket.documents, *map(as_document, checks)], compact)
    tasks = {
        seat.name: briefing.review(
            seat.perspective,
            docket.memories.get(seat.name, ()),
            docket.instructions,
            council.reproduce,
        )
        for seat in council.seats
    }
    smallest = min(council.agents, key=lambda spec: spec.max_prompt_bytes)
    budget = smallest.max_prompt_bytes
    frame = size(briefing.prefix(Part(text=".", outline="."), 99_999, 99_999))
    longest_task = max(map(size, tasks.values())) + _REPAIR_BYTES
    taken = frame + max(longest_task, min(budget // 5, _MOST_KEPT_FOR_FINDINGS))
    is_question = docket.artifact.kind == "question"
    needed = (
        size(docket.artifact.text)
        if is_question
        else min(size(docket.artifact.text), _SMALLEST_PART)
    )
    if budget - taken < needed:
        raise CouncilError(
            f"{smallest.name} takes prompts of {budget:,} bytes, and the instructions and context "
            f"use {taken:,}, which leaves no room for the artifact. Give less --context, or raise "
            "its `max_prompt_bytes`"
        )
    parts = split(docket.artifact, max(budget - taken, _SMALLEST_PART))
    return Agenda(docket, briefing, parts, tasks, budget)


def as_document(check: Measurement) -> Document:
    text = f"$ {check.command}\n{check.output}".rstrip()
    return Document(name=f"a measurement. This check {check.ending}", text=text)
