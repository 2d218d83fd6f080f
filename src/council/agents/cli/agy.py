"""Antigravity. Written from its documentation, and never run against the real program."""

import json
import math
from pathlib import Path

from council.agents.cli.profile import (
    Account,
    CliCall,
    CliOutput,
    Launch,
    Profile,
    inherited,
    last,
    option,
)
from council.core.usage import Usage
from council.system.process import Finished

_HEADLESS = ("--input-format", "stream-json", "--output-format", "stream-json")
# It drops whatever follows the first 192,000 bytes or so, and a prompt ends with its task.
_LONGEST_PROMPT = 185_000


def _account(model: str | None) -> Account:
    """Its login is in the system's keyring."""
    return Account(model=model, variables=inherited("AGY_*", "GOOGLE_CLOUD_*"))


def _launch(call: CliCall) -> Launch:
    argv = [call.executable, *_HEADLESS, "--print-timeout", f"{math.ceil(call.request.timeout)}s"]
    argv += [*option("--model", call.spec.model), *option("--effort", call.spec.effort)]
    # Without --disable-slash-commands, which cancels plan mode. No prompt opens with a slash.
    argv += ["--mode", "accept-edits"] if call.writes else ["--mode", "plan", "--sandbox"]
    message = {"event": "user", "message": {"role": "user", "content": call.request.prompt}}
    # Headless runs are reported to allow writes in the workspace, so a reviewer's is empty.
    return Launch(argv, json.dumps(message) + "\n", in_tree=call.writes, confined=False)


def _read(finished: Finished, call: CliCall) -> CliOutput:
    output = finished.stdout
    event = last(output, "result", key="event") or last(output, "result")
    result = event["result"] if isinstance(event.get("result"), dict) else event
    counts = result.get("usage") or {}
    failed = str(result.get("status", "success")).lower() != "success"
    problem = result.get("error") or result.get("finished_reason") or (failed and result["status"])
    return CliOutput(
        text=result.get("response") or "",
        error=str(problem) if problem else None,
        usage=Usage(
            calls=1,
            input_tokens=counts.get("input_tokens", 0),
            output_tokens=counts.get("output_tokens", 0),
        ),
    )


PROFILE = Profile(
    name="agy",
    family="google",
    install="see https://antigravity.google",
    upgrade="agy update",
    login="agy",
    # Earlier versions are reported to ignore --mode when they run headless.
    oldest="1.1.12",
    home=lambda: Path.home() / ".gemini",
    account=_account,
    launch=_launch,
    read=_read,
    interactive=lambda spec: ["--mode", "accept-edits", *option("--model", spec.model)],
    max_prompt_bytes=lambda executable: _LONGEST_PROMPT,
)
