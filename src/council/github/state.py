"""The last review, carried in council's comment so that a fresh CI machine can continue it.

It is the comment's second line: `<!-- council:state v1 DATA -->`, where DATA is the result's JSON,
deflated and in base64. Only that line is read, and no model's text can stand there.
"""

import base64
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from council.core.findings import Claim, Finding
from council.core.result import Result
from council.core.text import count
from council.github.pull_request import Comment, PullRequest
from council.reports.github import COMMENT_MARK

LONGEST_STATE = 30_000
_STATE = re.compile(rf"{COMMENT_MARK}\r?\n<!-- council:state v1 ([A-Za-z0-9+/=]+) -->")
_MOST_LEFT_OUT = 100


def posted_result(number: int | str, folder: Path) -> Result | None:
    """The review that council last posted on the pull request with this number or URL.

    None if there is none that can be trusted. It has no folder here, so its `dir` is empty.
    Raises CouncilError if GitHub cannot be asked.
    """
    pull = PullRequest(number, folder)
    summary = own_summary(pull)
    return trusted_result(pull, summary) if summary else None


def own_summary(pull: PullRequest) -> Comment | None:
    return next((c for c in pull.own_comments() if c.body.startswith(COMMENT_MARK)), None)


def trusted_result(pull: PullRequest, summary: Comment) -> Result | None:
    return read_state(pull.body_unless_altered(summary) or "")


def read_state(body: str) -> Result | None:
    found = _STATE.match(body)
    try:
        return found and Result.model_validate_json(zlib.decompress(base64.b64decode(found[1])))
    except (ValueError, zlib.error):
        return None


def state_line(result: Result) -> str:
    """The fullest form of the result that fits."""
    for form in _ever_smaller(result):
        packed = zlib.compress(form.model_dump_json().encode(), 9)
        line = f"<!-- council:state v1 {base64.b64encode(packed).decode()} -->\n"
        if len(line) <= LONGEST_STATE:
            return line
    return ""


def _ever_smaller(result: Result) -> Iterator[Result]:
    # The comment is public: it holds no path of this machine, and no output that it does not show.
    checks = [c.copy_with(output="") if c.passed else c for c in result.checks]
    result = result.copy_with(dir="", calls=[], checks=checks)
    yield result
    for limit in (2000, 400, 120):
        result = _shortened(result, limit)
        yield result
    everything = [*result.findings, *result.unanswered]
    kept = len(everything)
    while kept := kept * 3 // 4:
        ids = {finding.id for finding in everything[:kept]}
        lost = f"the comment had no room for the last {count(len(everything) - kept, 'finding')}"
        yield result.copy_with(
            findings=[finding for finding in result.findings if finding.id in ids],
            unanswered=[finding for finding in result.unanswered if finding.id in ids],
            earlier=[earlier for earlier in result.earlier if earlier.id in ids],
            warnings=[*result.warnings, lost],
            # What is left must not be given out as the whole of an unchanged review.
            fingerprint=None,
        )


def _shortened(result: Result, limit: int) -> Result:
    left_out, warnings = result.artifact.left_out, result.warnings
    if (surplus := len(left_out) - _MOST_LEFT_OUT) > 0:
        warnings = [*warnings, f"not reviewed: {count(surplus, 'more file')}"]
    return result.copy_with(
        findings=[_one_wording(finding, limit) for finding in result.findings],
        unanswered=[_one_wording(finding, limit) for finding in result.unanswered],
        seats=[seat.copy_with(earlier=[], read=[]) for seat in result.seats],
        checks=[check.copy_with(output=check.output[-limit:]) for check in result.checks],
        artifact=result.artifact.copy_with(left_out=left_out[:_MOST_LEFT_OUT]),
        warnings=warnings,
        prose=[],
    )


def _one_wording(finding: Finding, limit: int) -> Finding:
    def cut(text: str | None) -> str | None:
        is_long = text and len(text) > limit
        return f"{text[: limit - 2].rsplit(' ', 1)[0]} …" if text and is_long else text

    words = {name: cut(getattr(finding, name)) for name in ("title", "detail", "fix")}
    shown = finding.copy_with(**words, quote=finding.quote and finding.quote[:limit], see=[])
    shared = shown.model_dump(include={*words, "path", "line", "quote", "evidence"})
    return shown.copy_with(
        members=[
            Claim(**claim.model_dump(include={"seat", "family", "severity", "round"}), **shared)
            for claim in finding.members
        ],
        stances=[stance.copy_with(reason=cut(stance.reason)) for stance in finding.stances],
    )
