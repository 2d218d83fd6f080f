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
    ending = wording.heading(outcome) if isinstance(outcome, Result) else outcome.status
    level = "error" if outcome.exit_code else "notice"
    lines = [_command(level, outcome.reason, title=f"council: {ending}")]
    for finding in (f for f in wording.findings_of(outcome) if not f.dismissed):
        path = wording.path_in_repository(finding)
        said = f"{finding.title}. {finding.detail or ''} ({wording.support(finding)})"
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
    text, room = synthesis(outcome), _LONGEST_COMMENT - len(state)
    if size(text) > room:
        fitting = text.encode()[:room].decode(errors="ignore")
        # Between findings, so that no fence is left open.
        kept = fitting.rpartition("\n- **")[0] or fitting.partition("\n")[0]
        text = f"{kept}\n\nThe rest is in the run's `SYNTHESIS.md`.\n"
    return f"{COMMENT_MARK}\n{state}{text}"


def _command(level: str, message: str, **properties: str | None) -> str:
    settings = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{level} {settings}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return wording.defused(one_line(text, 2000)).replace("%", "%25")
