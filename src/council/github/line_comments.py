"""Findings above minor, each as a review comment at its line, and each only once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from council.artifacts.diff import parse_diff
from council.core.findings import Finding
from council.core.loop_result import LoopResult
from council.core.result import Result
from council.core.text import count
from council.github.pull_request import ChangedFile, PullRequest
from council.reports import wording
from council.reports.github import fitted
from council.reports.markdown import headline, particulars

_MARK = re.compile(r"<!-- council:finding (\S+) (\w+) -->")
# GitHub limits how fast content is created. The rest are in the summary, and go with the next run.
_MOST_AT_ONCE = 30


class _Posted(NamedTuple):
    id: str
    identity: str


def post_line_comments(outcome: Result | LoopResult, pull: PullRequest) -> int:
    """Gives the number posted."""
    findings = [
        finding
        for finding in wording.findings_of(outcome)
        if finding.severity != "minor" and not finding.dismissed and finding.path and finding.line
    ]
    if findings:
        marks = (_MARK.match(comment.body) for comment in pull.own_line_comments())
        findings = _not_yet_posted(findings, [_Posted(*m.groups()) for m in marks if m], outcome)
    if not findings:
        return 0
    head = pull.head()
    is_current = isinstance(outcome, Result) and outcome.artifact.head == head
    # GitHub refuses a whole review if one of its comments is outside the diff as GitHub has it.
    rows = _rows_in(pull.files())
    comments = [
        {
            "path": finding.path,
            "line": finding.line,
            "side": "RIGHT",
            "body": _body(finding, outcome),
        }
        for finding in findings
        if (row := rows.get(finding.place)) is not None and (is_current or _quotes(finding, row))
    ][:_MOST_AT_ONCE]
    if comments:
        body = f"council has {count(len(comments), 'finding')} here. Its comment has the verdict."
        review = {"commit_id": head, "event": "COMMENT", "body": body, "comments": comments}
        pull.send("POST", f"pulls/{pull.number}/reviews", review)
    return len(comments)


def _not_yet_posted(
    findings: Sequence[Finding], posted: list[_Posted], outcome: Result | LoopResult
) -> list[Finding]:
    """A continued review keeps its ids while the code changes. A fresh one has only the code.

    Two defects can be on one line, so each posted comment accounts for one finding only.
    """
    remaining = list(findings)
    for matches in (_is_identical, _is_carried_over, _is_on_the_same_code):
        for finding in list(remaining):
            age = wording.age(finding, outcome)
            if twins := [mark for mark in posted if matches(finding, age, mark)]:
                posted = [mark for mark in posted if mark is not twins[-1]]
                remaining.remove(finding)
    return remaining


def _is_identical(finding: Finding, age: str | None, mark: _Posted) -> bool:
    return mark == (finding.id, wording.identity(finding))


def _is_carried_over(finding: Finding, age: str | None, mark: _Posted) -> bool:
    return age in ("still open", "unanswered") and mark.id in finding.ids


def _is_on_the_same_code(finding: Finding, age: str | None, mark: _Posted) -> bool:
    return age != "new" and mark.identity == wording.identity(finding)


def _rows_in(files: Sequence[ChangedFile]) -> dict[str, str]:
    """The text at each "path:line" on the new side of the diff."""
    return {
        f"{file.filename}:{row.line}": row.text
        for file in files
        for parsed in parse_diff(f"--- a/file\n+++ b/file\n{file.patch}")
        for row in parsed.rows
        if row.kind in ("added", "kept")
    }


def _quotes(finding: Finding, row: str) -> bool:
    """Of another version than the one reviewed, a line's number alone means nothing."""
    quote, text = "".join((finding.quote or "").split()), "".join(row.split())
    return bool(quote and text) and (text in quote or quote in text)


def _body(finding: Finding, outcome: Result | LoopResult) -> str:
    text = f"{headline(finding, outcome)}\n\n{particulars(finding, wording.unverified_in(outcome))}"
    return f"<!-- council:finding {finding.id} {wording.identity(finding)} -->\n{fitted(text)}"
