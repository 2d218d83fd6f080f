"""What a loop's commits say."""

import re
import textwrap
from collections.abc import Sequence

from council.core.findings import Finding, Measurement
from council.core.text import count, one_line
from council.loops.branch import RUN_TRAILER

_WIDTH = 72
_OFFERED_SUBJECT = re.compile(r"^[*_`# ]*Subject:[*_` ]*([^*_`\s].*?)[*_` ]*$", re.MULTILINE)


def commit_message(subject: str, body: Sequence[str], run_id: str | None) -> str:
    """`body` has a paragraph to an item. Only a loop's own work is marked with its run."""
    subject = one_line(subject)
    shortened = textwrap.shorten(subject, _WIDTH, placeholder="") or subject[:_WIDTH]
    paragraphs = [one_line(text) for text in body]
    if shortened != subject and not any(subject.removeprefix("Fix: ") in p for p in paragraphs):
        paragraphs.insert(0, subject)
    wrapped = [textwrap.fill(text, _WIDTH, break_on_hyphens=False) for text in paragraphs]
    trailer = [f"{RUN_TRAILER}: {run_id}"] if run_id else []
    return "\n\n".join([shortened, *wrapped, *trailer]) + "\n"


def subject_of_fixes(
    reply: str, findings: Sequence[Finding], checks: Sequence[Measurement], paths: Sequence[str]
) -> str:
    """The executor's own, if it offered one. Otherwise, what it was asked to mend."""
    if offered := _OFFERED_SUBJECT.findall(reply[-2000:]):
        return str(offered[-1])
    if failing := [check.command for check in checks if not check.passed]:
        return f"Make `{one_line(failing[0], 55)}` pass"
    return f"Fix: {findings[0].title}" if findings else subject_of_paths(paths)


def subject_of_paths(paths: Sequence[str]) -> str:
    if len(paths) <= 2:
        return f"Update {' and '.join(paths)}"
    return f"Update {paths[0]} and {count(len(paths) - 1, 'other file')}"
