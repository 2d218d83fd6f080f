"""The one screen that ends a run. Text goes in as `Text`, so nothing in it is taken for markup."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from council.core.findings import Finding, Measurement
from council.core.loop_result import LoopResult
from council.core.preview import Preview
from council.core.result import Result, SeatResult
from council.core.text import count, one_line, printable
from council.findings.figures import mark_unverified
from council.reports import wording
from council.reports.caveats import caveats, not_reviewed

COLOURS = {
    **dict.fromkeys(("APPROVE", "approved", "approve", "fixed"), "green"),
    "ANSWER": "cyan",
    **dict.fromkeys(("ITERATE", "exhausted", "stalled", "major", "object", "retrying"), "yellow"),
    **dict.fromkeys(("REJECT", "blocker"), "red"),
    **dict.fromkeys(("BLOCKED", "blocked", "cancelled", "missing"), "magenta"),
}
_FINDINGS_IN_FULL = 5
_MOST_FINDINGS = 20
_MOST_CAVEATS = 12

Cell = str | Text


def plain(text: str, style: str = "", limit: int | None = None) -> Text:
    return Text(one_line(text, limit), style)


def grid(rows: Iterable[Sequence[Cell]], headers: Sequence[str] = ()) -> Table:
    """Columns without lines. The last one wraps."""
    cells = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    table = Table(box=None, pad_edge=False, show_header=bool(headers), header_style="dim")
    for title in headers or [""] * max(map(len, cells), default=0):
        table.add_column(title, overflow="fold")
    for row in cells:
        table.add_row(*row)
    return table


def screen(outcome: Result | LoopResult) -> RenderableType:
    return Group(*(_council(outcome) if isinstance(outcome, Result) else _loop(outcome)))


def _council(result: Result) -> Iterator[RenderableType]:
    yield _banner(wording.heading(result), COLOURS[result.heading], wording.reason(result))
    if result.summary and not result.recommendation:
        yield from (Text(), _said(f"Chair: {result.summary}", result, limit=1500))
    yield from _answers(result)
    yield from _section("Options", wording.options(result))
    yield from _section(
        f"Since the last review: {wording.since_last_review(result)}",
        [
            (plain(earlier.id, "bold"), plain("fixed", COLOURS["fixed"]), plain(earlier.title))
            for earlier in result.earlier
            if earlier.state == "fixed"
        ],
        even_if_empty=result.continues is not None,
    )
    grounds = result.dismissed_grounds
    yield from _findings("Dismissed, and the only ground for objection", grounds, result)
    yield from _findings("Findings", result.open_findings, result)
    if folded := sum(f.dismissed for f in wording.findings_of(result)) - len(grounds):
        yield Text(f"{folded} that you dismissed earlier: council show --format markdown", "dim")
    seats = [(s.name, plain(s.agent, "dim"), _vote(s, result)) for s in result.seats]
    yield from _section("Seats" if result.answers else "Votes", seats)
    dissent = [(s.name, _said(s.grounds, result)) for s in wording.dissenters(result)]
    yield from _section("Dissent", dissent)
    yield from _section("Decisions", list(_decisions(result)))
    yield from _section(
        "Questions",
        [
            ("?", Text.assemble(_said(question, result, limit=None), (f" ({seats})", "dim")))
            for question, seats in wording.questions(result).items()
        ],
    )
    yield from _closing(result, result.checks, caveats(result))


def _said(
    text: str, outcome: Result | LoopResult, style: str = "", limit: int | None = 600
) -> Text:
    """A model's words."""
    return plain(mark_unverified(one_line(text, limit), wording.unverified_in(outcome)), style)


def _answers(result: Result) -> Iterator[RenderableType]:
    def whole(text: str) -> Padding:
        return Padding(Text(mark_unverified(printable(text).strip(), result.unverified)), (0, 2))

    if result.recommendation:
        yield from (Text(), Text("Recommendation", "bold"), whole(result.recommendation))
    if result.answers:
        yield from (Text(), Text("Answers, best first", "bold"))
    for answer in result.answers:
        yield from (plain(f"{answer.rank}. {answer.seat}", "cyan"), whole(answer.answer))


def _vote(seat: SeatResult, result: Result) -> Text:
    lines = [plain(wording.position(seat, result), COLOURS[seat.vote or "missing"])]
    lines += [plain(seat.vote_note)] if seat.vote_note else []
    lines += [plain(read, "dim")] if (read := wording.reading(seat)) else []
    return Text("\n").join(lines)


def _decisions(result: Result) -> Iterator[Sequence[Cell]]:
    for number, decision in enumerate(result.decisions, 1):
        yield f"{number}.", _said(decision.question, result, "bold")
        yield (
            "",
            _said(f"→ {decision.recommendation} (owner: {decision.owner})", result, limit=None),
        )


def _loop(loop: LoopResult) -> Iterator[RenderableType]:
    yield _banner(loop.status.upper(), COLOURS[loop.status], loop.reason)
    yield from _section(
        "Iterations",
        [(f"{i.number}.", i.outcome, plain(wording.movement(i), "dim")) for i in loop.history],
    )
    closed = [(plain("✓", "green"), title) for each in loop.history for title in each.closed]
    yield from _section("Closed", closed[:_MOST_FINDINGS])
    yield from _findings("Still open", [f for f in loop.open_findings if not f.dismissed], loop)
    yield from _closing(loop, loop.checks, loop.warnings)


def _banner(title: str, colour: str, reason: str) -> Text:
    return Text.assemble((f" {title} ", f"bold black on {colour}"), " ", one_line(reason))


