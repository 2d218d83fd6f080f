"""The report as one page. It has no script and loads nothing, and its policy forbids both."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from council.core.findings import Finding
from council.core.loop_result import LoopResult
from council.core.result import Call, Result
from council.core.text import dollars, printable
from council.findings.figures import mark_unverified
from council.reports import wording
from council.reports.caveats import caveats
from council.reports.listing import listings


@dataclass(frozen=True)
class FullReview:
    seat: str
    round: int
    text: str


@dataclass(frozen=True)
class PageData:
    """All that the page shows. For a loop, `result` is its last council."""

    result: Result | None
    artifact: str = ""
    reviews: Sequence[FullReview] = ()
    loop: LoopResult | None = None
    calls: Sequence[Call] = ()


@dataclass(frozen=True)
class _Bar:
    call: Call
    left: float
    width: float


def page(data: PageData) -> str:
    result = data.result
    unverified = result.unverified if result else []
    reader = MarkdownIt("commonmark", {"html": False}).enable("table")
    reader.disable(["link", "image", "autolink", "reference", "lheading"])
    # A model's heading must not pass for one of the page's own.
    reader.add_render_rule("heading_open", lambda *_: "<p><b>")
    reader.add_render_rule("heading_close", lambda *_: "</b></p>")
    spans = MarkdownIt("zero").enable("backticks")  # `__init__` in a title is not bold type.
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("page")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "said": lambda text: Markup(
            spans.renderInline(mark_unverified(printable(text), unverified))
        ),
        "prose": lambda text: Markup(reader.render(printable(text))),
        "answer": lambda text: Markup(reader.render(mark_unverified(printable(text), unverified))),
        "dollars": dollars,
    }
    shown = []
    if result and data.artifact:
        subject = result.artifact
        live = [finding for finding in result.findings if not finding.dismissed]
        shown = listings(data.artifact, subject.kind == "diff", subject.name, live)
    return environment.get_template("page.html").render(
        result=result,
        run=data.loop,
        reviews=data.reviews,
        listings=shown,
        placed={f.id for listing in shown for line in listing.lines for f in line.findings},
        bars=_timeline(data.calls),
        caveats=data.loop.warnings if data.loop else caveats(result) if result else [],
        wording=wording,
        role=_role,
    )


def _role(finding: Finding, seat: str) -> str:
    raised = seat in finding.raised_by
    if seat in finding.disputed_by:
        return "conceded" if raised else "disputed"
    if seat in finding.held_by:
        return "raised" if raised else "agreed"
    is_unsure = any(s.seat == seat and s.stance == "unsure" for s in finding.stances)
    return "unsure" if is_unsure else ""


def _timeline(calls: Sequence[Call]) -> list[_Bar]:
    ordered = sorted(calls, key=lambda call: call.started_at)
    starts = [(call.started_at - ordered[0].started_at).total_seconds() for call in ordered]
    span = (
        max((at + call.seconds for at, call in zip(starts, ordered, strict=True)), default=0) or 1
    )
    return [
        _Bar(call, round(100 * at / span, 2), round(100 * call.seconds / span, 2))
        for at, call in zip(starts, ordered, strict=True)
    ]
