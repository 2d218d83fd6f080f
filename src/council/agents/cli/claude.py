"""Claude Code."""

from pathlib import Path

from council.agents.cli.profile import (
    Account,
    CliCall,
    CliOutput,
    Launch,
    Profile,
    folder,
    inherited,
    json_object,
    last,
    settings_text,
)
from council.core.usage import Usage

_VARIABLES = ("ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*")
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_*",),
    "CLAUDE_CODE_USE_VERTEX": ("CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS", "VERTEX_*"),
}
_KEY = "ANTHROPIC_API_KEY"
_HEADLESS = (
    *("-p", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
    *("--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
)
_QUIET = {
    # Its own retries take three minutes, even for a bad key.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    # Otherwise `@name` in an artifact pulls that file into the prompt.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
}


def _home() -> Path:
    return folder("CLAUDE_CONFIG_DIR", ".claude")


def _account(model: str | None) -> Account:
    variables = inherited(*_VARIABLES)
    subscribed = (
        "CLAUDE_CODE_OAUTH_TOKEN" in variables
        or (_home() / ".credentials.json").exists()
        or '"oauthAccount"' in settings_text(folder("CLAUDE_CONFIG_DIR", "") / ".claude.json")
    )
    if subscribed:
        variables.pop(_KEY, None)
    billed_key = _KEY if _KEY in variables else None
    # A restricted session skips the person's settings, and with them their gateway and model.
    settings = json_object(settings_text(_home() / "settings.json"))
    prefixes = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "AWS_", "CLOUD_ML_")
    variables |= {k: str(v) for k, v in settings.get("env", {}).items() if k.startswith(prefixes)}
    clouds = [names for switch, names in _CLOUDS.items() if switch in variables]
    variables = inherited(*(name for names in clouds for name in names)) | variables
    has_key = bool({_KEY, "ANTHROPIC_AUTH_TOKEN"} & variables.keys())
    return Account(
        model=model or variables.get("ANTHROPIC_MODEL") or settings.get("model"),
        logged_in=subscribed
        or has_key
        or (None if clouds or "apiKeyHelper" in settings else False),
        variables=variables,
        billed_key=billed_key,
    )


def _launch(call: CliCall) -> Launch:
    argv = [call.executable, *_HEADLESS, *call.model_flag("--model")]
    if call.writes:
        argv += ["--permission-mode=acceptEdits", "--allowedTools=Bash"]
        argv += ["--disallowedTools=Bash(git push:*)"]
    else:
        denied = [f"Read(/{path}/**)" for path in call.hidden] + [
            "Read(**/.env)",
            "Read(**/.env.*)",
        ]
        tools = "Read,Grep,Glob" if call.tree else ""
        argv += ["--restricted", "--permission-mode=dontAsk", f"--tools={tools}"]
        argv += ["--disallowedTools", *denied]
    return Launch(argv, call.request.prompt, _QUIET, in_tree=True)


def _read(output: str, call: CliCall) -> CliOutput:
    result = last(output, "result")
    counts, models = result.get("usage", {}), result.get("modelUsage", {})
    cached = counts.get("cache_read_input_tokens", 0)
    fresh = counts.get("input_tokens", 0) + counts.get("cache_creation_input_tokens", 0)
    text, stop = result.get("result") or "", result.get("stop_reason")
    error = (text or result.get("subtype")) if result.get("is_error") else None
    stopped = {"max_tokens": "the reply was cut off", "refusal": "the model refused to answer"}
    return CliOutput(
        text=text,
        error=error or stopped.get(stop or ""),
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


def _interactive(model: str | None) -> list[str]:
    tools = ["--tools=Read,Grep,Glob,Write", "--permission-mode=acceptEdits"]
    return ["--safe-mode", "--strict-mcp-config", *tools, *([f"--model={model}"] if model else [])]


PROFILE = Profile(
    name="claude",
    family="anthropic",
    install="npm install -g @anthropic-ai/claude-code",
    login="claude auth login",
    home=_home,
    account=_account,
    launch=_launch,
    read=_read,
    interactive=_interactive,
    reads_files=lambda: True,
)
