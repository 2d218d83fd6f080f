"""Counting a council that was chaired by hand, from its seats' files. None of them is edited."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from council.artifacts.evidence import QuoteFinder
from council.artifacts.sources import from_text
from council.errors import CouncilError
from council.flows.by_hand import withdraw_synthesis
from council.flows.counting import Count, record
from council.flows.status import family_in, status_of
from council.prompts.perspectives import lens_for
from council.rules.artifact import Artifact
from council.rules.findings import Finding
from council.rules.parsing import UnfitReplyError, parse_reply
from council.rules.replies import Cross, Review
from council.rules.result import ProseReview, Result, SeatResult, Subject
from council.rules.rounds import Attendance, Round, Statement
from council.rules.synthesis import finalised
from council.rules.verdict import Bar, default_threshold, lack_of_quorum
from council.store.manifest import finished_review, read_manifest
from council.store.runs import MANIFEST_FILE, Run, project_root
from council.system.text import read_text

Reply = TypeVar("Reply", Review, Cross)
_NO_VOTE = "its review is in prose alone, which carries no vote"


class _Books:
    def __init__(self, run: Run, threshold: int | None = None) -> None:
        self.run, self.manifest, self.status = run, read_manifest(run), status_of(run)
        self.artifact = self._artifact()
        self.prose: list[ProseReview] = []
        manifest = self.manifest
        # A replaced seat that gave a review keeps its vote; one that gave none has a successor.
        reviewed = self.status.seats_in(1, "done")
        self.seats = [s for s in manifest.seats if s in reviewed or s not in manifest.replaced]
        if threshold and threshold > len(self.seats):
            raise CouncilError(
                f"a threshold of {threshold} cannot be met by {len(self.seats)} seats"
            )
        self.count = Count(
            run=run,
            subject=Subject(
                kind=self.artifact.kind,
                name=self.artifact.name,
                sha256=hashlib.sha256(self.artifact.text.encode()).hexdigest(),
            ),
            created_at=datetime.fromtimestamp((run.dir / MANIFEST_FILE).stat().st_mtime, UTC),
            seats=[
                SeatResult(
                    name=seat, agent=seat, family=family_in(manifest, seat), lens=lens_for(at)
                )
                for at, seat in enumerate(manifest.seats)
                if seat in self.seats
            ],
            bar=Bar(
                threshold=threshold or default_threshold(len(self.seats)),
                min_families=manifest.min_families,
            ),
            quotes=QuoteFinder(self.artifact, [], project_root(Path.cwd())),
        )

    def round(self, number: int, shape: type[Reply]) -> Round[Reply]:
        statements, missing = [], self.manifest.missing_in(number)
        for seat in self.status.seats_in(number, "done"):
            text = finished_review(self.run, number, seat) or ""
            try:
                reply = parse_reply(text, shape, given=[self.artifact.text])
            except UnfitReplyError as error:
                missing[seat] = f"{_NO_VOTE} ({error})" if '"vote"' in text else _NO_VOTE
                self.prose.append(ProseReview(seat=seat, round=number, text=text))
                continue
            statements.append(Statement(seat, reply, text, seat, family_in(self.manifest, seat)))
        return Round(number, statements, missing)

    def attendance(self) -> Iterator[Attendance]:
        """A review in prose alone counts towards the quorum."""
        for number in self.manifest.rounds:
            done = self.status.seats_in(number, "done")
            yield Attendance(number, tuple(family_in(self.manifest, seat) for seat in done))

    def require_closed(self, number: int) -> None:
        if not self.status.round_closed[str(number)] and not self.status.blocked:
            raise CouncilError(f"round {number} is still open. {self.status.next}")

    def _artifact(self) -> Artifact:
        """The original script froze nothing, so its folders point to a file that may have gone."""
        original, root = Path(self.manifest.artifact), project_root(Path.cwd())
        name = str(original.relative_to(root) if original.is_relative_to(root) else original)
        source = self.run.dir / self.manifest.frozen if self.manifest.frozen else original
        if not source.is_file():
            return Artifact(kind="file", name=name, text="")
        return from_text(read_text(source), name, path=name)


def first_findings(run: Run) -> list[Finding]:
    """Round 1, merged and numbered, for round 2 to refer to."""
    books = _Books(run)
    books.require_closed(1)
    return books.count.collate(books.round(1, Review))


def synthesize(run: Run, threshold: int | None) -> Result:
    if run.header is not None:
        if result := run.result:
            return result
        raise CouncilError(f"{run.id} writes its own synthesis. Try: council resume {run.id}")
    books = _Books(run, threshold)
    for number in books.manifest.rounds:
        books.require_closed(number)
    blind = books.round(1, Review)
    cross = books.round(2, Cross) if 2 in books.manifest.rounds else Round[Cross](2, [])
    findings = books.count.with_round_2(books.count.collate(blind), cross)
    stopped = next(iter(books.status.problems), None)
    if not stopped and lack_of_quorum(blind.attendance, books.count.bar):
        voters = f"{len(blind.statements)} of {len(books.seats)} seats"
        stopped = f"votes are lacking, so there is no verdict: {voters} gave one"
    result = books.count.result(blind, cross, findings, list(books.attendance()), stopped)
    problems = list(dict.fromkeys([*result.problems, *books.status.problems]))
    result = result.model_copy(update={"problems": problems, "prose": books.prose})
    result = finalised(result, books.artifact.text)
    withdraw_synthesis(run)
    record(run, result)
    return result
