"""Codex."""

import json
import tomllib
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
    json_object,
    last,
    settings_text,
)
from council.core.usage import Usage

_HEADLESS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config")
_DISABLED = ("hooks", "plugins", "apps", "unbounded_connection_retries")
_ALWAYS = {"approval_policy": "never", "agents.enabled": False, "web_search": "disabled"}
_REVIEWING = {"project_doc_max_bytes": 0, "skills.include_instructions": False}
# --ignore-user-config drops the person's MCP servers, and these too, which are put back.
_KEPT = (
    *("model_provider", "model_providers", "model_reasoning_effort", "openai_base_url"),
    *("chatgpt_base_url", "cli_auth_credentials_store", "forced_login_method"),
)


def _home() -> Path:
    return folder("CODEX_HOME", ".codex")


def _settings() -> dict[str, Any]:
    try:
        return tomllib.loads(settings_text(_home() / "config.toml"))
    except tomllib.TOMLDecodeError:
        return {}


def _account(model: str | None) -> Account:
    settings = _settings()
    provider = settings.get("model_providers", {}).get(settings.get("model_provider"), {})
    named = [provider.get("env_key", ""), *provider.get("env_http_headers", {}).values()]
    variables = inherited("CODEX_HOME", "CODEX_CA_CERTIFICATE", "OPENAI_BASE_URL", *named)
    in_keyring = settings.get("cli_auth_credentials_store", "file") != "file"
    logged_in = (
        True if (_home() / "auth.json").exists() else None if provider or in_keyring else False
    )
    keys = inherited("CODEX_API_KEY") if logged_in is False else {}
    return Account(
        model=model or settings.get("model"),
        logged_in=bool(keys) or logged_in,
        variables=variables | keys,
        billed_key=next(iter(keys), None),
    )


def _launch(call: CliCall) -> Launch:
    settings = {key: value for key, value in _settings().items() if key in _KEPT} | _ALWAYS
    argv = [call.executable, *_HEADLESS, "--ignore-rules", *call.model_flag("--model")]
    if call.writes:
        argv.append("--sandbox=workspace-write")
    else:
        # A --sandbox flag here would silently replace this profile, and uncover the folders.
        denied = {str(path): "deny" for path in call.hidden}
        seat = {"extends": ":read-only", "filesystem": denied}
        settings |= {**_REVIEWING, "default_permissions": "seat", "permissions.seat": seat}
    argv += [f"--disable={feature}" for feature in _DISABLED]
    argv += [f"--config={key}={_toml(value)}" for key, value in settings.items()]
    return Launch([*argv, "-"], call.request.prompt, in_tree=True)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _read(output: str, call: CliCall) -> CliOutput:
    items = [event.get("item", {}) for event in events(output, "item.completed")]
    said = [item.get("text", "") for item in items if item.get("type") == "agent_message"]
    completed = last(output, "turn.completed")
    failure = last(output, "turn.failed").get("error") or last(output, "error")
    counts = completed.get("usage", {})
    return CliOutput(
        text=said[-1] if said and completed else "",
        error=None if completed else failure.get("message"),
        usage=Usage(
            calls=1,
            input_tokens=counts.get("input_tokens", 0),
            cached_tokens=counts.get("cached_input_tokens", 0),
            output_tokens=counts.get("output_tokens", 0),
        ),
    )


def _hopeless(line: str) -> bool:
    return "401 Unauthorized" in line and json_object(line).get("type") == "error"


def _interactive(model: str | None) -> list[str]:
    limits = ["--sandbox=workspace-write", "--ask-for-approval=never", "--disable=hooks"]
    # Its shared background server would have other settings, and another process's environment.
    return ["--no-daemon", *limits, *([f"--model={model}"] if model else [])]


PROFILE = Profile(
    name="codex",
    family="openai",
    install="npm install -g @openai/codex",
    login="codex login",
    home=_home,
    account=_account,
    launch=_launch,
    read=_read,
    interactive=_interactive,
    reads_files=lambda: True,
    hopeless=_hopeless,
)
