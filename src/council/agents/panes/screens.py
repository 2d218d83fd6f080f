"""Reading an agent's screen."""

import re

from council.agents.failures import classify
from council.agents.protocol import AgentError
from council.core.text import one_line

_DIALOG = re.compile(
    r"^\W*[❯›>●]\s*\d\.\s|\b(do you|yes, i) trust\b|\bupdate now\b|[(\[]y/n[)\]]"  # noqa: RUF001
    r"|\benter to (confirm|continue|select)\b|\ballow (once|always|execution|this)\b"
    r"|\b(do you want|would you like) to (proceed|allow|run|use|make|create|continue|update)\b"
    r"|\b(permission required|requesting permission)\b",
    re.IGNORECASE | re.MULTILINE,
)
# A dialog takes the place of the input box. Higher up, such words are only part of the transcript.
_BOTTOM_LINES = 12
_TAIL_LETTERS = 16


def bottom(screen: str, lines: int = _BOTTOM_LINES) -> list[str]:
    return [line.strip() for line in screen.splitlines() if re.search(r"\w", line)][-lines:]


def shows_dialog(screen: str) -> bool:
    return bool(_DIALOG.search("\n".join(bottom(screen))))


def _letters(text: str) -> str:
    """Without the wrapping and the borders that a terminal program adds."""
    return re.sub(r"[\s\u2500-\u259f]", "", text)


def shows(screen: str, message: str) -> bool:
    return _letters(message)[-_TAIL_LETTERS:] in _letters(screen)


def ends_with(screen: str, message: str) -> bool:
    return _letters(screen).endswith(_letters(message)[-_TAIL_LETTERS:])


def refusal(screen: str, message: str) -> AgentError | None:
    """A notice of a limit or a lost login, below the message that it answers."""
    lines = screen.splitlines()
    after = next((at for at in range(len(lines)) if shows("".join(lines[:at]), message)), 0)
    for line in reversed(bottom("\n".join(lines[after:]))):
        kind = classify(line)
        if kind != "failed":
            # Asking again would be a blind resend, so a rate limit is not retried in a pane.
            return AgentError("failed" if kind == "transient" else kind, one_line(line, 200))
    return None
