"""Hermes, which can keep a profile with its own memory for each perspective."""

import re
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
    option,
    provider_variables,
    settings_text,
)
from council.core.usage import Usage
from council.system.process import Finished

# Hermes takes its prompt only as an argument, and Linux allows one argument 128 KiB. Its own
# Python can be handed the prompt on stdin instead.
_LONGEST_ARGUMENT = 120_000
_FROM_STDIN = (
    "import sys; sys.argv = ['hermes', *sys.argv[1:], '-z', sys.stdin.buffer.read().decode()]; "
    "from hermes_cli.main import main; sys.exit(main())"
)
_SILENCE_LIMITS = ("HERMES_STREAM_STALE_TIMEOUT", "HERMES_STREAM_READ_TIMEOUT")


def home() -> Path:
    found = folder("HERMES_HOME", ".hermes")
    return found.parents[1] if found.parent.name == "profiles" else found


def profile_folder(perspective: str) -> Path:
    return home() / "profiles" / f"council-{perspective}"


def _python_of(executable: str) -> Path | None:
    script = Path(executable).resolve()
    python = script.with_name("python")
    return python if python.exists() and "hermes_cli.main" in settings_text(script) else None


def _account(model: str | None) -> Account:
    settings = settings_text(folder("HERMES_HOME", ".hermes") / "config.yaml")
    block = "".join(re.findall(r"(?m)^model:.*(?:\n[ \t].*)*", settings))

    def setting(name: str) -> str | None:
        found = re.search(rf"\b{name}\"?:[ \t]*[\"']?([\w./:@-]+)", block)
        return found[1] if found else None

    named, provider = re.findall(r"\$\{(\w+)\}", block), setting("provider") or ""
    tokens = ("ANTHROPIC_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN") if provider == "anthropic" else ()
    variables = inherited("HERMES_HOME", *named, *tokens) | provider_variables(provider)
    chosen = model or setting("default") or setting("model")
    is_set_up = settings or any((home() / name).exists() for name in (".env", "auth.json"))
    return Account(chosen, None if is_set_up else False, variables)


def _launch(call: CliCall) -> Launch:
    perspective = call.request.perspective
    profile = profile_folder(perspective) if perspective else None
    variables = {"HERMES_HOME": str(profile)} if profile and profile.is_dir() else {}
    variables |= dict.fromkeys(_SILENCE_LIMITS, f"{call.longest_silence:.0f}")
    flags = ["--usage-file", str(call.scratch / "usage.json"), *option("--model", call.spec.model)]
    # It has no read-only mode, so a reviewer gets one harmless tool.
    flags += [] if call.writes else ["--toolsets", "todo"]
    if python := _python_of(call.executable):
        argv, stdin = [str(python), "-P", "-c", _FROM_STDIN, *flags], call.request.prompt
    else:
        argv, stdin = [call.executable, *flags, "-z", call.request.prompt], ""
    return Launch(argv, stdin, variables, in_tree=call.writes)


def _read(finished: Finished, call: CliCall) -> CliOutput:
    """When its model fails, Hermes exits 0 and prints the error as the answer."""
    output = finished.stdout
    report = json_object(settings_text(call.scratch / "usage.json"))
    failed = report.get("failed") or report.get("completed") is False
    cached = report.get("cache_read_tokens") or 0
    return CliOutput(
        text=output,
        error=(output.strip() or report.get("failure")) if failed else None,
        model=report.get("model"),
        usage=Usage(
            calls=1,
            input_tokens=cached + (report.get("input_tokens") or 0),
            cached_tokens=cached,
            output_tokens=report.get("output_tokens") or 0,
            cost_usd=report.get("estimated_cost_usd") or None,
        ),
    )


PROFILE = Profile(
    name="hermes",
    install="pipx install hermes-agent",
    upgrade="hermes update",
    login="hermes setup",
    oldest="0.18.1",
    home=home,
    account=_account,
    launch=_launch,
    read=_read,
    interactive=lambda spec: ["chat", "--toolsets=file", *option("--model", spec.model)],
    # It can use Claude's or Codex's login. As a reviewer it has no tool that could read a file.
    borrows_logins=True,
    wording={"auth": r"no inference provider|no \w+ credentials", "transient": r"timed out"},
    max_prompt_bytes=lambda executable: 400_000 if _python_of(executable) else _LONGEST_ARGUMENT,
)
