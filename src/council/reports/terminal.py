"""The one screen that ends a run. Text goes in as `Text`, so nothing in it is taken for markup."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from council.core.findings import Finding, Measurement
from council.core.loop_result import LoopResult
from council.core.preview import Preview
from council.core.result import Result
from council.core.text import count, one_line, printable
from council.findings.figures import mark_unverified
from council.reports import wording

COLOURS = {
    **dict.fromkeys(("APPROVE", "approved", "approve"), "green"),
    **dict.fromkeys(("ITERATE", "exhausted", "stalled", "major", "object"), "yellow"),
    **dict.fromkeys(("REJECT", "blocker"), "red"),
    **dict.fromkeys(("BLOCKED", "blocked", "cancelled", "missing"), "magenta"),
}
_TOP_FINDINGS = 5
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
    def said(text: str, style: str = "", limit: int = 300) -> Text:
        return plain(mark_unverified(one_line(text, limit), result.unverified), style)

    yield _banner(wording.heading(result), COLOURS[result.verdict], result.reason)
    if result.summary:
        yield from (Text(), said(f"Chair: {result.summary}", limit=700))
    yield from _findings("Findings", result.findings, result.unverified)
    yield from _section(
        "Votes",
        [
            (
                seat.name,
                plain(seat.agent, "dim"),
                plain(wording.position(seat), COLOURS[seat.vote or "missing"]),
            )
            for seat in result.seats
        ],
    )
    yield from _section(
        "Dissent", [(s.name, said(s.summary or "")) for s in wording.dissenters(result)]
    )
    yield from _section(
        "Decisions",
        [
            (
                f"{number}.",
                Text("\n").join(
                    [said(d.question, "bold"), said(f"→ {d.recommendation} (owner: {d.owner})")]
                ),
            )
            for number, d in enumerate(result.decisions, 1)
        ],
    )
    asked = [(seat.name, said(question)) for seat in result.seats for question in seat.questions]
    yield from _section("Questions", [] if result.chair else asked[:_TOP_FINDINGS])
    yield from _closing(result, result.checks, wording.caveats(result))


def _loop(loop: LoopResult) -> Iterator[RenderableType]:
    yield _banner(loop.status.upper(), COLOURS[loop.status], loop.reason)
    yield from _section(
        "Iterations",
        [(f"{i.number}.", i.outcome, plain(wording.movement(i), "dim")) for i in loop.history],
    )
    yield from _findings("Still open", loop.open_findings, ())
    yield from _closing(loop, loop.checks, loop.warnings)


def _banner(title: str, colour: str, reason: str) -> Text:
    return Text.assemble((f" {title} ", f"bold black on {colour}"), " ", one_line(reason))


def _section(title: str, rows: Sequence[Sequence[Cell]]) -> Iterator[RenderableType]:
    if rows:
        yield from (Text(), Text(title, "bold"), grid(rows))


def _findings(
    title: str, findings: Sequence[Finding], unverified: Collection[str]
) -> Iterator[RenderableType]:
    live = [finding for finding in findings if not finding.dismissed]
    yield from _section(
        title,
        [
            (
                plain(f.id, "bold"),
                plain(f.severity, COLOURS.get(f.severity, "dim")),
                _finding(f, unverified),
            )
            for f in live[:_TOP_FINDINGS]
        ],
    )
    unseen = {
        "more": len(live) - _TOP_FINDINGS,
        "that you dismissed earlier": len(findings) - len(live),
    }
    if rest := " and ".join(f"{number} {what}" for what, number in unseen.items() if number > 0):
        yield Text(f"{rest}: council show --format markdown", "dim")


def _finding(finding: Finding, unverified: Collection[str]) -> Text:
    lines = [plain(mark_unverified(one_line(finding.title, 200), unverified), "bold")]
    quote = f"“{one_line(finding.quote, 140)}”" if finding.quote else ""
    if finding.place or quote:
        lines.append(plain(f"{finding.place} {quote}", "cyan"))
    if finding.detail:
        lines.append(plain(mark_unverified(one_line(finding.detail, 220), unverified)))
    lines.append(plain(f"{wording.support(finding)}; {wording.evidence(finding)}", "dim"))
    return Text("\n").join(lines)


def _closing(
    outcome: Result | LoopResult, checks: Sequence[Measurement], caveats: Sequence[str]
) -> Iterator[RenderableType]:
    yield from _section("Checks", [(plain(c.command, limit=100), c.ending) for c in checks])
    rest = [f"and {len(caveats) - _MOST_CAVEATS} more, in SYNTHESIS.md"] * (
        len(caveats) > _MOST_CAVEATS
    )
    notes = [*caveats[:_MOST_CAVEATS], *rest]
    yield from _section(
        "Caveats", [(plain("!", "yellow"), plain(note, limit=500)) for note in notes]
    )
    yield from (Text(), Text(wording.spending(outcome.usage), "dim"))


def footer(outcome: Result | LoopResult) -> list[str]:
    """Lines that are never wrapped, so that they can be copied."""
    places = {"Run": outcome.dir}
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
    lines += [f"not reviewed: {one_line(file.path)} ({file.reason})" for file in preview.left_out]
    lines += [f"warning: {one_line(warning)}" for warning in preview.warnings]
    return printable("\n".join([*lines, preview.estimate]))
