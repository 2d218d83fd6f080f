"""Counting a council that was chaired by hand, from its seats' files. None of them is edited."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar, cast

from council.artifacts.snapshot import freeze_working_tree
from council.artifacts.sources import from_text
from council.calls.parsing import UnfitReplyError, parse_cross, parse_review
from council.core.artifact import Artifact
from council.core.findings import Finding
from council.core.quorum import Attendance, default_threshold
from council.core.replies import Cross, Review
from council.core.result import ProseReview, Result, SeatResult
from council.core.rounds import Round, Statement
from council.errors import CouncilError
from council.findings.quotes import QuoteFinder
from council.manual.commands import withdraw_synthesis
from council.manual.status import attendance_in, family_in, status_of
from council.prompts.perspectives import lens_for
from council.reviews.result_builder import ResultBuilder
from council.reviews.votes import checked_cross
from council.runs.checksums import record_checksums
from council.runs.folder import MANIFEST_FILE, Run, project_root
from council.runs.manifest import finished_review, read_manifest
from council.system.git import top_level
from council.system.text import read_text

Reply = TypeVar("Reply", Review, Cross)
_NO_VOTE = "its review is in prose alone, which carries no vote"


class _SeatFiles:
    def __init__(self, run: Run, threshold: int | None = None) -> None:
        record_checksums(run)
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
        self.builder = ResultBuilder(
            run=run,
            artifact=self.artifact,
            created_at=datetime.fromtimestamp((run.dir / MANIFEST_FILE).stat().st_mtime, UTC),
            seats=[
                SeatResult(
                    name=seat, agent=seat, family=family_in(manifest, seat), lens=lens_for(at)
                )
                for at, seat in enumerate(manifest.seats)
                if seat in self.seats
            ],
            rules=manifest.rules.copy_with(
                threshold=threshold or default_threshold(len(self.seats))
            ),
            quotes=_quote_finder(self.artifact),
        )

    def blind_round(self) -> Round[Review]:
        return self._round(1, lambda _, text: parse_review(text, (), [self.artifact.text]))

    def cross_round(self, blind: Round[Review], findings: Sequence[Finding]) -> Round[Cross]:
        first_votes = {said.seat: said.reply.vote for said in blind.statements}

        def read(seat: str, text: str) -> Cross:
            cross = parse_cross(text, [self.artifact.text])
            return checked_cross(cross, first_votes.get(seat, "approve"), findings)

        return self._round(2, read) if 2 in self.manifest.rounds else Round(2, [])

    def _round(self, number: int, read: Callable[[str, str], Reply]) -> Round[Reply]:
        """Nobody can be asked for a repair, so an objection that is in doubt stands at once."""
        statements, missing, unreadable = [], self.manifest.missing_in(number), set()
        for seat in self.status.seats_in(number, "done"):
            text, note = finished_review(self.run, number, seat) or "", None
            try:
                reply = read(seat, text)
            except UnfitReplyError as error:
                if error.objection is None:
                    missing[seat] = _NO_VOTE
                    if '"vote"' in text:
                        missing[seat] = f"its vote could not be read ({error})"
                        unreadable.add(seat)
                    self.prose.append(ProseReview(seat=seat, round=number, text=text))
                    continue
                reply, note = cast(Reply, error.objection), f"counted as an objection: {error}"
            family = family_in(self.manifest, seat)
            statements.append(Statement(seat, reply, text, seat, family, note=note))
        return Round(number, statements, missing, frozenset(unreadable))

    @property
    def attendance(self) -> list[Attendance]:
        rounds = self.status.rounds.items()
        return [attendance_in(self.manifest, int(number), states) for number, states in rounds]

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


def _quote_finder(artifact: Artifact) -> QuoteFinder:
    """Seats chaired by hand read the working tree, so that is where their quotes are checked."""
    root = project_root(Path.cwd())
    tree = freeze_working_tree(root).tree if top_level(root) else None
    return QuoteFinder(artifact.copy_with(tree=tree), [], root)


def first_findings(run: Run) -> list[Finding]:
    """Round 1, merged and numbered, for round 2 to refer to."""
    files = _SeatFiles(run)
    files.require_closed(1)
    return files.builder.collate(files.blind_round())


def synthesize(run: Run, threshold: int | None) -> Result:
    if run.header is not None:
        if result := run.result:
            return result
        raise CouncilError(f"{run.id} writes its own synthesis. Try: council resume {run.id}")
    files = _SeatFiles(run, threshold)
    for number in files.manifest.rounds:
        files.require_closed(number)
    blind = files.blind_round()
    first = files.builder.collate(blind)
    cross = files.cross_round(blind, first)
    findings = files.builder.with_round_2(first, cross)
    stopped = next(iter(files.status.problems), None)
    if not stopped and blind.attendance.shortfall(files.builder.rules):
        voters = f"{len(blind.statements)} of {len(files.seats)} seats"
        stopped = f"votes are lacking, so there is no verdict: {voters} gave one"
    result = files.builder.build(blind, cross, findings, files.attendance, stopped)
    problems = list(dict.fromkeys([*result.problems, *files.status.problems]))
    result = result.copy_with(problems=problems, prose=files.prose)
    withdraw_synthesis(run)
    return files.builder.save(result)
