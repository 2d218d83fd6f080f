"""Posting a result: one summary, which each later run rewrites, and findings at their lines."""

from pathlib import Path

from council.core.loop_result import LoopResult
from council.core.result import Result
from council.core.text import count
from council.github.line_comments import post_line_comments
from council.github.pull_request import PullRequest
from council.github.state import own_summary, state_line, trusted_result
from council.reports.github import comment


def post_comment(outcome: Result | LoopResult, number: int | str, folder: Path) -> str:
    """Posts on the pull request with this number or URL, and says what was done."""
    pull = PullRequest(number, folder)
    done = _post_summary(outcome, pull)
    if placed := post_line_comments(outcome, pull):
        done += f" Commented on {count(placed, 'line')}."
    return done


def _post_summary(outcome: Result | LoopResult, pull: PullRequest) -> str:
    earlier = own_summary(pull)
    if isinstance(outcome, Result) and outcome.verdict != "BLOCKED":
        carried: Result | None = outcome
    else:
        # A run that reviewed nothing must not make the next one forget the open findings.
        carried = trusted_result(pull, earlier) if earlier else None
    body = comment(outcome, state_line(carried) if carried else "")
    if earlier is None:
        pull.send("POST", f"issues/{pull.number}/comments", {"body": body})
        return f"Posted a comment on pull request {pull.number}."
    pull.send("PATCH", f"issues/comments/{earlier.id}", {"body": body})
    return f"Updated the comment on pull request {pull.number}."
