"""`SYNTHESIS.md`, which is also what `--format markdown` prints."""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator

from council.core.findings import Finding, Measurement, Status
from council.core.loop_result import LoopResult
from council.core.result import Result
from council.core.text import count, one_line, printable
from council.findings.figures import mark_unverified
from council.reports import wording
from council.reports.caveats import caveats

_ACTIVE = re.compile(
    r"(?P<span>(?<!`)`[^`]+`(?!`))|(?P<name>(?<![^\W_])(?:@[\w/-]*)+|__\w+__)|[\\`<\[\]*]|&(?=#?\w+;)"
)
_CODE_OR_TABLE = re.compile(
    r"(?ms)^ *(`{3,}|~{3,})[^\n`]*\n(.*?)(?:^ *\1 *$|\Z)|((?:^ *\|[^\n]*\n?)+)"
)
# What could open a heading, a fence or a table at the start of a line, in a list or a quote too.
_OPENS_A_BLOCK = re.compile(r"^((?:[>+-] +|>|\d+[.)] +)*)(#|~~~|[-=|:][-=|: ]*$)")
_EMPHASIS = re.compile(r"\\\*\\\*(\w[\w ,.:'-]*)\\\*\\\*")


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


def paragraphs(text: str, unverified: Collection[str] = ()) -> str:
    """A long untrusted text, whole, with its paragraphs, lists and code."""
    text, at, blocks = printable(text), 0, []
    for code in _CODE_OR_TABLE.finditer(text):
        blocks += [_lines(text[at : code.start()], unverified), fenced(code[2] or code[3] or "")]
        at = code.end()
    return "\n\n".join(filter(None, [*blocks, _lines(text[at:], unverified)]))


def _lines(text: str, unverified: Collection[str]) -> str:
    lines = []
    for line in text.split("\n"):
        indent = " " * (len(line) - len(line.lstrip()))
        inert = _EMPHASIS.sub(r"**\1**", inline(re.sub(r"^\s*\* ", "- ", line), unverified))
        inert = re.sub(r"^#+ (.+)", r"**\1**", inert)
        lines.append(indent + _OPENS_A_BLOCK.sub(r"\1\\\2", inert))
    return "\n".join(lines).strip()


