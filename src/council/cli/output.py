"""Results to stdout, and progress to stderr."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from typer import Exit

from council.cli.flags import Format, OutputFlags
from council.core.events import Listener
from council.core.loop_result import LoopResult
from council.core.preview import Preview
from council.core.record import json_text
from council.core.result import Result
from council.core.text import one_line
from council.reports.progress import PlainProgress
from council.reports.wording import defused

if TYPE_CHECKING:
    from rich.console import RenderableType

_WIDEST = 110


@contextmanager
def progress() -> Iterator[Listener]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield PlainProgress()
        return
    from council.reports.live import live_progress

    with live_progress() as listener:
        yield listener


def say(text: str) -> None:
    print(one_line(text), flush=True)


def print_json(value: object) -> None:
    print(json_text(value), flush=True)


def print_rich(renderable: "RenderableType") -> None:
    from rich.console import Console

    console = Console(highlight=False)
    with console.capture() as captured:
        console.print(renderable, width=min(console.width, _WIDEST))
    print(defused("\n".join(line.rstrip() for line in captured.get().splitlines())), flush=True)


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from council.reports.terminal import grid

    print_rich(grid(rows, headers))


def print_preview(preview: Preview, output: OutputFlags) -> None:
    if output.chosen == Format.json:
        return print_json(preview)
    from council.reports.terminal import dry_run

    return print(defused(dry_run(preview)))


def report(outcome: Result | LoopResult, chosen: Format) -> None:
    match chosen:
        case Format.json:
            print_json(outcome)
        case Format.text:
            from council.reports.terminal import footer, screen

            print_rich(screen(outcome))
            print("\n".join(footer(outcome)))
        case Format.markdown:
            from council.reports.markdown import synthesis

            print(defused(synthesis(outcome)), end="")
        case Format.html:
            from council.reports.page_data import page_of

            print(page_of(outcome))
        case Format.sarif:
            from council.reports.sarif import sarif

            print(sarif(outcome))
        case Format.github:
            from council.reports.github import annotations, comment

            print(annotations(outcome))
            if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
                with Path(summary).open("a", encoding="utf-8") as file:
                    file.write(comment(outcome))


def conclude(outcome: Result | LoopResult, output: OutputFlags) -> NoReturn:
    report(outcome, output.chosen)
    if isinstance(outcome, Result):
        has_verdict = outcome.verdict != "BLOCKED"
    else:
        has_verdict = outcome.last_council is not None and not outcome.resumable
    forgiven = output.exit_zero and has_verdict
    raise Exit(0 if forgiven else outcome.exit_code)
