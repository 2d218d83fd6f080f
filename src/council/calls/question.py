"""What is put to an agent, and what comes back when no answer does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic

from council.agents.protocol import Vocabulary
from council.agents.spec import AgentSpec
from council.core.replies import LookRequest, Stage
from council.core.rounds import Said

DISQUALIFYING = ("quota", "auth", "unavailable")
"""After a failure of one of these kinds, the agent is not asked again."""


@dataclass(frozen=True)
class Question(Generic[Said]):
    key: str
    """Names the question in the journal, so that it is never paid for twice."""
    stage: Stage
    seat: str
    prefix: str
    task: str
    parse: Callable[[str], "Said | Served[Said]"]
    part: int = 1
    perspective: str | None = None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    def put_to(self, agent: AgentSpec) -> "Question[Said]":
        """A seat's question overrides this, to say what that agent can see."""
        return self


@dataclass(frozen=True)
class Served(Generic[Said]):
    """What a request to look leads to: the same question, with the results after its task."""

    request: LookRequest
    question: Question[Said]


@dataclass(frozen=True)
class NoAnswer:
    seat: str
    reason: str
    kind: str
    """The kind of the last failure, or "budget"."""

    @property
    def person_can_fix(self) -> bool:
        """With a login, a program, more quota or a higher --max-cost."""
        return self.kind in (*DISQUALIFYING, "budget")
