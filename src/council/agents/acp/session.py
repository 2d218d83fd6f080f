"""One prompt put to an ACP agent, from the handshake to the end of its turn."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from acp import PROTOCOL_VERSION, Client, connect_to_agent, schema

from council.agents.acp.accounting import Accounting
from council.agents.acp.client import SeatClient
from council.agents.acp.pipes import Pipes
from council.agents.protocol import AgentError
from council.agents.spec import AgentSpec
from council.core.text import suggestion

# The ids that agents give to a mode in which they ask before they act, or cannot act.
_CAREFUL_MODES = ("read-only", "ask", "default", "approve")
# Some agents end their turn at a refusal, without showing it to the model.
_AFTER_A_REFUSAL = (
    "That was refused: you may only read the files in this folder. Go on without it, and give "
    "your whole reply to the task."
)
_MOST_REMINDERS = 3


class Session:
    def __init__(self, pipes: Pipes, client: SeatClient) -> None:
        self.client, self.id = client, ""
        self.accounting, self.stop_reason = Accounting(), ""
        observers = [lambda event: self.accounting.read(event.message)]
        self.connection = connect_to_agent(cast(Client, client), pipes, observers=observers)

    async def open(self, folder: Path, may_write: bool) -> list[schema.SessionConfigOptionSelect]:
        """Returns the settings that the agent offers."""
        # An executor uses its own file tools, since council writes nothing on an agent's behalf.
        files = schema.FileSystemCapabilities(read_text_file=not may_write, write_text_file=False)
        greeting = await self.connection.initialize(
            protocol_version=PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities(fs=files, terminal=False),
        )
        if greeting.protocol_version != PROTOCOL_VERSION:
            versions = f"version {greeting.protocol_version} of ACP, not {PROTOCOL_VERSION}"
            raise AgentError("unavailable", f"it speaks {versions}. Upgrade it, or council")
        opened = await self.connection.new_session(cwd=str(folder))
        self.id = opened.session_id
        if opened.modes and not may_write:
            await self._choose_careful_mode(opened.modes)
        return _lists(opened.config_options)

    async def _choose_careful_mode(self, modes: schema.SessionModeState) -> None:
        offered = [mode.id for mode in modes.available_modes]
        careful = next((mode for mode in _CAREFUL_MODES if mode in offered), None)
        if careful and careful != modes.current_mode_id:
            await self.connection.set_session_mode(session_id=self.id, mode_id=careful)

    async def configure(
        self, offered: list[schema.SessionConfigOptionSelect], spec: AgentSpec, sets_model: bool
    ) -> None:
        models = _of_category(offered, "model")
        if spec.model and sets_model and models:
            wanted = _value_called(spec.model, models)
            if wanted is None:
                hint = suggestion(spec.model, [choice.value for choice in _choices(models)])
                raise AgentError("unavailable", f"it has no model called '{spec.model}'. {hint}")
            offered, self.accounting.model = await self._set(models, wanted), spec.model
        elif models:
            self.accounting.model = _current_name(models)
        elif spec.model and sets_model and spec.provider:
            reason = f"it cannot be told a model. Seat `{spec.provider}`, and set the model there"
            raise AgentError("unavailable", reason)
        efforts = _of_category(offered, "thought_level")
        if spec.effort and efforts and (level := _value_called(spec.effort, efforts)):
            await self._set(efforts, level)

    async def _set(
        self, option: schema.SessionConfigOptionSelect, value: str
    ) -> list[schema.SessionConfigOptionSelect]:
        changed = await self.connection.set_config_option(
            config_id=option.id, session_id=self.id, value=value
        )
        return _lists(changed.config_options)

    async def ask(self, prompt: str) -> None:
        for text in (prompt, *[_AFTER_A_REFUSAL] * _MOST_REMINDERS):
            block = schema.TextContentBlock(type="text", text=text)
            turn = await self.connection.prompt(session_id=self.id, prompt=[block])
            self.stop_reason = turn.stop_reason
            if self.client.answer.strip() or not self.client.was_refused:
                return


def _lists(options: Sequence[object] | None) -> list[schema.SessionConfigOptionSelect]:
    return [each for each in options or [] if isinstance(each, schema.SessionConfigOptionSelect)]


def _of_category(
    options: list[schema.SessionConfigOptionSelect], category: str
) -> schema.SessionConfigOptionSelect | None:
    return next((option for option in options if option.category == category), None)


def _value_called(name: str, option: schema.SessionConfigOptionSelect) -> str | None:
    choices = _choices(option)
    return next((each.value for each in choices if name in (each.value, each.name.lower())), None)


def _current_name(option: schema.SessionConfigOptionSelect) -> str:
    """A value can wrap the name in the agent's own syntax, as in `$runtime|openai|NAME(openai)`."""
    value = option.current_value
    names = (each.name for each in _choices(option) if each.value == value and each.name in value)
    return next(names, value)


def _choices(option: schema.SessionConfigOptionSelect) -> list[schema.SessionConfigSelectOption]:
    groups = [
        item.options if isinstance(item, schema.SessionConfigSelectGroup) else [item]
        for item in option.options
    ]
    return [choice for group in groups for choice in group]
