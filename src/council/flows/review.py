"""The one engine: a council, from round 1 to its synthesis.

Every call and step is read back from the run's folder if it is there, so holding a council again
is how it is resumed.
"""

from collections.abc import Sequence
from functools import partial

from council.artifacts.evidence import QuoteFinder
from council.flows.agenda import Agenda, set_agenda
from council.flows.bench import Bench, unknown_cost_notice
from council.flows.caller import Caller
from council.flows.checks import run_checks
from council.flows.counting import Count, record
from council.flows.docket import Docket, ensure_manifest
from council.flows.recall import with_dismissals
from council.flows.reproduce import with_reproductions
from council.flows.sitting import Sitting
from council.prompts.perspectives import lens_for
from council.rules.collation import numbered
from council.rules.events import VerdictReached
from council.rules.findings import Finding, Measurement
from council.rules.replies import Review
from council.rules.result import Result, SeatResult, Subject
from council.rules.rounds import Round, contested_parts
from council.rules.synthesis import finalised
from council.rules.usage import total
from council.rules.verdict import lack_of_quorum
from council.store.journal import Journal
from council.store.ledger import withdraw
from council.store.manifest import Manifest, amend
from council.store.runs import RESULT_FILE, SYNTHESIS_FILE, Run


async def hold(
    run: Run, docket: Docket, bench: Bench, checks: Sequence[Measurement] | None = None
) -> Result:
    """`checks` are given by a loop, which has already run them."""
    council, root, listener = docket.council, docket.root, bench.listener
    ensure_manifest(docket, run)
    if checks is None:
        checks = await run_checks(run, council.checks, root, council.check_timeout, listener)
    agenda = set_agenda(docket, checks)
    caller = Caller(run, root, council.timeout, bench)
    sitting, count = Sitting(run, agenda, caller), _count(run, agenda, checks)

    blind = await sitting.review()
    findings = _remembered(count.collate(blind), docket, count)
    goes_on = not (sitting.over_budget or lack_of_quorum(blind.attendance, council.bar))
    if goes_on and council.reproduce:
        findings = await with_reproductions(findings, run, docket, listener)
    findings = numbered(findings)

    cross = None
    if goes_on and (parts := _parts_to_examine(agenda, blind)):
        cross = await sitting.cross_examine(blind, findings, parts)
        findings = _remembered(count.with_round_2(findings, cross), docket, count)
    else:
        amend(run, lambda manifest: manifest.with_seats(run, manifest.seats, rounds=1))

    attendance = [blind.attendance, *([cross.attendance] if cross else [])]
    result = count.result(blind, cross, findings, attendance, stopped=sitting.over_budget)
    listener(VerdictReached(result.verdict, result.reason))

    result = await sitting.chair(result, blind)
    result = finalised(_with_accounts(result, docket, sitting, caller), docket.artifact.text)
    caller.journal.unseal()
    record(run, result)
    return result


def reopen(run: Run, result: Result) -> None:
    """Let the seats that gave no answer be asked again. No answer is thrown away."""
    journal = Journal(run)
    blocked = result.verdict == "BLOCKED"
    first = result.rounds if blocked else 1 if result.awaits_seats else 3
    # When stand-ins left too few families, only a seat's own agent can restore the quorum.
    lacked_quorum = blocked and first == 1 and not result.over_budget
    stood_in = [seat.name for seat in result.seats if seat.replaced and lacked_quorum]
    journal.begin_sitting([entry.key for entry in journal.entries if entry.call.seat in stood_in])
    journal.reseal()
    for number in range(first, 3):
        amend(run, partial(Manifest.with_missing, number=number, seats={}))
        for seat in result.seats:
            withdraw(run, number, seat.name)
    run.remove(SYNTHESIS_FILE, RESULT_FILE)


def _parts_to_examine(agenda: Agenda, blind: Round[Review]) -> list[int]:
    rounds = agenda.docket.council.rounds
    if rounds == "auto":
        return contested_parts(blind, agenda.docket.artifact.options)
    return list(agenda.prefixes) if rounds == "2" else []


def _remembered(findings: list[Finding], docket: Docket, count: Count) -> list[Finding]:
    return (
        with_dismissals(findings, docket.root, count.quotes) if docket.council.memory else findings
    )


def _count(run: Run, agenda: Agenda, checks: Sequence[Measurement]) -> Count:
    docket, artifact = agenda.docket, agenda.docket.artifact
    return Count(
        run=run,
        subject=Subject(
            kind=artifact.kind,
            name=artifact.name,
            sha256=docket.sha256,
            parts=len(agenda.parts),
            left_out=list(artifact.left_out),
        ),
        created_at=docket.created_at,
        seats=[
            SeatResult(
                name=seat.name,
                agent=seat.agent.name,
                family=seat.agent.family,
                model=seat.agent.model,
                lens=lens_for(position),
            )
            for position, seat in enumerate(docket.council.seats)
        ],
        bar=docket.council.bar,
        quotes=QuoteFinder(artifact, agenda.briefing.documents, docket.root),
        options=artifact.options,
        checks=checks,
    )


def _with_accounts(result: Result, docket: Docket, sitting: Sitting, caller: Caller) -> Result:
    calls, council = caller.journal.calls, docket.council
    uncounted = caller.bench.purse.limit is not None and unknown_cost_notice(council.agents)
    warnings = [*docket.warnings, *filter(None, [uncounted]), *sitting.warnings, *result.warnings]
    return result.model_copy(
        update={
            "advisory": council.advisory,
            "follows": docket.follows,
            "calls": calls,
            "usage": total(call.usage for call in calls),
            "over_budget": result.over_budget or bool(sitting.over_budget),
            "problems": [*result.problems, *sitting.problems],
            "warnings": warnings,
        }
    )
