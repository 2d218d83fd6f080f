"""Gemini CLI."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from council.agents.cli.profile import (
    Account,
    CliCall,
    CliOutput,
    Launch,
    Profile,
    events,
    folder,
    inherited,
    json_settings,
    last,
    option,
    settings_text,
    table,
    text_setting,
)
from council.agents.failures import status_in
from council.agents.protocol import FailureKind
from council.agents.spec import AgentSpec
from council.core.usage import Usage
from council.system.process import Finished

_VARIABLES = (
    *("GEMINI_CLI_HOME", "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"),
    *("GOOGLE_CLOUD_*", "GOOGLE_GENAI_*", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_*"),
    *("GEMINI_CLI_CUSTOM_HEADERS", "GEMINI_CLI_USE_COMPUTE_ADC", "GEMINI_CLI_SYSTEM_*"),
)
_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
# Each of these chooses a way to log in where the settings choose none.
_LOGIN_SWITCHES = ("GOOGLE_GENAI_USE_*", "GEMINI_CLI_USE_COMPUTE_ADC")
_ENDED_LOGIN = (
    "gemini has a personal Google login, which Google ended in June 2026. Set GEMINI_API_KEY, "
    "set GOOGLE_CLOUD_PROJECT if you have a Code Assist licence, or install agy"
)
_EXIT_NOT_LOGGED_IN = 41
_THINKING_BUDGETS = {"low": 1024, "medium": 8192, "high": 24576}
_RETRYING = re.compile(r"Retrying (after \d+ms|with backoff)")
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


def _settings() -> dict[str, Any]:
    return json_settings(_home() / "settings.json")


def _login_method() -> str:
    settings = _settings()
    chosen = table(settings, "security", "auth").get("selectedType")
    return str(chosen or settings.get("selectedAuthType") or "")


def _own_variables() -> dict[str, str]:
    """Its variables, from council's environment or else from the .env file in its home."""
    text = settings_text(_home() / ".env") or settings_text(_home().parent / ".env")
    saved = re.findall(r"""(?m)^(?:export )?((?:GEMINI|GOOGLE)_\w+) *= *["']?([^\s"']+)""", text)
    # Trusting a workspace would run its hooks.
    return {k: v for k, v in saved if "TRUST" not in k} | inherited(*_VARIABLES, *_KEYS)


def _has_ended_login() -> bool:
    """A Google login still works with a company's licence, which needs a Cloud project."""
    has_project = any(name.startswith("GOOGLE_CLOUD_PROJECT") for name in _own_variables())
    return _login_method().startswith("oauth") and not has_project


def _account(model: str | None) -> Account:
    variables, method, ended = _own_variables(), _login_method(), _has_ended_login()
    licensed = method.startswith("oauth") and not ended
    if licensed:
        variables = {name: value for name, value in variables.items() if name not in _KEYS}
    elif ended and "GOOGLE_API_KEY" in variables:
        variables.setdefault("GEMINI_API_KEY", variables["GOOGLE_API_KEY"])
    key = next((name for name in _KEYS if name in _own_variables() and not licensed), None)
    may_work = not ended and (method or inherited(*_LOGIN_SWITCHES))
    return Account(
        model=model or text_setting(table(_settings(), "model"), "name"),
        logged_in=licensed or bool(key) or (None if may_work else False),
        variables=variables,
        billed_key=key,
        login_problem=_ENDED_LOGIN if ended else None,
    )


def _launch(call: CliCall) -> Launch:
    argv = [*_THROUGH_A_FILE, str(call.scratch / "output"), call.executable, *_HEADLESS]
    argv += option("--model", call.spec.model)
    variables = _home_with(_changed_settings(call.spec), call.scratch)
    if call.writes:
        return Launch([*argv, "--approval-mode=yolo"], call.request.prompt, variables, in_tree=True)
    # It gets no view of the tree. It would obey a GEMINI.md there, and an `@name` that matched a
    # file would corrupt the diff.
    policy = call.scratch / "seat.toml"
    policy.write_text(_READ_ONLY_POLICY)
    # It shows nothing while its model thinks, so the limit is on the whole of its one turn.
    limit = 2 * call.longest_silence
    return Launch([*argv, f"--policy={policy}"], call.request.prompt, variables, time_limit=limit)