def _section(
    title: str, rows: Sequence[Sequence[Cell]], even_if_empty: bool = False
) -> Iterator[RenderableType]:
    if rows or even_if_empty:
        yield from (Text(), Text(title, "bold"))
    if rows:
        yield grid(rows)


def _findings(
    title: str, findings: Sequence[Finding], outcome: Result | LoopResult
) -> Iterator[RenderableType]:
    rows = []
    for rank, finding in enumerate(findings[:_MOST_FINDINGS]):
        title_line = _said(finding.title, outcome, "bold", limit=200)
        if age := wording.age(finding, outcome):
            title_line = Text.assemble((f"{age.capitalize()}: ", "magenta"), title_line)
        if rank < _FINDINGS_IN_FULL or finding.severity != "minor":
            lines = [title_line, *_particulars(finding, outcome)]
            lines += [Text()] if finding is not findings[-1] else []
        else:
            lines = [Text.assemble(title_line, " ", plain(finding.place, "cyan"))]
        severity = plain(finding.severity, COLOURS.get(finding.severity, "dim"))
        rows.append((plain(finding.id, "bold"), severity, Text("\n").join(lines)))
    yield from _section(title, rows)
    if (rest := len(findings) - _MOST_FINDINGS) > 0:
        yield Text(f"{rest} more: council show --format markdown", "dim")


def _particulars(finding: Finding, outcome: Result | LoopResult) -> Iterator[Text]:
    quote = f"“{one_line(finding.quote, 140)}”" if finding.quote else ""
    if finding.place or quote:
        yield plain(f"{finding.place} {quote}", "cyan")
    if finding.detail:
        yield _said(finding.detail, outcome)
    for cited in finding.see:
        # The lines around it are in the synthesis and on the page.
        place = plain(f"see {cited.path}:{cited.line}", "cyan")
        yield Text.assemble(place, " ", plain(cited.cited_line, "dim", limit=100))
    if finding.fix:
        yield Text.assemble(("Fix: ", "green"), _said(finding.fix, outcome, limit=1000))
    for view, why in wording.doubts(finding):
        yield Text.assemble(plain(f"{view}:", "yellow"), " ", _said(why, outcome, limit=400))
    if finding.dismissal:
        yield plain(f"Dismissed: {finding.dismissal}")
    yield plain(f"{wording.support(finding)}; {wording.evidence(finding)}", "dim")


def _closing(
    outcome: Result | LoopResult, checks: Sequence[Measurement], notes: Sequence[str]
) -> Iterator[RenderableType]:
    yield from _section("Checks", [(plain(c.command, limit=100), c.ending) for c in checks])
    if (rest := len(notes) - _MOST_CAVEATS) > 0:
        notes = [*notes[:_MOST_CAVEATS], f"and {rest} more, in SYNTHESIS.md"]
    yield from _section(
        "Caveats", [(plain("!", "yellow"), plain(note, limit=500)) for note in notes]
    )
    # By now the first line may have scrolled away.
    word = wording.heading(outcome) if isinstance(outcome, Result) else outcome.status.upper()
    yield from (Text(), Text(f"{word} after {wording.spending(outcome.usage)}", "dim"))


def footer(outcome: Result | LoopResult) -> list[str]:
    """Lines that are never wrapped, so that they can be copied."""
    places = {"Run": outcome.dir or outcome.run_id}
    if isinstance(outcome, LoopResult):
        places |= wording.products(outcome)
    lines = [*(f"{name}: {place}" for name, place in places.items()), wording.next_step(outcome)]
    return [one_line(line) for line in lines if line]


def dry_run(preview: Preview) -> str:
    """The prompts come first, so that what is left on the screen is the seating and the cost."""
    lines = []
    for number, prefix in enumerate(preview.prefixes, 1):
        part = f" of part {number}" if len(preview.prefixes) > 1 else ""
        lines += [f"==== Every prompt{part} begins ====", prefix]
    for seat in preview.seats:
        lines += [f"==== Then, for {seat.name} ====", seat.task]
    lines.append(f"==== A dry run on {one_line(preview.artifact)}. Nothing was called ====")
    width = max(len(seat.name) for seat in preview.seats)
    for seat in preview.seats:
        model = f", {seat.model}" if seat.model and seat.model not in seat.agent else ""
        lines.append(f"{seat.name:{width}}  {seat.agent} ({seat.family}{model})")
    lines.append(f"{'chair':{width}}  {preview.chair or 'none'}")
    families = "1 family" if preview.min_families == 1 else f"{preview.min_families} families"
    lines.append(
        f"APPROVE needs {count(preview.threshold, 'approval')}, and replies from {families}."
    )
    lines += _beyond_the_artifact(preview)
    lines += map(one_line, not_reviewed(preview.left_out))
    lines += [f"warning: {one_line(warning)}" for warning in preview.warnings]
    return printable("\n".join([*lines, preview.estimate]))


def _beyond_the_artifact(preview: Preview) -> Iterator[str]:
    if preview.related:
        yield f"Related code, {count(preview.related_bytes, 'byte')}:"
        places: dict[str, list[str]] = {}
        for path, _, span in (place.rpartition(":") for place in preview.related):
            places.setdefault(path, []).append(span)
        yield from (f"  {one_line(path)}:{', '.join(spans)}" for path, spans in places.items())
    else:
        yield "Related code: none."
    if preview.lookups:
        times = count(preview.lookups, "time")
        yield f"Look-ups: each seat may ask for more code {times} in a round, at one call each."
    else:
        yield "Look-ups: none."
