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
from council.core.usage import Usage
from council.findings.collate import (
    claims_in,
    collate,
    numbered,
    settled,
    with_late_claims,
)
from council.findings.quotes import QuoteFinder
from council.findings.stances import with_stances
from council.reports.markdown import synthesis
from council.reviews.answers import open_answers, ranked
from council.reviews.chair import with_owners_and_figures
from council.reviews.continuation import Continuation, highest_number, with_earlier, with_ids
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
    earlier: Continuation | None = None

    def collate(self, blind: Round[Review]) -> list[Finding]:
        return collate(self._checked(blind))

    def numbered(self, findings: Sequence[Finding], blind: Round[Review]) -> list[Finding]:
        afresh = numbered(findings)
        return with_ids(afresh, self.earlier, blind, self.quotes) if self.earlier else afresh

    def with_round_2(self, findings: Sequence[Finding], cross: Round[Cross]) -> list[Finding]:
        late = self._checked(cross)
        return with_late_claims(with_stances(findings, cross), late, self._numbers_used)

    @property
    def _numbers_used(self) -> int:
        return self.earlier.last_finding if self.earlier else 0

    def build(
        self,
        blind: Round[Review],
        cross: Round[Cross] | None,
        findings: Sequence[Finding],
        attendance: Sequence[Attendance],
        stopped: str | None = None,
    ) -> Result:
        """`stopped` is why the council could not finish, whatever its votes so far."""
        blind_findings = (f for f in findings if any(claim.round == 1 for claim in f.members))
        shown = {name for finding in blind_findings for name in finding.ids}
        artifact = self.artifact
        seats = [
            final_position(seat, blind, cross, shown, self.artifact.options) for seat in self.seats
        ]
        ruling = decide(
            seats, attendance, self.rules, findings, self.checks, artifact.options, artifact.unread
        )
        if stopped:
            ruling = replace(
                ruling, verdict="BLOCKED", reason=stopped, awaits_seats=False, choice=None
            )
        voters = [seat.name for seat in seats if seat.vote and not seat.missed_round_2]
        result = Result(
            run_id=self.run.id,
            dir=str(self.run.dir),
            verdict=ruling.verdict,
            reason=ruling.reason,
            tally=ruling.tally,
            seats=seats,
            findings=settled(findings, voters, ruling.verdict),
            problems=[
                *([ruling.reason] if ruling.verdict == "BLOCKED" else []),
                *artifact.problems,
            ],
            warnings=self._unknown_files(findings),
            artifact=Subject(
                kind=self.artifact.kind,
                name=self.artifact.name,
                sha256=hashlib.sha256(self.artifact.text.encode()).hexdigest(),
                parts=self.parts,
                left_out=list(self.artifact.left_out),
                series=artifact.series,
                base=artifact.base,
                head=artifact.head,
                tree=artifact.tree,
            ),
            created_at=self.created_at,
            rounds=2 if cross else 1,
            awaits_seats=ruling.awaits_seats,
            choice=ruling.choice,
            options=votes_by_option(seats, self.artifact.options),
            checks=list(self.checks),
            last_finding=highest_number(findings, self._numbers_used),
            answers=ranked(open_answers(artifact, blind), cross, self.run.id),
        )
        return with_earlier(result, self.earlier, blind) if self.earlier else result

    def recount(self, last: Result) -> Result:
        """The votes of the last review of the same thing, with the checks as they are now."""
        checks = self.checks
        result = last.copy_with(
            run_id=self.run.id, dir=str(self.run.dir), checks=list(checks), calls=[], usage=Usage()
        )
        if all(check.passed for check in (*checks, *last.checks)):
            return result
        options, unread = self.artifact.options, self.artifact.unread
        ruling = decide(last.seats, [], self.rules, last.findings, checks, options, unread)
        return result.copy_with(verdict=ruling.verdict, reason=ruling.reason, summary=None)

    def save(self, result: Result, also_shown: str = "") -> Result:
        result = with_owners_and_figures(result, f"{self.artifact.text}\n{also_shown}")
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