def synthesis(outcome: Result | LoopResult) -> str:
    blocks = _council(outcome) if isinstance(outcome, Result) else _loop(outcome)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _council(result: Result) -> Iterator[str]:
    unverified = result.unverified
    yield f"# {wording.heading(result)}: {inline(result.artifact.name)}"
    if result.answers:
        yield from _answers(result)
    else:
        yield f"**Why:** {inline(wording.reason(result))}."
    if result.summary and not result.recommendation:
        yield f"**The chair ({inline(result.chair or '')}):** {inline(result.summary, unverified)}"
    options = wording.options(result)
    yield _section("Options", (f"- {key} {inline(text)} ({votes})" for key, text, votes in options))
    yield _section("Since the last review", _progress(result))
    yield from _findings(result)
    yield _section(
        "Questions",
        (
            f"- {seats}: {inline(question, unverified)}"
            for question, seats in wording.questions(result).items()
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
    yield _section("Caveats", (f"- Note: {inline(note)}" for note in caveats(result)))
    rounds = count(result.rounds, "round")
    yield f"Run {inline(result.run_id)}: {rounds}, {wording.spending(result.usage)}."


def _section(title: str, items: Iterable[str], empty: str = "") -> str:
    body = "\n".join(items) or empty
    return f"## {title}\n\n{body}" if body else ""


def _answers(result: Result) -> Iterator[str]:
    yield _section("Recommendation", [paragraphs(result.recommendation or "", result.unverified)])
    yield f"## Answers, best first\n\n{inline(wording.reason(result))}."
    for answer in result.answers:
        yield f"### {answer.rank}. {answer.seat}"
        yield paragraphs(answer.answer, result.unverified)


def _progress(result: Result) -> Iterator[str]:
    if counts := wording.since_last_review(result):
        yield f"{counts}."
    for earlier in result.earlier:
        if earlier.state == "fixed":
            yield f"- **{earlier.id}** is fixed: {inline(earlier.title)}"


def _findings(result: Result) -> Iterator[str]:
    def described(findings: Iterable[Finding]) -> Iterator[str]:
        return (_finding(finding, result) for finding in findings)

    def headlines(findings: Iterable[Finding]) -> Iterator[str]:
        return (f"- {headline(finding, result)}{_dismissal(finding)}" for finding in findings)

    live = [finding for finding in result.findings if not finding.dismissed]
    grounds = result.dismissed_grounds
    outvoted = [f for f in live if f.severity == "blocker" and result.verdict == "APPROVE"]
    yield _section("Outvoted blockers", headlines(outvoted))
    yield _section("Dismissed, and the only ground for objection", described(grounds))
    # An answer to an open question is not expected to have findings, so their absence is no news.
    for title, items, empty in (
        ("Decisions", _decisions(result), "None needs a person's judgement."),
        ("Agreed", described(_with(live, "agreed")), "No finding is held by every seat."),
        ("Disagreed", described(_with(live, "disputed")), "No finding is disputed."),
    ):
        yield _section(title, items, "" if result.answers else empty)
    yield _section("Neither agreed nor disputed", described(_with(live, "open")))
    yield _section(
        "Unanswered",
        described(finding for finding in result.unanswered if not finding.dismissed),
    )
    folded = (f for f in wording.findings_of(result) if f.dismissed and f not in grounds)
    yield _section("Dismissed earlier", headlines(folded))


def _with(findings: Iterable[Finding], status: Status) -> list[Finding]:
    return [finding for finding in findings if finding.status == status]


def _decisions(result: Result) -> Iterator[str]:
    for number, decision in enumerate(result.decisions, 1):
        about = f" ({', '.join(decision.findings)})" if decision.findings else ""
        yield f"{number}. **{inline(decision.question, result.unverified)}**{about}"
        yield f"   - Recommended by the chair: {inline(decision.recommendation, result.unverified)}"
        yield f"   - Owner: {inline(decision.owner)}"


def headline(finding: Finding, outcome: Result | LoopResult) -> str:
    place = f"at {inline(finding.place)}" if finding.place else None
    facts = ", ".join(filter(None, [finding.severity, wording.age(finding, outcome), place]))
    return f"**{finding.id}** ({facts}) {inline(finding.title, wording.unverified_in(outcome))}"


def _dismissal(finding: Finding) -> str:
    return f" (dismissed: {inline(finding.dismissal)})" if finding.dismissal else ""


def _finding(finding: Finding, outcome: Result | LoopResult) -> str:
    body = textwrap.indent(particulars(finding, wording.unverified_in(outcome)), "  ")
    return f"- {headline(finding, outcome)}{_dismissal(finding)}\n{body}"


def particulars(finding: Finding, unverified: Collection[str]) -> str:
    """One wording of a finding, as a list. The other seats' wordings are in the JSON."""
    said = [
        ("Why", finding.detail),
        ("Fix", finding.fix),
        *wording.doubts(finding),
        ("The chair on the trade-off", finding.tradeoff),
    ]
    lines = [f"- {label}: {inline(text, unverified)}" for label, text in said if text]
    owner = f". Owner: {inline(finding.owner)}" if finding.owner else ""
    lines.append(f"- Support: {wording.support(finding)}{owner}")
    lines.append(f"- Evidence: {wording.evidence(finding)}")
    if finding.quote:
        lines.append(fenced(finding.quote, "  "))
    for cited in finding.see:
        lines.append(f"- See {inline(f'{cited.path}:{cited.line}')}")
        lines += [fenced(cited.numbered, "  ")] if cited.text else []
    if proof := finding.reproduction:
        lines.append(f"- The script of {proof.seat}: {inline(proof.explanation)}")
        lines.append(fenced(f"{proof.on_change.command}\n---\n{proof.on_change.output}", "  "))
    return "\n".join(lines)


def _seats(result: Result) -> Iterator[str]:
    """A seat's summary is left out where its findings or its answer say the same."""
    heard = {seat for f in result.findings if f.severity != "minor" for seat in f.raised_by}
    heard |= {answer.seat for answer in result.answers}
    heard -= {seat.name for seat in wording.dissenters(result)}
    for seat in result.seats:
        who = f"**{seat.name}** ({inline(seat.agent)}, {inline(seat.family)})"
        facts = filter(
            None, [wording.position(seat, result), seat.vote_note, wording.reading(seat)]
        )
        summary = "" if seat.name in heard else seat.grounds
        yield f"- {who}: {inline('; '.join(facts))}. {inline(summary, result.unverified)}".rstrip()


def _check(check: Measurement) -> str:
    output = "" if check.passed or not check.output else f"\n{fenced(check.output, '  ')}"
    return f"- The check {inline(check.command)} {check.ending}{output}"


def _loop(loop: LoopResult) -> Iterator[str]:
    yield f"# {loop.kind}, {loop.status}: {inline(one_line(loop.task, 200))}"
    yield f"**Why:** {inline(loop.reason)}."
    yield "\n".join(f"- {name}: {inline(place)}" for name, place in wording.products(loop).items())
    if loop.merge:
        yield f"To merge it:\n\n{fenced(loop.merge)}"
    yield _section(
        "Stories", (f"- [{'x' if s.done else ' '}] Story: {inline(s.title)}" for s in loop.stories)
    )
    yield _section("Iterations", _iterations(loop))
    yield _section("Still open", (_finding(finding, loop) for finding in loop.open_findings))
    yield _section("Checks", map(_check, loop.checks))
    yield _section("Caveats", (f"- Note: {inline(note)}" for note in loop.warnings))
    yield f"Run {inline(loop.run_id)}: {wording.spending(loop.usage)}."


def _iterations(loop: LoopResult) -> Iterator[str]:
    for iteration in loop.history:
        yield f"{iteration.number}. {inline(iteration.outcome)}. {wording.movement(iteration)}"
        yield from (f"   - Opened: {inline(title)}" for title in iteration.opened)
        yield from (f"   - Closed: {inline(title)}" for title in iteration.closed)
