"""Claude Code."""

import json
from pathlib import Path
from typing import Any

from council.agents.cli.key_helpers import AWS_VARIABLES, GOOGLE_VARIABLES, helper_variables
from council.agents.cli.probes import probe
from council.agents.cli.profile import (
    Account,
    CliCall,
    CliOutput,
    Launch,
    Profile,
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
from council.agents.protocol import FailureKind
from council.agents.spec import AgentSpec
from council.core.usage import Usage
from council.system.process import Finished

_VARIABLES = (
    *("ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*"),
    *("CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_PROXY_RESOLVES_HOSTS"),
    *(
        "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
        "CLAUDE_CODE_EXTRA_BODY",
        "DISABLE_PROMPT_CACHING*",
    ),
    *("CLAUDE_CODE_ENABLE_PROXY_AUTH_HELPER", "CLAUDE_CODE_MAX_OUTPUT_TOKENS"),
)
# For each CLAUDE_CODE_USE_<cloud>, the variables that hold that cloud's login.
_CLOUDS = {
    "BEDROCK": AWS_VARIABLES,
    "MANTLE": AWS_VARIABLES,
    "ANTHROPIC_AWS": AWS_VARIABLES,
    "VERTEX": (*GOOGLE_VARIABLES, "VERTEX_*"),
    "ANTHROPIC_GOOGLE_CLOUD": GOOGLE_VARIABLES,
    "FOUNDRY": ("AZURE_*", "IDENTITY_*", "MSI_*"),
}
# The settings that name a command which fetches a credential.
_HELPERS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("proxyAuthHelper", "customHeadersHelper"),
)
_KEPT = ("modelOverrides", "effortLevel", "forceLoginMethod", "forceLoginOrgUUID")
_KEY = "ANTHROPIC_API_KEY"
_HEADLESS = (
    *("-p", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
    *("--strict-mcp-config", "--disable-slash-commands"),
)
_QUIET = {
    # Otherwise `@name` in an artifact pulls that file into the prompt.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_SILENCE_LIMITS = (
    *("CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS", "CLAUDE_BYTE_STREAM_IDLE_TIMEOUT_MS"),
    *("CLAUDE_STREAM_IDLE_TIMEOUT_MS", "API_TIMEOUT_MS"),
)
_FAILURES: dict[str, FailureKind] = {
    "authentication_failed": "auth",
    "oauth_org_not_allowed": "auth",
    "billing_error": "quota",
    "rate_limit": "transient",
    "overloaded": "transient",
    "server_error": "transient",
}
_UNFINISHED = {"max_tokens": "the reply was cut off", "refusal": "the model refused to answer"}
_LONGEST_OWN_WAIT_MS = 3000


def _home() -> Path:
    return folder("CLAUDE_CONFIG_DIR", ".claude")


def _settings() -> dict[str, Any]:
    return json_settings(_home() / "settings.json")


def _account(model: str | None) -> Account:
    settings, variables = _settings(), inherited(*_VARIABLES)
    subscribed = (
        "CLAUDE_CODE_OAUTH_TOKEN" in variables
        or '"claudeAiOauth"' in settings_text(_home() / ".credentials.json")
        or '"oauthAccount"' in settings_text(folder("CLAUDE_CONFIG_DIR", "") / ".claude.json")
    )
    if subscribed:
        variables.pop(_KEY, None)
    billed_key = _KEY if _KEY in variables else None
    # A restricted session skips the person's settings, and with them their gateway and proxy.
    variables |= {name: str(value) for name, value in table(settings, "env").items()}
    clouds = [cloud for cloud in _CLOUDS if f"CLAUDE_CODE_USE_{cloud}" in variables]
    for cloud in clouds:
        variables = inherited(*_CLOUDS[cloud], f"CLAUDE_CODE_SKIP_{cloud}_AUTH") | variables
    helpers = _helpers(settings)
    for command in helpers.values():
        wanted = {name: value for name, value in helper_variables(command).items() if name != _KEY}
        variables = wanted | variables
    has_login = subscribed or bool({_KEY, "ANTHROPIC_AUTH_TOKEN"} & variables.keys())
    return Account(
        model=model or variables.get("ANTHROPIC_MODEL") or text_setting(settings, "model"),
        logged_in=has_login or (None if clouds or helpers else False),
        variables=variables,
        billed_key=None if clouds else billed_key,
    )


def _helpers(settings: dict[str, Any]) -> dict[str, str]:
    return {key: settings[key] for key in _HELPERS if isinstance(settings.get(key), str)}


def _says_logged_out(executable: str, account: Account) -> bool:
    ran = probe([executable, "auth", "status"], account.variables)
    return ran is not None and json_object(ran.stdout).get("loggedIn") is False


def _launch(call: CliCall) -> Launch:
    settings = call.scratch / "settings.json"
    settings.write_text(json.dumps(_session_settings()))
    argv = [call.executable, *_HEADLESS, f"--settings={settings}", *_choices(call.spec)]
    if call.writes:
        # Not in safe mode, which would leave out the project's CLAUDE.md.
        argv += ["--permission-mode=acceptEdits", "--allowedTools=Bash"]
        argv += ["--disallowedTools=Bash(git push:*)"]
    else:
        denied = [*(f"/{path}/**" for path in call.hidden), "**/.env", "**/.env.*"]
        tools = "Read,Grep,Glob" if call.tree else ""
        argv += ["--safe-mode", "--restricted", "--permission-mode=dontAsk", f"--tools={tools}"]
        argv += ["--disallowedTools", *(f"Read({pattern})" for pattern in denied)]
    unset_limits = [name for name in _SILENCE_LIMITS if name not in table(_settings(), "env")]
    variables = {
        **_QUIET,
        # A few of its own retries save the turns already paid for. All ten take three minutes.
        "CLAUDE_CODE_MAX_RETRIES": "6" if call.writes else "2",
        **dict.fromkeys(unset_limits, f"{call.longest_silence * 1000:.0f}"),
        **variable("CLAUDE_CODE_MAX_OUTPUT_TOKENS", call.spec.max_output_tokens),
        # The person's settings may hold this variable, which outranks the flag.
        **variable("CLAUDE_CODE_EFFORT_LEVEL", call.spec.effort),
    }
    return Launch(argv, call.request.prompt, variables, in_tree=True)


def _session_settings() -> dict[str, Any]:
    """What a call needs of the person's settings to reach their model."""
    settings = _settings()
    kept = {key: settings[key] for key in _KEPT if key in settings}
    # A helper runs in the home folder, so that it finds no script or module of the tree.
    helpers = {key: f"cd && {command}" for key, command in _helpers(settings).items()}
    return {**kept, **helpers, "disableAllHooks": True}


def _choices(spec: AgentSpec) -> list[str]:
    return [*option("--model", spec.model), *option("--effort", spec.effort)]


def _should_stop(line: str) -> bool:
    """A long wait is council's to make, which shows it and keeps to the deadline."""
    event = json_object(line) if '"api_retry"' in line else {}
    return bool(event.get("retry_delay_ms", 0) > _LONGEST_OWN_WAIT_MS)


def _read(finished: Finished, call: CliCall) -> CliOutput:
    result = last(finished.stdout, "result")
    if not result and (retry := last(finished.stdout, "api_retry", key="subtype")):
        status = retry.get("error_status")
        return CliOutput(
            error=f"API error {status or 'without a status'} ({retry.get('error')})",
            failure=_FAILURES.get(retry.get("error", ""), "transient"),
            retry_after=retry.get("retry_delay_ms", 0) / 1000,
        )
    counts, models = result.get("usage", {}), result.get("modelUsage", {})
    cached = counts.get("cache_read_input_tokens", 0)
    fresh = counts.get("input_tokens", 0) + counts.get("cache_creation_input_tokens", 0)
    text, stop = result.get("result") or "", result.get("stop_reason")
    error = (text or result.get("subtype")) if result.get("is_error") else None
    return CliOutput(
        text=text,
        error=error or _UNFINISHED.get(stop or ""),
        failure=_failure(finished.stdout) if error else None,
        status=result.get("api_error_status"),
        model=max(models, key=lambda name: models[name].get("outputTokens", 0), default=None),
        usage=Usage(
            calls=1,
            input_tokens=fresh + cached,
            cached_tokens=cached,
            output_tokens=counts.get("output_tokens", 0),
            cost_usd=result.get("total_cost_usd"),
        ),
    )


def _failure(output: str) -> FailureKind | None:
    """A subscription's limit and a passing 429 have the same code, but only one has a name."""
    code = last(output, "assistant").get("error", "")
    limit = table(last(output, "rate_limit_event"), "rate_limit_info")
    used_up = last(output, "result").get("api_error") == "usage_limit_reached" or (
        limit.get("status") == "rejected" and limit.get("rateLimitType")
    )
    return "quota" if code == "rate_limit" and used_up else _FAILURES.get(code)


def _interactive(spec: AgentSpec) -> list[str]:
    tools = ["--tools=Read,Grep,Glob,Write", "--permission-mode=acceptEdits"]
    return ["--safe-mode", "--strict-mcp-config", *tools, *_choices(spec)]


PROFILE = Profile(
    name="claude",
    family="anthropic",
    install="npm install -g @anthropic-ai/claude-code",
    upgrade="claude update",
    login="claude auth login",
    oldest="2.1.248",
    home=_home,
    account=_account,
    says_logged_out=_says_logged_out,
    launch=_launch,
    read=_read,
    interactive=_interactive,
    reads_files=lambda: True,
    should_stop=_should_stop,
    wording={
        "auth": r"OAuth (session|token) (has )?(expired|been revoked|revoked)|run /login",
        "transient": (
            r"connection (was )?(lost|closed|dropped)|request timed out|unable to connect"
            r"|idle timeout|stalled|no response from|empty or malformed response"
        ),
    },
)
