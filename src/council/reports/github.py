"""GitHub's annotations, and the text of a pull request's comment or a job's summary."""

from council.core.loop_result import LoopResult
from council.core.replies import Severity
from council.core.result import Result
from council.core.text import one_line, size
from council.findings.figures import mark_unverified
from council.reports import wording
from council.reports.markdown import synthesis

COMMENT_MARK = "<!-- council:comment -->"
_LEVELS: dict[Severity, str] = {"blocker": "error", "major": "warning", "minor": "notice"}
# GitHub refuses a comment of more than 65,536 characters.
_LONGEST_COMMENT = 60_000


def annotations(outcome: Result | LoopResult) -> str:
    unverified = wording.unverified_in(outcome)
    if isinstance(outcome, Result):
        ending, reason = wording.heading(outcome), wording.reason(outcome)
    else:
        ending, reason = outcome.status, outcome.reason
    level = "error" if outcome.exit_code else "notice"
    lines = [_command(level, reason, title=f"council: {ending}")]
    for finding in (f for f in wording.findings_of(outcome) if not f.dismissed):
        path = wording.path_in_repository(finding)
        fix = f" Fix: {finding.fix}" if finding.fix else ""
        said = f"{finding.title}. {finding.detail or ''}{fix} ({wording.support(finding)})"
        lines.append(
            _command(
                _LEVELS[finding.severity],
                mark_unverified(said, unverified),
                file=path,
                line=str(finding.line) if path and finding.line else None,
                title=f"{finding.id} ({finding.severity}, {wording.evidence(finding)})",
            )
        )
    return "\n".join(lines)


def comment(outcome: Result | LoopResult, state: str = "") -> str:
    """`state` is a hidden line for the next review. See github/state.py."""
    return f"{COMMENT_MARK}\n{state}{fitted(synthesis(outcome), _LONGEST_COMMENT - len(state))}"


def fitted(text: str, room: int = _LONGEST_COMMENT) -> str:
    """At most `room` bytes, ending before an item or a heading, so that no fence is left open."""
    if size(text) <= room:
        return text
    start = text.encode()[:room].decode(errors="ignore")
    end = max(start.rfind("\n- "), start.rfind("\n##"), start.find("\n"))
    return f"{start[:end]}\n\nThe rest is in the run's `SYNTHESIS.md`.\n"


def _command(level: str, message: str, **properties: str | None) -> str:
    settings = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {settings}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return wording.defused(one_line(text, 2000)).replace("%", "%25")
