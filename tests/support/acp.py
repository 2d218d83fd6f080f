"""Setting up the scripted ACP agent of acp_agent.py, and reading what it received."""

import json
import sys

import pytest

from council.agents.protocol import AgentError
from support.machine import PROJECT
from support.providers import ask_once, request
from support.replies import APP


class ScriptedAcp:
    """The agent `mine`, and a tree for it to review."""

    def __init__(self, machine):
        self.machine, self.checkout = machine, machine.root / "checkout"
        self._script, self._log = machine.root / "acp.json", machine.root / "acp.log"
        self.command = [sys.executable, "-IS", str(PROJECT / "tests/support/acp_agent.py")]
        self.command += [str(self._script), str(self._log)]
        self.checkout.mkdir()
        (self.checkout / "app.py").write_text(APP)
        self.configure()

    def configure(self, *lines):
        entry = ["[agents.mine]", f"acp = {json.dumps(self.command)}", *lines]
        self.machine.config.write_text("\n".join(entry))

    def script(self, *steps, then=(), version=1, **session):
        script = {"turns": [steps, then, then], "session": session, "version": version}
        self._script.write_text(json.dumps(script))

    async def ask(self, name="mine", **fields):
        asked = request(repository=self.machine.repo, checkout=self.checkout, **fields)
        return await ask_once(self.machine, name, asked)

    async def failure(self):
        with pytest.raises(AgentError) as raised:
            await self.ask()
        return raised.value

    @property
    def log(self):
        lines = self._log.read_text().split("\n")[:-1] if self._log.exists() else []
        return [json.loads(line) for line in lines]

    def received(self, method):
        return [entry["params"] for entry in self.log if entry.get("method") == method]

    @property
    def response(self):
        """council's answer to the agent's one call."""
        (response,) = [entry for entry in self.log if entry.get("id") == "call"]
        return response


def says(text, kind="agent_message_chunk"):
    return {"update": {"sessionUpdate": kind, "content": {"type": "text", "text": text}}}
