"""Putting each stage's question to the seats, and publishing what they said."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial

from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.flows.agenda import Agenda
from council.flows.caller import Absence, Caller, Question, stand_ins
from council.prompts.perspectives import lens_for
from council.rules.anonymity import Anonymiser
from council.rules.events import StageBegan
from council.rules.findings import Finding
from council.rules.parsing import parse_reply, parse_review, prose_of
from council.rules.replies import ChairNotes, Cross, Review
from council.rules.result import Result
from council.rules.rounds import Round, Said, Statement
from council.rules.synthesis import with_chair_notes
from council.rules.text import one_line
from council.store.ledger import has_changed
from council.store.manifest import Manifest, amend, finished_review, publish, read_manifest
from council.store.runs import Run
from council.system.tasks import gather
from council.system.tree import TreeWatch

Asked = tuple[Question[Said], Sequence[AgentSpec]]


class Sitting:
    def __init__(self, run: Run, agenda: Agenda, caller: Caller) -> None:
        self._run, self._agenda, self._caller = run, agenda, caller
        self._council = agenda.docket.council
        self._tree = TreeWatch(agenda.docket.root)
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.over_budget: str | None = None

    async def review(self) -> Round[Review]:
        agenda, council, asked = self._agenda, self._council, list[Asked[Review]]()
        for part, prefix in agenda.prefixes.items():
            vocabulary = agenda.vocabulary(part)
            for turn, seat in enumerate(council.seats):
                task = agenda.tasks[seat.name]
                given = (prefix, task, agenda.material)
                question = Question(
                    key=f"review.{seat.name}.{part}",
                    stage="review",
                    seat=seat.name,
                    prefix=prefix,
                    task=task,
                    parse=partial(
                        parse_review, options=agenda.docket.artifact.options, given=given
                    ),
                    part=part,
                    perspective=seat.name if seat.perspective else None,
                    vocabulary=vocabulary,
                )
                # A seat with no perspective is its agent, and nobody can stand in for that.
                replaceable = council.replace and seat.perspective is not None
                asked.append(
                    (question, stand_ins(seat.agent, council.pool if replaceable else [], turn))
                )
        return await self._hold(1, asked, {})

    async def cross_examine(
        self, blind: Round[Review], findings: Sequence[Finding], parts: Sequence[int]
    ) -> Round[Cross]:
        agents = {spec.name: spec for spec in self._council.pool}
        anonymiser = self._anonymiser(blind)
        nameless = [anonymiser.finding(finding) for finding in findings]
        asked = [
            (self._cross_question(own, blind, nameless, anonymiser.text), [agents[own.agent]])
            for own in blind.complete
            if own.part in parts
        ]
        return await self._hold(
            2, asked, dict.fromkeys(blind.missing, "it gave no review in round 1")
        )

    async def chair(self, result: Result, blind: Round[Review]) -> Result:
        council, agenda = self._council, self._agenda
        if council.chair is None or result.verdict == "BLOCKED":
            return result
        self._caller.bench.listener(StageBegan("chair"))
        prose = {
            seat.name: "\n".join(prose_of(said.text) for said in blind.by(seat.name))
            for seat in result.seats
        }
        prefix = agenda.chair_prefix
        task = agenda.briefing.chair(result, prose, agenda.room_after(prefix)).text
        given = (prefix, task, agenda.material)
        question = Question(
            key=f"chair.{_digest(result.reason, *_headlines(result.findings))}",
            stage="chair",
            seat="chair",
            prefix=prefix,
            task=task,
            parse=partial(parse_reply, shape=ChairNotes, given=given),
        )
        agents = stand_ins(council.chair, council.pool if council.replace else [])
        agents.sort(key=lambda spec: spec.name in self._caller.bench.slow)
        said = await self._caller.ask(question, agents)
        self._check_tree("while the chair wrote")
        if isinstance(said, Statement):
            return with_chair_notes(result, said.reply, said.agent)
        self.warnings.append(f"no chair answered, so the synthesis has no summary: {said.reason}")
        return result.model_copy(update={"over_budget": said.kind == "budget"})

    def _cross_question(
        self,
        own: Statement[Review],
        blind: Round[Review],
        nameless: Sequence[Finding],
        unsigned: Callable[[str], str],
    ) -> Question[Cross]:
        agenda = self._agenda
        prefix = agenda.prefixes[own.part]
        findings = [f for f in nameless if any(claim.part == own.part for claim in f.members)]
        others = [said for said in blind.complete if said.part == own.part and said is not own]
        seats = [seat.name for seat in self._council.seats]
        task = agenda.briefing.cross(
            own.reply.model_copy(update={"summary": unsigned(own.reply.summary)}),
            [finding.id for finding in findings if own.seat in finding.raised_by],
            [unsigned(said.reply.summary) for said in others],
            findings,
            lens=lens_for(seats.index(own.seat)),
            absent=len(blind.missing),
            seed=f"{self._run.id} {own.seat}",
            room=agenda.room_after(prefix),
        )
        crowded = "round 2 had room only for the findings' headlines, or for the highest ranked"
        if task.shortened and crowded not in self.warnings:
            self.warnings.append(crowded)
        return Question(
            key=f"cross.{own.seat}.{own.part}.{_digest(own.agent, *_headlines(findings))}",
            stage="cross",
            seat=own.seat,
            prefix=prefix,
            task=task.text,
            parse=partial(parse_reply, shape=Cross, given=(prefix, task.text, agenda.material)),
            part=own.part,
            perspective=own.seat if self._council.seats[0].perspective else None,
            vocabulary=agenda.vocabulary(findings=task.shown),
        )

    async def _hold(
        self, number: int, asked: Sequence[Asked[Said]], absent: dict[str, str]
    ) -> Round[Said]:
        """Nothing that a seat says can be read until every seat has answered or is missing."""
        self._caller.bench.listener(StageBegan("review" if number == 1 else "cross"))
        if asked:
            self._run.write(f"round{number}.prompt.md", asked[0][0].prefix)
        missing = absent | read_manifest(self._run).missing_in(number)
        outcomes = await gather(
            lambda entry: self._caller.ask(*entry),
            [
                entry
                for entry in asked
                if entry[0].seat not in missing or self._has_answered(entry[0])
            ],
        )
        for absence in (outcome for outcome in outcomes if isinstance(outcome, Absence)):
            missing.setdefault(absence.seat, absence.reason)
            if absence.kind == "budget":
                self.over_budget = absence.reason
        held = Round(number, [said for said in outcomes if isinstance(said, Statement)], missing)
        self._check_tree(f"during round {number}")
        self._publish(held)
        return held

    def _has_answered(self, question: Question[Said]) -> bool:
        return self._caller.journal.answer(question.key) is not None

    def _publish(self, held: Round[Said]) -> None:
        for seat in dict.fromkeys(said.seat for said in held.complete):
            publish(self._run, held.number, seat, "\n\n".join(s.text for s in held.by(seat)))
            has_changed(self._run, held.number, seat, finished_review(self._run, held.number, seat))

        def closed(manifest: Manifest) -> Manifest:
            families = manifest.families | {said.seat: said.family for said in held.complete}
            known = manifest.model_copy(update={"families": families})
            return known.with_seats(self._run, manifest.seats, 2).with_missing(
                held.number, held.missing
            )

        amend(self._run, closed)

    def _anonymiser(self, blind: Round[Review]) -> Anonymiser:
        names = {
            name for spec in self._council.pool for name in (spec.name, spec.model, spec.family)
        }
        names |= {said.model for said in blind.statements} | {s.name for s in self._council.seats}
        ordinary = {"self", "local", UNKNOWN_FAMILY}
        return Anonymiser(set(filter(None, names)) - ordinary, ordinary, self._agenda.material)

    def _check_tree(self, when: str) -> None:
        if changed := self._tree.changes():
            self.problems.append(
                f"the working tree changed {when}: {one_line(', '.join(changed), 300)}"
            )


def _headlines(findings: Sequence[Finding]) -> list[str]:
    return [f"{finding.id} {finding.title}" for finding in findings]


def _digest(*texts: str) -> str:
    """An answer about other findings, from before a seat was asked again, must not be reused."""
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:8]