def _changed_settings(spec: AgentSpec) -> dict[str, Any]:
    """The sections of its settings that this call needs changed. It has no flags for them."""
    settings, changed = _settings(), {}
    if _has_ended_login() and _account(None).billed_key:
        auth = table(settings, "security", "auth") | {"selectedType": "gemini-api-key"}
        changed["security"] = table(settings, "security") | {"auth": auth}
    if overrides := list(_model_overrides(spec)):
        models = table(settings, "modelConfigs")
        overrides = [*models.get("customOverrides", []), *overrides]
        changed["modelConfigs"] = models | {"customOverrides": overrides}
    return changed


def _model_overrides(spec: AgentSpec) -> Iterator[dict[str, object]]:
    """Each generation of models has a base in its settings, and its own way to set thinking."""

    def override(base: str, **values: object) -> dict[str, object]:
        return {"match": {"model": base}, "modelConfig": {"generateContentConfig": values}}

    if spec.max_output_tokens:
        yield override("chat-base", maxOutputTokens=spec.max_output_tokens)
    if spec.effort:
        budget = _THINKING_BUDGETS[spec.effort]
        yield override("chat-base-2.5", thinkingConfig={"thinkingBudget": budget})
        # Not every model has a level between these two.
        level = "LOW" if spec.effort == "low" else "HIGH"
        yield override("chat-base-3", thinkingConfig={"thinkingLevel": level})


def _home_with(changed: dict[str, Any], scratch: Path) -> dict[str, str]:
    """The variable for a home that links to the person's own, but has the changed settings."""
    if not changed:
        return {}
    (home := scratch / "home" / ".gemini").mkdir(parents=True)
    for entry in _home().glob("*"):
        if entry.name != "settings.json":
            (home / entry.name).symlink_to(entry)
    (home / "settings.json").write_text(json.dumps(_settings() | changed))
    return {"GEMINI_CLI_HOME": str(home.parent)}


def _read(finished: Finished, call: CliCall) -> CliOutput:
    output = finished.stdout
    if finished.code is None and _RETRYING.search(finished.stderr):
        # It retries only what passes, which it tells by details of the error that it never prints.
        attempt = finished.stderr[finished.stderr.rfind("Attempt ") :].partition("\n    at ")[0]
        return CliOutput(error=attempt, failure="transient")
    result = last(output, "result")
    said = [e.get("content", "") for e in events(output, "message") if e.get("role") == "assistant"]
    stats = result.get("stats", {})
    models = stats.get("models", {})
    succeeded = result.get("status") == "success"
    return CliOutput(
        text="".join(said) if succeeded else "",
        error=None if succeeded else result.get("error", {}).get("message"),
        failure=_failure(finished),
        status=status_in(finished.stderr),
        model=max(models, key=lambda name: models[name].get("output_tokens", 0), default=None),
        usage=Usage(
            calls=1,
            input_tokens=stats.get("input_tokens", 0),
            cached_tokens=stats.get("cached", 0),
            output_tokens=stats.get("output_tokens", 0),
        ),
    )


def _failure(finished: Finished) -> FailureKind | None:
    if finished.code == _EXIT_NOT_LOGGED_IN or "IneligibleTierError" in finished.stderr:
        return "auth"
    if "TerminalQuotaError" in finished.stderr:
        return "transient" if "MODEL_CAPACITY_" in finished.stderr else "quota"
    return None


def _interactive(spec: AgentSpec) -> list[str]:
    limits = ["--skip-trust", "--approval-mode=auto_edit", "--extensions=none"]
    return [*limits, *option("--model", spec.model)]


PROFILE = Profile(
    name="gemini",
    family="google",
    install="npm install -g @google/gemini-cli",
    upgrade="npm install -g @google/gemini-cli@latest",
    login="gemini",
    oldest="0.39.1",
    home=_home,
    account=_account,
    launch=_launch,
    read=_read,
    interactive=_interactive,
    # Its own retries take over three minutes, and show nothing.
    should_stop=lambda line: bool(_RETRYING.search(line)),
    wording={
        "auth": r"manual authorization|set an auth method|invalid auth method",
        "transient": r"fetch failed|premature close",
    },
)
