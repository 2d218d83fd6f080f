"""Putting each stage's question to the seats, and publishing what they said."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial

from council.agents.spec import UNKNOWN_FAMILY, AgentSpec
from council.artifacts.tree import Tree
from council.calls.caller import Caller, fallbacks
from council.calls.parsing import parse_cross, parse_reply, parse_review, prose_of
from council.calls.question import NoAnswer, Question
from council.context.lookups import Lookups
from council.core.events import StageBegan
from council.core.findings import Finding
from council.core.replies import ChairNotes, Cross, Review
from council.core.result import Result
from council.core.rounds import Round, Said, Statement
from council.core.text import one_line, size
from council.prompts.perspectives import lens_for
from council.reviews.anonymity import Anonymiser
from council.reviews.answers import lettered, open_answers
from council.reviews.chair import has_something_to_explain, with_chair_notes
from council.reviews.prompts import Prompts
from council.reviews.seat_question import SeatQuestion
from council.reviews.votes import checked_cross, checked_review
from council.runs.checksums import record_checksums
from council.runs.folder import Run
from council.runs.manifest import Manifest, amend, publish, read_manifest
from council.system.tasks import gather
from council.system.tree_watch import TreeWatch

Asked = tuple[Question[Said], Sequence[AgentSpec]]


class Stages:
    def __init__(self, run: Run, prompts: Prompts, caller: Caller) -> None:
        self._run, self._prompts, self._caller = run, prompts, caller
        self._council = prompts.spec.council
        self._tree = TreeWatch(prompts.spec.root)
        self._lookups = Lookups(Tree(prompts.spec.root, prompts.spec.artifact.tree))
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.over_budget: str | None = None

    async def review(self) -> Round[Review]:
        prompts, council, asked = self._prompts, self._council, list[Asked[Review]]()
        for part, prefix in prompts.prefixes.items():
            vocabulary = prompts.vocabulary(part)
            for turn, seat in enumerate(council.seats):
                question = SeatQuestion(
                    key=f"review.{seat.name}.{part}",
                    stage="review",
                    seat=seat.name,
                    prefix=prefix,
                    task=prompts.tasks[seat.name],
                    parse=self._read_review,
                    prompts=prompts,
                    lookups=self._lookups,
                    part=part,
                    perspective=seat.name if seat.perspective else None,
                    vocabulary=vocabulary,
                )
                # A seat with no perspective is its agent, and nobody can stand in for that.
                replaceable = self._prompts.spec.settings.replace and seat.perspective is not None
                asked.append(
                    (question, fallbacks(seat.agent, council.pool if replaceable else [], turn))
                )
        return await self._run_round(1, asked, {})

    def _read_review(self, reply: str, given: Sequence[str] = ()) -> Review:
        spec = self._prompts.spec
        return checked_review(parse_review(reply, spec.artifact.options, given), spec.continuation)

    async def cross_examine(
        self, blind: Round[Review], findings: Sequence[Finding], parts: Sequence[int]
    ) -> Round[Cross]:
        agents = {agent.name: agent for agent in self._council.pool}
        anonymiser = self._anonymiser(blind)
        nameless = [anonymiser.finding(finding) for finding in findings]
        asked = [
            (
                self._cross_question(own, agents[own.agent], blind, nameless, anonymiser.text),
                [agents[own.agent]],
            )
            for own in blind.complete
            if own.part in parts
        ]
        return await self._run_round(
            2, asked, dict.fromkeys(blind.missing, "it gave no review in round 1")
        )

    async def chair(self, result: Result, blind: Round[Review]) -> Result:
        council, prompts = self._council, self._prompts
        if council.chair is None or result.verdict == "BLOCKED":
            return result
        if prompts.spec.settings.chair is None and not has_something_to_explain(result):
            return result
        self._caller.pool.listener(StageBegan("chair"))
        prose = {
            seat.name: "\n".join(prose_of(said.text) for said in blind.by(seat.name))
            for seat in result.seats
        }
        prefix = prompts.chair_prefix
        task = prompts.writer.chair(result, prose, prompts.room_after(prefix)).text
        given = (prefix, task, prompts.material)
        question = Question(
            key=f"chair.{_digest(result.reason, *_headlines(result.findings))}",
            stage="chair",
            seat="chair",
            prefix=prefix,
            task=task,
            parse=partial(parse_reply, shape=ChairNotes, given=given),
        )
        agents = fallbacks(
            council.chair, council.pool if self._prompts.spec.settings.replace else []
        )
        agents.sort(key=lambda agent: agent.name in self._caller.pool.slow)
        said = await self._caller.ask(question, agents)
        self._check_tree("while the chair wrote")
        if isinstance(said, Statement):
            return with_chair_notes(result, said.reply, said.agent)
        self.warnings.append(f"no chair answered, so the synthesis has no summary: {said.reason}")
        return result.copy_with(over_budget=said.kind == "budget")

    def _cross_question(
        self,
        own: Statement[Review],
        agent: AgentSpec,
        blind: Round[Review],
        nameless: Sequence[Finding],
        unsigned: Callable[[str], str],
    ) -> Question[Cross]:
        prompts = self._prompts
        prefix = prompts.prefixes[own.part]
        findings = [f for f in nameless if any(claim.part == own.part for claim in f.members)]
        others = [said for said in blind.complete if said.part == own.part and said is not own]
        seats = [seat.name for seat in self._council.seats]
        answers = open_answers(prompts.spec.artifact, blind)
        letters = lettered(answers, own.seat, self._run.id)
        task = prompts.writer.cross(
            own.reply.copy_with(summary=unsigned(own.reply.summary)),
            [finding.id for finding in findings if own.seat in finding.raised_by],
            [unsigned(said.reply.summary) for said in others],
            findings,
            answers={letter: unsigned(answers[seat]) for letter, seat in letters.items()},
            lens=lens_for(seats.index(own.seat)),
            absent=len(blind.missing),
            seed=f"{self._run.id} {own.seat}",
            room=prompts.room_after(prefix) - size(prompts.sight(agent)),
        )
        crowded = "round 2 had room only for the findings' headlines, or for the highest ranked"
        if task.shortened and crowded not in self.warnings:
            self.warnings.append(crowded)
        shown = [finding for finding in findings if finding.id in task.shown]

        def read_cross(reply: str, given: Sequence[str] = ()) -> Cross:
            return checked_cross(parse_cross(reply, given), own.reply.vote, shown)

        digest = _digest(own.agent, *_headlines(findings), *answers)
        return SeatQuestion(
            key=f"cross.{own.seat}.{own.part}.{digest}",
            stage="cross",
            seat=own.seat,
            prefix=prefix,
            task=task.text,
            parse=read_cross,
            prompts=prompts,
            lookups=self._lookups,
            part=own.part,
            perspective=own.seat if self._council.seats[0].perspective else None,
            vocabulary=prompts.vocabulary(findings=task.shown),
        )

    async def _run_round(
        self, number: int, asked: Sequence[Asked[Said]], absent: dict[str, str]
    ) -> Round[Said]:
        """Nothing that a seat says can be read until every seat has answered or is missing."""
        self._caller.pool.listener(StageBegan("review" if number == 1 else "cross"))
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
        for absence in (outcome for outcome in outcomes if isinstance(outcome, NoAnswer)):
            missing.setdefault(absence.seat, absence.reason)
            if absence.kind == "budget":
                self.over_budget = absence.reason
        keys = {question.key for question, _ in asked}
        unfit = (
            e for e in self._caller.journal.entries if e.key in keys and e.failure == "invalid"
        )
        unreadable = frozenset(entry.call.seat for entry in unfit).intersection(missing)
        statements = [said for said in outcomes if isinstance(said, Statement)]
        answers = Round(number, statements, missing, unreadable)
        self._check_tree(f"during round {number}")
        self._publish(answers)
        return answers

    def _has_answered(self, question: Question[Said]) -> bool:
        return self._caller.journal.answer(question.key) is not None

    def _publish(self, answers: Round[Said]) -> None:
        for seat in dict.fromkeys(said.seat for said in answers.complete):
            publish(self._run, answers.number, seat, "\n\n".join(s.text for s in answers.by(seat)))

        def closed(manifest: Manifest) -> Manifest:
            families = manifest.families | {said.seat: said.family for said in answers.complete}
            known = manifest.copy_with(families=families)
            return known.with_seats(self._run, manifest.seats, 2).with_missing(
                answers.number, answers.missing
            )

        amend(self._run, closed)
        record_checksums(self._run)

    def _anonymiser(self, blind: Round[Review]) -> Anonymiser:
        names = {
            name for agent in self._council.pool for name in (agent.name, agent.model, agent.family)
        }
        names |= {said.model for said in blind.statements} | {s.name for s in self._council.seats}
        ordinary = {"self", "local", UNKNOWN_FAMILY}
        return Anonymiser(set(filter(None, names)) - ordinary, ordinary, self._prompts.material)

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
