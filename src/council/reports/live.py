"""Progress as a live table of the seats, for a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from council.core.events import Advanced, Event, Listener, Note, SeatChanged, Spent, StageBegan
from council.core.replies import Vote
from council.core.usage import Usage, total
from council.reports.progress import STAGES, sentence
from council.reports.terminal import COLOURS, plain
from council.reports.wording import spending

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_MARKS = {"waiting": "·", "done": "✓", "missing": "✗"}
# What a seat waits for, or looks at, is shown only while that lasts.
_PASSING = ("waiting", "retrying", "looking")


@dataclass
class _Row:
    latest: SeatChanged
    began: float | None = None
    ended: float | None = None
    vote: Vote | None = None

    def follow(self, event: SeatChanged) -> None:
        if event.stage != self.latest.stage or event.state == "waiting":
            self.began = None
        if event.state not in _MARKS and self.began is None:
            self.began = time.monotonic()
        self.ended = time.monotonic() if event.state in _MARKS else None
        self.latest = event
        self.vote = self.vote if event.stage == "cross" else event.vote

    def cells(self) -> list[Text]:
        event, now = self.latest, time.monotonic()
        mark = _MARKS.get(event.state) or _SPINNER[int(now * 10) % len(_SPINNER)]
        model = event.model if event.model and event.model not in event.agent else ""
        moved = f"{self.vote} → " if self.vote and event.vote and event.vote != self.vote else ""
        vote = event.vote or self.vote or ""
        return [
            plain(event.seat),
            plain(f"{event.agent} {model}", "dim", 36),
            plain(f"{mark} {event.state}", COLOURS.get(event.state, "")),
            plain(f"{(self.ended or now) - self.began:.0f} s" if self.began else ""),
            plain(moved + vote, COLOURS.get(vote, "")),
        ]


class _Board:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._title, self._usage = "", Usage()
        self._rows: dict[str, _Row] = {}
        self._bar: Advanced | None = None

    def follow(self, event: Event) -> None:
        match event:
            case StageBegan(stage):
                self._title = STAGES[stage]
                if stage not in ("cross", "chair"):
                    self._rows = {}
            case Spent(usage):
                self._usage = total([self._usage, usage])
            case Advanced(_, done, whole):
                self._bar = event if done < whole else None
            case SeatChanged():
                self._rows.setdefault(event.seat, _Row(event)).follow(event)
                if event.detail and event.state not in _PASSING:
                    self._console.print(Text(sentence(event) or "", "dim"))
            case _:
                warning = isinstance(event, Note) and event.warning
                self._console.print(Text(sentence(event) or "", "yellow" if warning else "dim"))

    def __rich__(self) -> RenderableType:
        shown: list[RenderableType] = []
        if rows := list(self._rows.values()):
            table = Table(box=None, pad_edge=False, header_style="dim")
            for title in ("Perspective", "Model", "State", "Time", "Vote"):
                table.add_column(title, no_wrap=True)
            for row in rows:
                table.add_row(*row.cells())
            shown += [Text(self._title, "bold"), table]
            for event in (row.latest for row in rows):
                if event.detail and event.state in _PASSING:
                    doing = f"{event.seat} is {event.state}: {event.detail}"
                    shown.append(plain(doing, COLOURS.get(event.state, "dim"), 300))
        if bar := self._bar:
            shown.append(plain(f"{bar.label}: {bar.done / bar.total:.0%}"))
            shown += [ProgressBar(bar.total, bar.done, width=50), Text()]
        if self._usage.calls:
            shown.append(Text(spending(self._usage), "dim"))
        return Group(*shown)


@contextmanager
def live_progress() -> Iterator[Listener]:
    console = Console(stderr=True)
    board = _Board(console)
    # Redirecting keeps a batch's lines above the bar, and must not take them from a pipe.
    shares_screen = sys.stdout.isatty()
    with Live(
        board, console=console, transient=True, refresh_per_second=8, redirect_stdout=shares_screen
    ):
        yield board.follow
