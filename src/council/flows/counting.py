"""From the rounds to a result. A council chaired by hand is counted here too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from council.artifacts.evidence import QuoteFinder
from council.reports.markdown import synthesis
from council.rules.collation import claims_in, collate, settled, with_late_claims, with_stances
from council.rules.findings import Claim, Finding, Measurement
from council.rules.loop import LoopResult
from council.rules.replies import Cross, Review
from council.rules.result import Result, SeatResult, Subject
from council.rules.rounds import Attendance, Round, final_position
from council.rules.text import one_line
from council.rules.verdict import Bar, decide, votes_by_option
from council.store.runs import RESULT_FILE, SYNTHESIS_FILE, Run


@dataclass(frozen=True)
class Count:
    run: Run
    subject: Subject
    created_at: datetime
    seats: Sequence[SeatResult]
    """Who was convened, as yet without votes."""
    bar: Bar
    quotes: QuoteFinder
    options: Sequence[str] = ()
    checks: Sequence[Measurement] = ()

    def collate(self, blind: Round[Review]) -> list[Finding]:
        return collate(self._checked(blind))

    def with_round_2(self, findings: Sequence[Finding], cross: Round[Cross]) -> list[Finding]:
        return with_late_claims(with_stances(findings, cross), self._checked(cross))

    def result(
        self,
        blind: Round[Review],
        cross: Round[Cross] | None,
        findings: Sequence[Finding],
        attendance: Sequence[Attendance],
        stopped: str | None = None,
    ) -> Result:
        """`stopped` is why the council could not finish, whatever its votes so far."""
        shown = {f.id for f in findings if any(claim.round == 1 for claim in f.members)}
        seats = [final_position(seat, blind, cross, shown, self.options) for seat in self.seats]
        ruling = decide(seats, attendance, self.bar, findings, self.checks, self.options)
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
            artifact=self.subject,
            created_at=self.created_at,
            rounds=2 if cross else 1,
            awaits_seats=ruling.awaits_seats,
            choice=ruling.choice,
            options=votes_by_option(seats, self.options),
            checks=list(self.checks),
        )

    def _checked(self, held: Round[Review] | Round[Cross]) -> list[Claim]:
        return [self.quotes.check(claim) for claim in claims_in(held)]

    def _unknown_files(self, findings: Sequence[Finding]) -> list[str]:
        return [
            f"{finding.id} cites {one_line(finding.path, 80)}, which is in neither the artifact "
            "nor the repository"
            for finding in findings
            if finding.path and finding.evidence != "quoted" and not self.quotes.knows(finding.path)
        ]


def record(run: Run, result: Result | LoopResult) -> None:
    """The result goes last: it is what marks a run as finished."""
    run.write(SYNTHESIS_FILE, synthesis(result))
    run.save(RESULT_FILE, result)
