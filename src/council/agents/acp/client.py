"""council's side of a session: what the agent may do, and what it has said."""

from pathlib import Path
from typing import Any

from acp import RequestError, schema

from council.agents.acp.workspace import is_inside
from council.errors import CouncilError
from council.system.text import read_text

_READING = ("read", "search")
_ACTING = ("edit", "delete", "move", "execute")


class SeatClient:
    """The `acp` package's Client. It has no method that writes a file or opens a terminal."""

    def __init__(self, folder: Path, may_write: bool, notice_prefix: str | None) -> None:
        self._folder, self._may_write, self._notice_prefix = folder, may_write, notice_prefix
        self._chunks: list[str] = []
        self._tool_kinds: dict[str, str] = {}
        self._refused: set[str] = set()
        self.acted = False
        """Whether the agent says that it has changed a file or run a command."""

    @property
    def answer(self) -> str:
        """What it has said since its last use of a tool. Its thoughts are no part of that."""
        return "".join(self._chunks)

    @property
    def last_message(self) -> str:
        return self._chunks[-1] if self._chunks else ""

    @property
    def was_refused(self) -> bool:
        return bool(self._refused)

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                if not (self._notice_prefix and text.startswith(self._notice_prefix)):
                    self._chunks.append(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._note_tool(update)

    def _note_tool(self, call: schema.ToolCallStart | schema.ToolCallUpdate) -> None:
        if call.tool_call_id not in self._tool_kinds:
            self._chunks.clear()
        kind = call.kind or self._tool_kinds.get(call.tool_call_id, "other")
        self._tool_kinds[call.tool_call_id] = kind
        is_done = call.status == "completed" and call.tool_call_id not in self._refused
        self.acted |= is_done and kind in _ACTING

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        self._note_tool(tool_call)
        is_allowed = self._may_write or self._only_reads_inside(tool_call)
        if not is_allowed:
            self._refused.add(tool_call.tool_call_id)
        # Never "always", which an agent would save in the person's own settings.
        wanted = "allow_once" if is_allowed else "reject_once"
        chosen = next((option.option_id for option in options if option.kind == wanted), None)
        return schema.RequestPermissionResponse(
            outcome=schema.DeniedOutcome(outcome="cancelled")
            if chosen is None
            else schema.AllowedOutcome(outcome="selected", option_id=chosen)
        )

    def _only_reads_inside(self, call: schema.ToolCallUpdate) -> bool:
        paths = [Path(location.path) for location in call.locations or []]
        reads = self._tool_kinds[call.tool_call_id] in _READING
        return reads and bool(paths) and all(is_inside(path, self._folder) for path in paths)

    async def read_text_file(
        self,
        session_id: str,
        path: str,
        line: int | None = None,
        limit: int | None = None,
        **_: Any,
    ) -> schema.ReadTextFileResponse:
        if not is_inside(Path(path), self._folder):
            raise RequestError.invalid_params({"details": f"only {self._folder} may be read"})
        if not (self._folder / path).is_file():
            raise RequestError.resource_not_found(path)
        try:
            text = read_text(self._folder / path)
        except CouncilError as error:
            raise RequestError.invalid_params({"details": str(error)}) from error
        lines = text.split("\n")[max((line or 1) - 1, 0) :]
        return schema.ReadTextFileResponse(content="\n".join(lines[:limit]))
