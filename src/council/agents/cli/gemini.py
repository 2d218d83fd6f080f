"""Gemini CLI."""

import re
from pathlib import Path

from council.agents.cli.profile import (
    Account,
    CliCall,
    CliOutput,
    Launch,
    Profile,
    events,
    folder,
    inherited,
    json_object,
    last,
    settings_text,
)
from council.core.usage import Usage

_VARIABLES = (
    *("GEMINI_CLI_HOME", "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"),
    *("GOOGLE_CLOUD_*", "GOOGLE_GENAI_*", "GOOGLE_APPLICATION_CREDENTIALS"),
)
# --skip-trust, and never the variable of that meaning, which also runs a repository's hooks.
_HEADLESS = (
    *("--output-format=stream-json", "--skip-trust"),
    *("--extensions=none", "--allowed-mcp-server-names=none"),
)
# It echoes the prompt, and exits without waiting for a full pipe to drain, which loses the answer.
_THROUGH_A_FILE = ("/bin/sh", "-c", '"$@" >"$0"; status=$?; /bin/cat "$0"; exit $status')
# No approval mode is read-only: a headless model can leave plan mode by itself.
_READ_ONLY_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = "list_directory"
decision = "allow"
priority = 950
"""


def _home() -> Path:
    return folder("GEMINI_CLI_HOME", "") / ".gemini"


def _account(model: str | None) -> Account:
    text = settings_text(_home() / "settings.json")
    subscribed = bool(re.search(r'"selected(Auth)?Type"\s*:\s*"oauth', text))
    keys = {} if subscribed else inherited("GEMINI_API_KEY", "GOOGLE_API_KEY")
    chosen = json_object(text).get("model")
    return Account(
        model=model or (chosen.get("name") if isinstance(chosen, dict) else None),
        logged_in=subscribed or bool(keys) or (None if "selectedType" in text else False),
        variables=inherited(*_VARIABLES) | keys,
        billed_key=next(iter(keys), None),
    )


def _launch(call: CliCall) -> Launch:
    argv = [
        *_THROUGH_A_FILE,
        str(call.scratch / "output"),
        call.executable,
        *_HEADLESS,
        *call.model_flag("--model"),
    ]
    if call.writes:
        return Launch([*argv, "--approval-mode=yolo"], call.request.prompt, in_tree=True)
    # It gets no view of the repository: an `@name` that matched a file would corrupt the diff.
    policy = call.scratch / "seat.toml"
    policy.write_text(_READ_ONLY_POLICY)
    return Launch([*argv, f"--policy={policy}"], call.request.prompt)


def _read(output: str, call: CliCall) -> CliOutput:
    result = last(output, "result")
    said = [e.get("content", "") for e in events(output, "message") if e.get("role") == "assistant"]
    stats = result.get("stats", {})
    models = stats.get("models", {})
    succeeded = result.get("status") == "success"
    return CliOutput(
        text="".join(said) if succeeded else "",
        error=None if succeeded else result.get("error", {}).get("message"),
        model=max(models, key=lambda name: models[name].get("output_tokens", 0), default=None),
        usage=Usage(
            calls=1,
            input_tokens=stats.get("input_tokens", 0),
            cached_tokens=stats.get("cached", 0),
            output_tokens=stats.get("output_tokens", 0),
        ),
    )


def _hopeless(line: str) -> bool:
    """Its own retries take over three minutes; council's honour the seat's deadline."""
    return bool(re.match(r"Attempt 2 failed", line))


def _interactive(model: str | None) -> list[str]:
    limits = ["--skip-trust", "--approval-mode=auto_edit", "--extensions=none"]
    return [*limits, *([f"--model={model}"] if model else [])]


PROFILE = Profile(
    name="gemini",
    family="google",
    install="npm install -g @google/gemini-cli",
    login="gemini",
    home=_home,
    account=_account,
    launch=_launch,
    read=_read,
    interactive=_interactive,
    hopeless=_hopeless,
)
