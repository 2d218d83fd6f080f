"""Any program as an agent: the prompt on stdin, the reply on stdout."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from council.agents.failures import classify
from council.agents.protocol import MAX_REPLY_BYTES, AgentError, Reply, Request
from council.core.text import one_line
from council.system import process


@dataclass(frozen=True)
class CommandAgent:
    command: tuple[str, ...]

    async def ask(self, request: Request) -> Reply:
        with tempfile.TemporaryDirectory(prefix="council-", ignore_cleanup_errors=True) as scratch:
            work_tree = request.repository if request.stage == "implement" else None
            # A reviewer is told where the tree is, and does not start there: a program such as
            # `claude -p` or `python -m` would run the hooks or modules that it found.
            folder = work_tree or Path(scratch)
            tree = {"COUNCIL_TREE": str(request.checkout)} if request.checkout else {}
            try:
                finished = await process.run(
                    self.command,
                    stdin=request.prompt.encode(),
                    cwd=folder,
                    env={**os.environ, **request.variables, **tree, "PWD": str(folder)},
                    limit=MAX_REPLY_BYTES,
                )
            except process.StartError as error:
                raise AgentError("unavailable", str(error)) from error
        if finished.overflowed:
            raise AgentError("failed", "its output passed the limit of 1 MB")
        reply = Reply(text=finished.stdout)
        if finished.code != 0:
            said = one_line((finished.stderr.strip() or finished.stdout)[-400:])
            reason = f"exit {finished.code}: {said}" if said else f"exit {finished.code}"
            raise AgentError(classify(said), reason, reply=reply)
        return reply
