"""Which model an ACP agent says that it used, and what that cost.

Agents say so in fields that come and go between releases of the protocol's package, so these are
read from the messages themselves.
"""

from collections.abc import Mapping

from council.core.usage import Usage, total


class Accounting:
    def __init__(self) -> None:
        self.model: str | None = None
        self._cost_usd: float | None = None
        self._running_total: list[Usage] = []
        self._by_turn: list[Usage] = []
        self._by_message: list[Usage] = []

    @property
    def usage(self) -> Usage:
        """An agent may report the same tokens in more than one way."""
        counts = self._running_total or self._by_turn or self._by_message
        return total(counts).copy_with(calls=1, cost_usd=self._cost_usd)

    def read(self, message: Mapping[str, object]) -> None:
        match message:
            case {"result": {"models": {"currentModelId": str(model)}}}:
                self.model = model
            case {"result": {"usage": dict(counts)}}:
                self._by_turn.append(_tokens(counts))
            case {"result": {"_meta": {"quota": {"token_count": dict(counts)}}}}:  # Gemini CLI
                self._by_turn.append(_tokens(counts))
            case {"params": {"update": dict(update)}}:
                self._read_update(update)

    def _read_update(self, update: Mapping[str, object]) -> None:
        match update:
            case {"cost": {"currency": "USD", "amount": int(amount) | float(amount)}}:
                self._cost_usd = amount
        match update:
            case {"cumulativeUsage": dict(counts)}:
                self._running_total = [_tokens(counts)]
            case {"_meta": {"usage": dict(counts)}}:  # Qwen Code
                self._by_message.append(_tokens(counts))


def _tokens(counts: Mapping[str, object]) -> Usage:
    def count(*names: str) -> int:
        return next((found for name in names if type(found := counts.get(name)) is int), 0)

    return Usage(
        calls=1,
        input_tokens=count("inputTokens", "input_tokens"),
        cached_tokens=count("cachedReadTokens"),
        output_tokens=count("outputTokens", "output_tokens"),
    )
