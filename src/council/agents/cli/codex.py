"""Codex."""

import base64
import json
import shutil
import time
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import Any

from council.agents.cli.key_helpers import AWS_VARIABLES, helper_variables
from council.agents.cli.probes import probe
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
    json_settings,
    last,
    option,
    settings_text,
    table,
    text_setting,
    variable,
)
from council.agents.spec import AgentSpec
from council.core.usage import Usage
from council.system.environment import is_credential
from council.system.process import Finished
from council.system.sandbox import bubblewrap, read_only_view

_HEADLESS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config")
# In old versions, the shell's snapshot would give the model the variables that are excluded.
_DISABLED = ("hooks", "plugins", "apps", "unbounded_connection_retries", "shell_snapshot")
_ALWAYS = {"approval_policy": "never", "agents.enabled": False, "web_search": "disabled"}
_REVIEWING = {"project_doc_max_bytes": 0, "skills.include_instructions": False}
# --ignore-user-config drops the person's MCP servers, and these too, which are put back.
_KEPT = (
    *("model_provider", "model_reasoning_effort", "model_context_window", "model_catalog_json"),
    *("openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store"),
    *("forced_login_method", "forced_chatgpt_workspace_id"),
)
_VARIABLES = (
    *("CODEX_HOME", "CODEX_CA_CERTIFICATE", "CODEX_ACCESS_TOKEN"),
    *(
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
        "OPENAI_BASE_URL",
        "OPENAI_ORGANIZATION",
        "OPENAI_PROJECT",
    ),
)
_SECRET_PREFIX = "COUNCIL_CODEX_SECRET_"
# Codex renews its access token this long before it expires.
_RENEWAL_SECONDS = 300
_NO_SANDBOX = (
    "codex cannot start its own sandbox here, so it has no file tools and uses look-ups. On Ubuntu "
    "the usual cause is AppArmor, whose profile for bubblewrap forbids one sandbox inside another. "
    "Elsewhere, try a newer codex"
)


def _home() -> Path:
    return folder("CODEX_HOME", ".codex")


def _settings() -> dict[str, Any]:
    try:
        return tomllib.loads(settings_text(_home() / "config.toml"))
    except tomllib.TOMLDecodeError:
        return {}


def _provider(settings: dict[str, Any]) -> dict[str, Any]:
    return table(settings, "model_providers", str(settings.get("model_provider")))


def _account(model: str | None) -> Account:
    settings = _settings()
    provider, provider_name = _provider(settings), str(settings.get("model_provider", "openai"))
    named = [provider.get("env_key", ""), *table(provider, "env_http_headers").values()]
    on_aws = provider_name.startswith("amazon-bedrock") or "aws" in provider
    variables = inherited(*_VARIABLES, *named, *(AWS_VARIABLES if on_aws else []))
    if helper := table(provider, "auth"):
        arguments = helper["args"] if isinstance(helper.get("args"), list) else []
        command = " ".join(map(str, [helper.get("command"), *arguments]))
        variables = helper_variables(command) | variables
    has_login = (_home() / "auth.json").exists() or "CODEX_ACCESS_TOKEN" in variables
    in_keyring = settings.get("cli_auth_credentials_store", "file") != "file"
    logged_in = has_login or (None if provider_name != "openai" or in_keyring else False)
    keys = inherited("CODEX_API_KEY") if logged_in is False else {}
    return Account(
        model=model or text_setting(settings, "model"),
        logged_in=bool(keys) or logged_in,
        variables=variables | keys,
        billed_key=next(iter(keys), None),
    )


def _says_logged_out(executable: str, account: Account) -> bool:
    ran = probe([executable, "login", "status"], account.variables)
    return ran is not None and "Not logged in" in ran.stdout + ran.stderr


def _login_expired() -> bool:
    provider = _provider(_settings())
    if provider and not provider.get("requires_openai_auth"):
        return False
    token = table(json_settings(_home() / "auth.json"), "tokens").get("access_token", "")
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return bool(claims["exp"] < time.time() + _RENEWAL_SECONDS)
    except (AttributeError, LookupError, TypeError, ValueError):
        return False


def _reads_files() -> bool:
    executable = shutil.which("codex")
    return executable is not None and _own_sandbox_starts(executable, bubblewrap())


