"""One review, from round 1 to its synthesis.

Every call and step is read back from the run's folder if it is there, so running a review again is
how it is resumed.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from council.agents.cli.catalog import reads_files
from council.artifacts.checkout import checked_out
from council.calls.caller import Caller
from council.calls.journal import Journal, calls_in
from council.calls.pool import AgentPool, open_pool, unknown_cost_notice
from council.core.events import Listener, Note, VerdictReached
from council.core.findings import Finding, Measurement
from council.core.replies import Review
from council.core.result import Result, SeatResult
from council.core.rounds import Round
from council.core.usage import total
from council.findings.checks import run_checks
from council.findings.quotes import QuoteFinder
from council.findings.reproduce import with_reproductions
from council.memory.recall import with_dismissals
from council.prompts.perspectives import lens_for
from council.reviews.answers import open_answers
from council.reviews.prompts import Prompts, build_prompts
from council.reviews.result_builder import ResultBuilder, save_outcome
from council.reviews.spec import ReviewSpec, ensure_manifest
from council.reviews.stages import Stages
from council.reviews.votes import contested_parts
from council.reviews.warm_up import warming_up
from council.runs.checksums import withdraw
from council.runs.control import Limits, until_cancelled
from council.runs.folder import RESULT_FILE, SYNTHESIS_FILE, Run
from council.runs.manifest import Manifest, amend
from council.runs.material import read_material


async def run_review(
    run: Run, listener: Listener, limits: Limits | None = None, shared: AgentPool | None = None
) -> Result:
    """Run a review, or what is left of one. A batch gives the pool that its reviews share."""
    with run.locked():
        if (result := run.result) and not result.resumable:
            return result
        spec = read_material(run, ReviewSpec)  # Before anything is reopened: it may refuse.
        if result:
            reopen(run, result)
        spec = spec.copy_with(settings=(limits or Limits()).applied_to(spec.settings))
        listener(Note(f"Council {run.id} on {spec.title}"))

        async def work() -> Result:
            agents = [] if spec.unchanged else spec.council.agents
            opened = (
                shared.with_agents(agents, listener)
                if shared
                else open_pool(agents, spec.settings.max_cost, listener, calls_in(run))
            )
            async with opened as pool, warming_up():
                return await run_stages(run, spec, pool)

        return await until_cancelled(run, work)


async def run_stages(
    run: Run, spec: ReviewSpec, pool: AgentPool, checks: Sequence[Measurement] | None = None
) -> Result:
    """`checks` are given by a loop, which has already run them."""
    settings, listener = spec.settings, pool.listener
    ensure_manifest(spec, run)
    if checks is None:
        checks = await run_checks(run, settings.check, spec, settings.check_seconds, listener)
    prompts = build_prompts(spec, checks)
    builder = _builder(run, prompts, checks)
    if spec.unchanged:
        result = builder.recount(spec.unchanged)
        save_outcome(run, result)
        return result
    is_needed = any(map(reads_files, spec.council.agents))
    with checked_out(spec.artifact, spec.root) if is_needed else nullcontext() as checkout:
        caller = Caller(run, spec.root, settings.seat_seconds, pool, checkout, spec.hidden)
        return await _ask_seats(run, prompts, builder, caller)


async def _ask_seats(run: Run, prompts: Prompts, builder: ResultBuilder, caller: Caller) -> Result:
    spec, settings, listener = prompts.spec, prompts.spec.settings, caller.pool.listener
    stages = Stages(run, prompts, caller)

    blind = await stages.review()
    findings = _dismissals_folded(builder.collate(blind), spec, builder)
    goes_on = not (stages.over_budget or blind.attendance.shortfall(builder.rules))
    if goes_on and settings.reproduce:
        findings = await with_reproductions(findings, run, spec, settings.script_seconds, listener)
    findings = builder.numbered(findings, blind)

    cross = None
    if goes_on and (parts := _parts_to_examine(prompts, blind, findings)):
        cross = await stages.cross_examine(blind, findings, parts)
        findings = _dismissals_folded(builder.with_round_2(findings, cross), spec, builder)
    else:
        amend(run, lambda manifest: manifest.with_seats(run, manifest.seats, rounds=1))

    attendance = [blind.attendance, *([cross.attendance] if cross else [])]
    result = builder.build(blind, cross, findings, attendance, stopped=stages.over_budget)
    if not result.answers:
        listener(VerdictReached(result.verdict, result.reason))
    result = await stages.chair(result, blind)
    caller.journal.unseal()
    result = _with_calls_and_warnings(result, spec, stages, caller)
    return builder.save(result, also_shown=prompts.material)


def reopen(run: Run, result: Result) -> None:
    """Let the seats that gave no answer be asked again. No answer is thrown away."""
    journal = Journal(run)
    blocked = result.verdict == "BLOCKED"
    first = result.rounds if blocked else 1 if result.awaits_seats else 3
    # When stand-ins left too few families, only a seat's own agent can restore the quorum.
    lacked_quorum = blocked and first == 1 and not result.over_budget
    stood_in = [seat.name for seat in result.seats if seat.replaced and lacked_quorum]
    journal.begin_attempt([entry.key for entry in journal.entries if entry.call.seat in stood_in])
    journal.reseal()
    for number in range(first, 3):
        amend(run, partial(Manifest.with_missing, number=number, seats={}))
        for seat in result.seats:
            withdraw(run, number, seat.name)
    run.remove(SYNTHESIS_FILE, RESULT_FILE)


def _parts_to_examine(
    prompts: Prompts, blind: Round[Review], findings: Sequence[Finding]
) -> list[int]:
    rounds, artifact = prompts.spec.council.rounds, prompts.spec.artifact
    if rounds == "auto" and not open_answers(artifact, blind):
        return contested_parts(blind, findings, artifact.options)
    return [] if rounds == 1 else list(prompts.prefixes)


def _dismissals_folded(
    findings: list[Finding], spec: ReviewSpec, builder: ResultBuilder
) -> list[Finding]:
    return with_dismissals(findings, builder.quotes, own=spec.settings.memory)


def _builder(run: Run, prompts: Prompts, checks: Sequence[Measurement]) -> ResultBuilder:
    spec = prompts.spec
    return ResultBuilder(
        run=run,
        artifact=spec.artifact,
        created_at=spec.created_at,
        seats=[
            SeatResult(
                name=seat.name,
                agent=seat.agent.name,
                family=seat.agent.family,
                model=seat.agent.model,
                lens=lens_for(position),
            )
            for position, seat in enumerate(spec.council.seats)
        ],
        rules=spec.council.rules,
        quotes=QuoteFinder(spec.artifact, prompts.writer.documents, spec.root),
        checks=checks,
        parts=len(prompts.parts),
        earlier=spec.continuation,
    )


def _with_calls_and_warnings(
    result: Result, spec: ReviewSpec, stages: Stages, caller: Caller
) -> Result:
    calls, council = caller.journal.calls, spec.council
    uncounted = caller.pool.budget.limit is not None and unknown_cost_notice(council.agents)
    warnings = [*spec.warnings, *filter(None, [uncounted]), *stages.warnings, *result.warnings]
    return result.copy_with(
        advisory=council.advisory,
        follows=spec.follows,
        fingerprint=spec.fingerprint,
        calls=calls,
        usage=total(call.usage for call in calls),
        over_budget=result.over_budget or bool(stages.over_budget),
        problems=[*result.problems, *stages.problems],
        warnings=warnings,
    )
