"""All that the engine knows of an agent: a prompt in; text and usage, or a typed failure, out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from council.core.record import Record
from council.core.replies import Stage
from council.core.result import Isolation
from council.core.usage import Usage

MAX_REPLY_BYTES = 1024 * 1024

FailureKind = Literal["transient", "quota", "auth", "unavailable", "timeout", "invalid", "failed"]
"""`transient` is retried. After `quota`, `auth` or `unavailable` the agent is not asked again."""


@dataclass(frozen=True)
class Vocabulary:
    """What a reply may refer to, for agents that can hold their decoding to it."""

    lines: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Request:
    stage: Stage
    seat: str
    run_id: str
    prefix: str
    """The same in every call of a council, so that it can be cached."""
    task: str
    timeout: float
    """The caller cancels the call after this many seconds."""
    repository: Path | None = None
    """May be read for context. It is written to only at the `implement` stage."""
    checkout: Path | None = None
    """A copy of the tree under review. A reviewer's own tools read this, not `repository`."""
    hidden: tuple[Path, ...] = ()
    """Folders that hold other seats' replies."""
    perspective: str | None = None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    @property
    def prompt(self) -> str:
        return self.prefix + self.task

    @property
    def variables(self) -> dict[str, str]:
        """What a seat's process is told. COUNCIL_SEAT also stops it convening a council."""
        return {"COUNCIL_STAGE": self.stage, "COUNCIL_SEAT": self.seat, "COUNCIL_RUN": self.run_id}


class Reply(Record):
    text: str
    usage: Usage = Usage(calls=1)
    model: str | None = None
    """The model that answered, when the agent says."""
    family: str | None = None
    """That model's family, when it can be told. It then outranks the spec's guess."""
    isolation: Isolation = "requested"


class AgentError(Exception):
    """A call that gave no usable reply. What it cost and what it said are kept."""

    def __init__(
        self,
        kind: FailureKind,
        reason: str,
        *,
        retry_after: float | None = None,
        reply: Reply | None = None,
    ) -> None:
        super().__init__(reason)
        self.kind: FailureKind = kind
        self.reason = reason
        self.retry_after = retry_after
        self.reply = reply


class Agent(Protocol):
    async def ask(self, request: Request) -> Reply:
        """Make one call, with no retries, or raise AgentError. Cancelling it ends all its work."""
        ...
