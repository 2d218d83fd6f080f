"""Progress as plain lines, for a log or a pipe."""

import sys

from council.core.events import Advanced, Event, Note, SeatChanged, StageBegan, VerdictReached
from council.core.replies import Stage
from council.core.text import one_line
from council.reports.wording import defused

STAGES: dict[Stage, str] = {
    "review": "Round 1: blind review",
    "cross": "Round 2: cross-examination",
    "chair": "The chair writes the synthesis",
    "plan": "Planning",
    "stories": "Writing the stories",
    "implement": "Implementing",
}


def sentence(event: Event) -> str | None:
    match event:
        case Note(text, warning):
            return f"warning: {one_line(text)}" if warning else one_line(text)
        case StageBegan(stage):
            return STAGES[stage]
        case VerdictReached(verdict, reason):
            return f"Verdict: {verdict}. {one_line(reason)}"
        case SeatChanged(_, seat, agent, state, _, vote, detail) if state != "waiting" or detail:
            why = f": {one_line(detail, 300)}" if detail else ""
            return f"  {one_line(f'{seat} ({agent}): {vote or state}')}{why}"
    return None


class PlainProgress:
    def __init__(self) -> None:
        self._tenths: dict[str, int] = {}

    def __call__(self, event: Event) -> None:
        line = self._advance(event) if isinstance(event, Advanced) else sentence(event)
        if line:
            print(defused(line), file=sys.stderr, flush=True)

    def _advance(self, event: Advanced) -> str | None:
        tenths = 10 * event.done // max(event.total, 1)
        if self._tenths.get(event.label) == tenths:
            return None
        self._tenths[event.label] = tenths
        return f"{one_line(event.label)}: {tenths * 10}%"
