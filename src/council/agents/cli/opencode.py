"""opencode."""

import json
import os
import re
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
    option,
    provider_variables,
    settings_text,
    table,
    variable,
)
from council.core.usage import Usage
from council.system.process import Finished
from council.system.sandbox import bubblewrap

_SWITCHED_OFF = ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOUPDATE", "LSP_DOWNLOAD")
_PERSONA = "You review and plan software work. Follow the task in the message."
_UNFINISHED = {"length": "the reply was cut off", "content-filter": "the model refused to answer"}


def _home() -> Path:
    return folder("XDG_DATA_HOME", ".local/share") / "opencode"


def _settings() -> str:
    """As text, since they may hold comments."""
    usual = folder("XDG_CONFIG_HOME", ".config") / "opencode"
    files = [folder("OPENCODE_CONFIG", ""), usual / "opencode.jsonc", usual / "opencode.json"]
    text = "\n".join([os.environ.get("OPENCODE_CONFIG_CONTENT", ""), *map(settings_text, files)])
    return re.sub(r"(?m)^\s*//.*", "", text)


def _chosen_model(settings: str) -> str | None:
    for found in re.finditer(r'"model"\s*:\s*"([^"/]+/[^"]+)"', settings):
        before = settings[: found.start()]
        if before.count("{") - before.count("}") == 1:
            return found[1]
    state = folder("XDG_STATE_HOME", ".local/state") / "opencode" / "model.json"
    recent = json_object(settings_text(state)).get("recent")
    return f"{recent[0].get('providerID')}/{recent[0].get('modelID')}" if recent else None


def _account(model: str | None) -> Account:
    settings = _settings()
    model = model or _chosen_model(settings)
    provider = (model or "").partition("/")[0]
    subscribed = provider in json_object(settings_text(_home() / "auth.json"))
    variables = inherited(
        "OPENCODE_CONFIG*", "OPENCODE_DISABLE_*", *re.findall(r"\{env:(\w+)\}", settings)
    )
    keys = {} if subscribed else provider_variables(provider)
    return Account(model, subscribed or bool(keys) or None, variables | keys)


def _launch(call: CliCall) -> Launch:
    argv = [call.executable, "run", "--format=json", "--title=council"]
    argv += [*option("--model", call.spec.model), *option("--variant", call.spec.effort)]
    limit = variable("OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX", call.spec.max_output_tokens)
    if call.writes:
        # The first name of --auto, which old and new versions both take.
        argv.append("--dangerously-skip-permissions")
        return Launch(argv, call.request.prompt, limit, in_tree=True)
    permission: dict[str, object] = {"*": "deny"}
    persona, repository = _PERSONA, call.tree
    # Its grep ignores its own rules on paths, so only the sandbox can hide other seats' replies.
    if repository and call.sandboxed:
        reachable = {"*": "deny", f"{repository}/*": "allow"}
        readable = {"*": "allow", "*.env": "deny", "*.env.*": "deny"}
        permission |= {
            "read": readable,
            "grep": "allow",
            "glob": "allow",
            "external_directory": reachable,
        }
        persona += f" The repository is at {repository}."
    seat = {"mode": "primary", "prompt": persona, "permission": permission}
    own = json_object(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))
    variables = {
        **limit,
        **{f"OPENCODE_DISABLE_{feature}": "1" for feature in _SWITCHED_OFF},
        "OPENCODE_CONFIG_CONTENT": json.dumps(
            {**own, "share": "disabled", "agent": {"seat": seat}, "provider": _providers(own, call)}
        ),
        # Should the agent not load, opencode falls back to one that writes.
        "OPENCODE_PERMISSION": json.dumps(permission),
        # Seats that start together would otherwise fight over one database of transcripts.
        "OPENCODE_DB": str(call.scratch / "opencode.db"),
    }
    return Launch([*argv, "--agent=seat"], call.request.prompt, variables)


def _providers(own: dict[str, Any], call: CliCall) -> dict[str, Any]:
    """The person's providers, with a limit on silence for the one in use."""
    name = (call.spec.model or "").partition("/")[0]
    limits = dict.fromkeys(("headerTimeout", "chunkTimeout"), int(call.longest_silence * 1000))
    options = limits | table(own, "provider", name, "options")
    return table(own, "provider") | {name: table(own, "provider", name) | {"options": options}}


def _read(finished: Finished, call: CliCall) -> CliOutput:
    output = finished.stdout
    steps = [event.get("part", {}) for event in events(output, "step_finish")]
    counts = [step.get("tokens", {}) for step in steps]
    cached = sum(count.get("cache", {}).get("read", 0) for count in counts)
    error = last(output, "error").get("error", {})
    said = error.get("data", {}).get("message") or error.get("name")
    return CliOutput(
        text="\n".join(event.get("part", {}).get("text", "") for event in events(output, "text")),
        error=said or (_UNFINISHED.get(steps[-1].get("reason")) if steps else None),
        failure="auth" if error.get("name") == "ProviderAuthError" else None,
        status=table(error, "data").get("statusCode"),
        usage=Usage(
            calls=1,
            input_tokens=cached + sum(count.get("input", 0) for count in counts),
            cached_tokens=cached,
            output_tokens=sum(
                count.get("output", 0) + count.get("reasoning", 0) for count in counts
            ),
            cost_usd=sum(step.get("cost", 0) for step in steps) or None,
        ),
    )


PROFILE = Profile(
    name="opencode",
    install="npm install -g opencode-ai",
    upgrade="opencode upgrade",
    login="opencode auth login",
    oldest="1.14.34",
    home=_home,
    account=_account,
    launch=_launch,
    read=_read,
    interactive=lambda spec: option("--model", spec.model),
    wording={"transient": r"timed out|cannot connect|unable to connect|socket connection"},
    # With none named it would pick a free hosted model, which the person never chose.
    needs_model=True,
    reads_files=lambda: bool(bubblewrap()),
)
