"""From the rounds to a result. A council chaired by hand is counted here too."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from council.core.artifact import Artifact
from council.core.findings import Claim, Finding, Measurement
from council.core.loop_result import LoopResult
from council.core.quorum import Attendance, VoteRules
from council.core.replies import Cross, Review
from council.core.result import Result, SeatResult, Subject
from council.core.rounds import Round
from council.core.text import one_line
from council.findings.collate import claims_in, collate, settled, with_late_claims
from council.findings.quotes import QuoteFinder
from council.findings.stances import with_stances
from council.reports.markdown import synthesis
from council.reviews.chair import with_owners_and_figures
from council.reviews.verdict import decide, votes_by_option
from council.reviews.votes import final_position
from council.runs.folder import RESULT_FILE, SYNTHESIS_FILE, Run


@dataclass(frozen=True)
class ResultBuilder:
    run: Run
    artifact: Artifact
    created_at: datetime
    seats: Sequence[SeatResult]
    """Who was seated, as yet without votes."""
    rules: VoteRules
    quotes: QuoteFinder
    checks: Sequence[Measurement] = ()
    parts: int = 1

    def collate(self, blind: Round[Review]) -> list[Finding]:
        return collate(self._checked(blind))

    def with_round_2(self, findings: Sequence[Finding], cross: Round[Cross]) -> list[Finding]:
        return with_late_claims(with_stances(findings, cross), self._checked(cross))

    def build(
        self,
        blind: Round[Review],
        cross: Round[Cross] | None,
        findings: Sequence[Finding],
        attendance: Sequence[Attendance],
        stopped: str | None = None,
    ) -> Result:
        """`stopped` is why the council could not finish, whatever its votes so far."""
        shown = {name for f in findings if any(c.round == 1 for c in f.members) for name in f.ids}
        seats = [
            final_position(seat, blind, cross, shown, self.artifact.options) for seat in self.seats
        ]
        ruling = decide(seats, attendance, self.rules, findings, self.checks, self.artifact.options)
        if stopped:
            ruling = replace(
                ruling, verdict="BLOCKED", reason=stopped, awaits_seats=False, choice=None
            )
        voters = [seat.name for seat in seats if seat.vote and not seat.missed_round_2]
        return Result(
            run_id=self.run.id,
            dir=str(self.run.dir),
            verdict=ruling.verdict,
            reason=ruling.reason,
            tally=ruling.tally,
            seats=seats,
            findings=settled(findings, voters, ruling.verdict),
            problems=[ruling.reason] if ruling.verdict == "BLOCKED" else [],
            warnings=self._unknown_files(findings),
            artifact=Subject(
                kind=self.artifact.kind,
                name=self.artifact.name,
                sha256=hashlib.sha256(self.artifact.text.encode()).hexdigest(),
                parts=self.parts,
                left_out=list(self.artifact.left_out),
            ),
            created_at=self.created_at,
            rounds=2 if cross else 1,
            awaits_seats=ruling.awaits_seats,
            choice=ruling.choice,
            options=votes_by_option(seats, self.artifact.options),
            checks=list(self.checks),
        )

    def save(self, result: Result) -> Result:
        result = with_owners_and_figures(result, self.artifact.text)
        save_outcome(self.run, result)
        return result

    def _checked(self, answers: Round[Review] | Round[Cross]) -> list[Claim]:
        return self.quotes.check_all(claims_in(answers))

    def _unknown_files(self, findings: Sequence[Finding]) -> list[str]:
        return [
            f"{finding.id} cites {one_line(finding.path, 80)}, which is in neither the artifact "
            "nor the repository"
            for finding in findings
            if finding.path and finding.evidence != "quoted" and not self.quotes.knows(finding.path)
        ]


def save_outcome(run: Run, result: Result | LoopResult) -> None:
    """The result goes last: it is what marks a run as finished."""
    run.write(SYNTHESIS_FILE, synthesis(result))
    run.save(RESULT_FILE, result)
