"""Giving up on a stream that has gone silent."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import anyio

SHORTEST_SECONDS = 10.0
# Shares of the call's deadline. Before it writes, a model may be thinking without a sign.
_SHARE_BEFORE_TEXT = 1 / 3
_SHARE_WITHIN_TEXT = 1 / 5


class SilenceError(Exception):
    def __init__(self, seconds: float, text_had_begun: bool) -> None:
        super().__init__(f"it sent nothing for {seconds:.0f} s")
        self.text_had_begun = text_had_begun


class SilenceTimer:
    def __init__(self, timeout: float, waits_for_text: bool) -> None:
        self._timeout, self._waits_for_text = timeout, waits_for_text
        self.text_has_begun = False
        self.scope = anyio.CancelScope()
        self.restart()

    @property
    def seconds(self) -> float:
        if self._waits_for_text and not self.text_has_begun:
            return math.inf
        share = _SHARE_WITHIN_TEXT if self.text_has_begun else _SHARE_BEFORE_TEXT
        return max(self._timeout * share, SHORTEST_SECONDS)

    def restart(self) -> None:
        self.scope.deadline = anyio.current_time() + self.seconds


_current: ContextVar[SilenceTimer | None] = ContextVar("silence_timer", default=None)


@contextmanager
def fail_on_silence(timeout: float, waits_for_text: bool) -> Iterator[SilenceTimer]:
    """Raises SilenceError. With `waits_for_text`, no silence counts until the text has begun."""
    timer = SilenceTimer(timeout, waits_for_text)
    token = _current.set(timer)
    try:
        with timer.scope:
            yield timer
    finally:
        _current.reset(token)
    if timer.scope.cancelled_caught:
        raise SilenceError(timer.seconds, timer.text_has_begun)


def note_bytes() -> None:
    """For whatever reads the bytes to call, since the SDKs drop pings before we see them."""
    if timer := _current.get():
        timer.restart()
