"""The prompts of one council: a prefix that all its calls share, and a task for each."""

import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from council.core.artifact import Artifact, Document, Part
from council.core.choices import letters
from council.core.findings import Finding
from council.core.replies import Review
from council.core.result import Result
from council.core.text import size
from council.prompts.perspectives import LENSES, Perspective
from council.prompts.render import render

_FULL_LENGTH = 3


@dataclass(frozen=True)
class Task:
    text: str
    shown: tuple[str, ...]
    """The ids of the findings that there was room for."""
    shortened: bool


@dataclass(frozen=True)
class PromptWriter:
    artifact: Artifact
    documents: Sequence[Document]
    compact: bool = False
    focus: str | None = None
    language: str | None = None

    def prefix(
        self,
        part: Part,
        number: int = 1,
        parts: int = 1,
        background: Sequence[Document] = (),
        related: str = "",
    ) -> str:
        return self._render(
            "prefix",
            documents=[*background, *self.documents],
            related=related,
            part=part,
            number=number,
            parts=parts,
        )

    def review(
        self,
        perspective: Perspective | None,
        memories: Sequence[str] = (),
        instructions: str = "",
        reproduce: bool = False,
        earlier: Sequence[str] | None = None,
    ) -> str:
        """`earlier` are the ids of the last review's open findings. None if there was none."""
        is_question = self.artifact.kind == "question" and not self.artifact.options
        return self._render(
            "review",
            perspective=perspective,
            questions=perspective.questions_for(self.artifact) if perspective else "",
            memories=memories,
            instructions=instructions,
            reproduce=reproduce,
            continued=earlier is not None,
            earlier=earlier,
            may_be_open=is_question and not self.compact,
        )

    def results(self, notes: str, results: str, left: int) -> str:
        """What follows the task after a look-up."""
        return render("results", tag=self._tag, notes=notes, results=results, left=left)

    def cross(
        self,
        own: Review,
        own_findings: Sequence[str],
        summaries: Sequence[str],
        findings: Sequence[Finding],
        *,
        answers: Mapping[str, str],
        lens: str,
        absent: int,
        seed: str,
        room: int,
    ) -> Task:
        """`findings` come in rank order and are shown in the order that `seed` gives."""
        return self._fit(
            "cross",
            findings,
            room,
            seed=seed,
            own=own,
            answers=answers,
            is_open=bool(answers),
            own_findings=own_findings,
            summaries=random.Random(seed).sample(summaries, len(summaries)),
            lens=lens,
            lens_question=LENSES[lens],
            absent=absent,
        )

    def chair(self, result: Result, reasoning: Mapping[str, str], room: int) -> Task:
        return self._fit("chair", result.findings, room, result=result, reasoning=reasoning)

    def _fit(
        self,
        template: str,
        ranked: Sequence[Finding],
        room: int,
        seed: str | None = None,
        **variables: object,
    ) -> Task:
        """The fullest task that fits: details go first, and the lowest-ranked findings last."""
        length, kept = _FULL_LENGTH, list(ranked)
        while True:
            text = self._render(
                template,
                findings=random.Random(seed).sample(kept, len(kept)) if seed else kept,
                omitted=len(ranked) - len(kept),
                length=length,
                summary_limit=None if length > 1 else 200,
                answer_limit=None if length > 0 else room // 10,
                **variables,
            )
            if size(text) <= room or not (length or kept):
                return Task(text, tuple(finding.id for finding in kept), shortened=length < 2)
            if length:
                length -= 1
            else:
                kept = kept[: len(kept) * 3 // 4]

    @cached_property
    def _tag(self) -> str:
        """Made from the material, which therefore cannot contain its own closing tag."""
        digest = hashlib.sha256(self.artifact.text.encode())
        digest.update((self.artifact.tree or "").encode())
        for document in self.documents:
            digest.update(document.text.encode())
        return digest.hexdigest()[:12]

    def _render(self, template: str, **variables: object) -> str:
        shared = {
            "artifact": self.artifact,
            "tag": self._tag,
            "letters": letters(self.artifact.options),
            "focus": self.focus,
            "language": self.language,
            "may_be_open": False,
            "is_open": False,
        }
        return render(f"compact/{template}" if self.compact else template, **shared | variables)