@lru_cache(maxsize=4)
def _own_sandbox_starts(executable: str, bwrap: str | None) -> bool:
    """Where it does not, every command of the model fails, and Codex still reports success."""
    wrapper = read_only_view(bwrap) if bwrap else []
    trial = [executable, "sandbox", '--config=default_permissions=":read-only"', "--"]
    ran = probe([*wrapper, *trial, "/bin/sh", "-c", ":"], inherited("CODEX_HOME", "TMPDIR"))
    return ran is not None and ran.returncode == 0


def _launch(call: CliCall) -> Launch:
    own = _settings()
    settings = {key: value for key, value in own.items() if key in _KEPT} | _ALWAYS
    settings |= variable("model_reasoning_effort", call.spec.effort)
    provider, secrets = _without_secrets(_provider(own))
    if provider:
        # A provider that is built in has no `name` here, and takes no time limit.
        limit = {"stream_idle_timeout_ms": int(call.longest_silence * 1000)}
        provider = limit | provider if "name" in provider else provider
        if helper := table(provider, "auth"):
            provider["auth"] = {"cwd": str(Path.home())} | helper
        settings["model_providers"] = {own["model_provider"]: provider}
    credentials = filter(is_credential, _account(None).variables)
    settings["shell_environment_policy.exclude"] = [f"{_SECRET_PREFIX}*", *credentials]
    argv = [call.executable, *_HEADLESS, "--ignore-rules", *option("--model", call.spec.model)]
    if call.writes:
        argv.append("--sandbox=workspace-write")
    else:
        # A --sandbox flag here would silently replace this profile, and uncover the folders.
        denied = {str(path): "deny" for path in call.hidden}
        seat = {"extends": ":read-only", "filesystem": denied}
        settings |= {**_REVIEWING, "default_permissions": "seat", "permissions.seat": seat}
        argv += [] if _reads_files() else ["--disable=shell_tool"]
    argv += [f"--disable={feature}" for feature in _DISABLED]
    argv += [f"--config={key}={_toml(value)}" for key, value in settings.items()]
    return Launch([*argv, "-"], call.request.prompt, secrets, in_tree=True)


def _without_secrets(provider: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The provider, with its token and headers moved to variables: anyone can read arguments."""
    public, secrets = dict(provider), {}
    if (token := public.pop("experimental_bearer_token", None)) and "env_key" not in public:
        public["env_key"] = f"{_SECRET_PREFIX}TOKEN"
        secrets[public["env_key"]] = str(token)
    public.pop("http_headers", None)
    for number, (header, value) in enumerate(table(provider, "http_headers").items()):
        name = f"{_SECRET_PREFIX}{number}"
        public["env_http_headers"] = {header: name} | table(public, "env_http_headers")
        secrets[name] = str(value)
    return public, secrets


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _read(finished: Finished, call: CliCall) -> CliOutput:
    output = finished.stdout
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


def _should_stop(line: str) -> bool:
    """It would retry a bad login, and wait out a silent stream, five more times."""
    in_vain = "401 Unauthorized" in line or "idle timeout" in line
    return in_vain and json_object(line).get("type") == "error"


def _interactive(spec: AgentSpec) -> list[str]:
    limits = ["--sandbox=workspace-write", "--ask-for-approval=never", "--disable=hooks"]
    effort = option("--config=model_reasoning_effort", spec.effort)
    # Its shared background server would have other settings, and another process's environment.
    return ["--no-daemon", *limits, *option("--model", spec.model), *effort]


PROFILE = Profile(
    name="codex",
    family="openai",
    install="npm install -g @openai/codex",
    upgrade="npm install -g @openai/codex@latest",
    login="codex login",
    oldest="0.148.0",
    home=_home,
    account=_account,
    says_logged_out=_says_logged_out,
    login_expired=_login_expired,
    launch=_launch,
    read=_read,
    interactive=_interactive,
    reads_files=_reads_files,
    warning=lambda: None if _reads_files() else _NO_SANDBOX,
    should_stop=_should_stop,
    # `codex exec` gives an error no code, only these fixed sentences.
    wording={
        "auth": r"access token could not be refreshed|missing environment variable",
        "quota": r"hit your (usage limit|spend cap)|out of credits|^quota exceeded|upgrade to plus",
        "transient": (
            r"model is at capacity|stream disconnected|high demand|idle timeout|request timed out"
            r"|connection failed|error while reading the server response"
        ),
    },
)
