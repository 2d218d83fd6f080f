"""Gathering a run's folder into its page."""

import webbrowser
from pathlib import Path

from council.calls.journal import calls_in
from council.core.loop_result import LoopResult
from council.core.result import Result
from council.reports.html import FullReview, PageData, page
from council.runs.folder import Run, open_run
from council.runs.manifest import finished_review, frozen_text, read_manifest

_PAGE_FILE = "report.html"


def page_of(outcome: Result | LoopResult) -> str:
    if isinstance(outcome, Result) and not outcome.dir:  # From a pull request's comment.
        return page(PageData(outcome))
    run = Run(outcome.run_id, Path(outcome.dir))
    if isinstance(outcome, Result):
        return page(PageData(outcome, frozen_text(run), _reviews(run), calls=outcome.calls))
    if not outcome.last_council:
        return page(PageData(None, loop=outcome, calls=calls_in(run)))
    last = open_run(run.dir / outcome.last_council)
    return page(PageData(last.result, frozen_text(last), _reviews(last), outcome, calls_in(run)))


def open_page_of(outcome: Result | LoopResult) -> Path:
    run = Run(outcome.run_id, Path(outcome.dir))
    run.write(_PAGE_FILE, page_of(outcome))
    webbrowser.open((run.dir / _PAGE_FILE).as_uri())
    return run.dir / _PAGE_FILE


def _reviews(run: Run) -> list[FullReview]:
    return [
        FullReview(seat, number, text)
        for number, seats in read_manifest(run).rounds.items()
        for seat in seats
        if (text := finished_review(run, number, seat))
    ]
