"""`SYNTHESIS.md`, which is also what `--format markdown` prints."""

import re
from collections.abc import Collection, Iterable, Iterator

from council.core.findings import Finding, Measurement
from council.core.loop_result import LoopResult
from council.core.result import Result
from council.core.text import count, one_line, printable
from council.findings.figures import mark_unverified
from council.reports import wording

_ACTIVE = re.compile(
    r"(?P<span>(?<!`)`[^`]+`(?!`))|(?P<name>(?<![^\W_])(?:@[\w/-]*)+|__\w+__)|[\\`<\[\]*]|&(?=#?\w+;)"
)


def inline(text: str, unverified: Collection[str] = ()) -> str:
    """Untrusted text that keeps its code spans, and can make no tag, link or mention."""

    def inert(found: re.Match[str]) -> str:
        return found["span"] or (f"`{found[0]}`" if found["name"] else f"\\{found[0]}")

    return _ACTIVE.sub(inert, mark_unverified(one_line(text), unverified))


def fenced(text: str, indent: str = "") -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in ["", *re.findall("`+", text)]))
    return "\n".join(
        indent + line for line in [fence, *printable(text).strip("\n").split("\n"), fence]
    )


def synthesis(outcome: Result | LoopResult) -> str:
    blocks = _council(outcome) if isinstance(outcome, Result) else _loop(outcome)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _council(result: Result) -> Iterator[str]:
    unverified = result.unverified
    yield f"# {wording.heading(result)}: {inline(result.artifact.name)}"
    yield f"**Why:** {inline(result.reason)}."
    if result.summary:
        yield f"**The chair ({inline(result.chair or '')}):** {inline(result.summary, unverified)}"
    live = [finding for finding in result.findings if not finding.dismissed]
    outvoted = [f for f in live if f.severity == "blocker" and result.verdict == "APPROVE"]
    yield _section(
        "Outvoted blockers", (f"- **{f.id}** {_headline(f, unverified)}" for f in outvoted)
    )
    yield _section("Decisions", _decisions(result), "None needs a person's judgement.")
    for title, status, empty in (
        ("Agreed", "agreed", "No finding is held by every seat."),
        ("Disagreed", "disputed", "No finding is disputed."),
        ("Neither agreed nor disputed", "open", ""),
    ):
        yield _section(title, (_finding(f, unverified) for f in live if f.status == status), empty)
    yield _section(
        "Dismissed earlier",
        (
            f"- **{f.id}** {_headline(f, unverified)} Your reason: {inline(f.dismissal or '')}"
            for f in result.findings
            if f.dismissed
        ),
    )
    yield _section(
        "Reviews in prose, without a vote",
        (
            f"- **{review.seat}**, round {review.round}: {inline(review.text, unverified)}"
            for review in result.prose
        ),
    )
    yield _section("Seats", _seats(result))
    yield _section("Checks", map(_check, result.checks))
    yield _section("Caveats", (f"- Note: {inline(note)}" for note in wording.caveats(result)))
    rounds = count(result.rounds, "round")
    yield f"Run {inline(result.run_id)}: {rounds}, {wording.spending(result.usage)}."


def _section(title: str, items: Iterable[str], empty: str = "") -> str:
    body = "\n".join(items) or empty
    return f"## {title}\n\n{body}" if body else ""


def _decisions(result: Result) -> Iterator[str]:
    for number, decision in enumerate(result.decisions, 1):
        about = f" ({', '.join(decision.findings)})" if decision.findings else ""
        yield f"{number}. **{inline(decision.question, result.unverified)}**{about}"
        yield f"   - Recommended by the chair: {inline(decision.recommendation, result.unverified)}"
        yield f"   - Owner: {inline(decision.owner)}"
    for seat in result.seats if result.chair is None else []:
        yield from (f"- {seat.name} asks: {inline(q, result.unverified)}" for q in seat.questions)


def _headline(finding: Finding, unverified: Collection[str]) -> str:
    place = f", at {inline(finding.place)}" if finding.place else ""
    title = inline(finding.title, unverified)
    return f"({finding.severity}{place}) {title} ({wording.support(finding)})."


def _finding(finding: Finding, unverified: Collection[str]) -> str:
    lines = [f"- **{finding.id}** {_headline(finding, unverified)}"]
    for claim in finding.members:
        said = [claim.title if claim.title != finding.title else None, claim.detail]
        said.append(claim.fix and f"Fix: {claim.fix}")
        if any(said):
            lines.append(f"  - {claim.seat}: {inline(' — '.join(filter(None, said)), unverified)}")
    lines += [
        f"  - {stance.seat} {stance.stance}s: {inline(stance.reason, unverified)}"
        for stance in finding.stances
        if finding.status == "disputed"
    ]
    if finding.tradeoff:
        lines.append(f"  - The chair on the trade-off: {inline(finding.tradeoff, unverified)}")
    if finding.owner:
        lines.append(f"  - Owner: {inline(finding.owner)}")
    lines.append(f"  - Evidence: {wording.evidence(finding)}")
    if finding.quote:
        lines.append(fenced(finding.quote, "    "))
    if proof := finding.reproduction:
        lines.append(f"  - The script of {proof.seat}: {inline(proof.explanation)}")
        lines.append(fenced(f"{proof.on_change.command}\n---\n{proof.on_change.output}", "    "))
    return "\n".join(lines)


def _seats(result: Result) -> Iterator[str]:
    for seat in result.seats:
        who = f"**{seat.name}** ({inline(seat.agent)}, {inline(seat.family)})"
        summary = f" {inline(seat.summary, result.unverified)}" if seat.summary else ""
        yield f"- {who}: {inline(wording.position(seat))}.{summary}"


def _check(check: Measurement) -> str:
    output = "" if check.passed or not check.output else f"\n{fenced(check.output, '  ')}"
    return f"- The check {inline(check.command)} {check.ending}{output}"


def _loop(loop: LoopResult) -> Iterator[str]:
    yield f"# {loop.kind}, {loop.status}: {inline(one_line(loop.task, 200))}"
    yield f"**Why:** {inline(loop.reason)}."
    yield "\n".join(f"- {name}: {inline(place)}" for name, place in wording.products(loop).items())
    yield _section(
        "Stories", (f"- [{'x' if s.done else ' '}] Story: {inline(s.title)}" for s in loop.stories)
    )
    yield _section("Iterations", _iterations(loop))
    yield _section("Still open", (_finding(finding, ()) for finding in loop.open_findings))
    yield _section("Checks", map(_check, loop.checks))
    yield _section("Caveats", (f"- Note: {inline(note)}" for note in loop.warnings))
    yield f"Run {inline(loop.run_id)}: {wording.spending(loop.usage)}."


def _iterations(loop: LoopResult) -> Iterator[str]:
    for iteration in loop.history:
        yield f"{iteration.number}. {inline(iteration.outcome)}. {wording.movement(iteration)}"
        yield from (f"   - Opened: {inline(title)}" for title in iteration.opened)
        yield from (f"   - Closed: {inline(title)}" for title in iteration.closed)
