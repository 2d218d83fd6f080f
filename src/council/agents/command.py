"""Any program as an agent: the prompt on stdin, the reply on stdout."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from council.agents.failures import classify, retry_delay
from council.agents.protocol import MAX_REPLY_BYTES, AgentError, Reply, Request
from council.core.text import one_line
from council.system import process

# A crash's words say nothing of a login or a limit, whatever name or number is among them.
_CRASH = re.compile(
    r"^(Name|Key|Index|Attribute|Type|Syntax|Assertion|Import|ModuleNotFound|Reference)Error\b",
    re.MULTILINE,
)
_TRACE_LINE = re.compile(r"""^(\s+File ".*(\n {4}.*)*|\s+at .*|Traceback \(.*)$""", re.MULTILINE)


@dataclass(frozen=True)
class CommandAgent:
    command: tuple[str, ...]

    async def ask(self, request: Request) -> Reply:
        with tempfile.TemporaryDirectory(prefix="council-", ignore_cleanup_errors=True) as scratch:
            work_tree = request.repository if request.stage == "implement" else None
            # A reviewer does not start in the tree: a program such as `claude -p` or `python -m`
            # would run the hooks or modules that it found there.
            folder = work_tree or Path(scratch)
            try:
                finished = await process.run(
                    self.command,
                    stdin=request.prompt.encode(),
                    cwd=folder,
                    env={**os.environ, **request.variables, "PWD": str(folder)},
                    limit=MAX_REPLY_BYTES,
                )
            except process.StartError as error:
                raise AgentError("unavailable", str(error)) from error
        if finished.overflowed:
            raise AgentError("failed", "its output passed the limit of 1 MB")
        reply = Reply(text=finished.stdout)
        if finished.code != 0:
            raise _failure(finished, reply)
        return reply


def _failure(finished: process.Finished, reply: Reply) -> AgentError:
    """Only the end of what it said counts, without the lines and the source of a stack trace."""
    output = (finished.stderr.strip() or finished.stdout)[-8000:]
    said = _TRACE_LINE.sub("", output).strip()[-400:]
    kind = "failed" if _CRASH.search(said) else classify(said)
    reason = f"exit {finished.code}: {one_line(said)}" if said else f"exit {finished.code}"
    return AgentError(kind, reason, retry_after=retry_delay(said), reply=reply)
