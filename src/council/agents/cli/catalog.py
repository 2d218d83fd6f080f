"""The agent CLIs that council knows, and which of them are here."""

import shutil

from council.agents.cli import agy, claude, codex, gemini, hermes, opencode
from council.agents.cli.profile import Profile
from council.agents.families import family_of
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec

CLIS: dict[str, Profile] = {
    module.PROFILE.name: module.PROFILE for module in (claude, codex, gemini, agy, opencode, hermes)
}


def cli_spec(provider: str, model: str | None = None) -> AgentSpec:
    profile = CLIS[provider]
    chosen = profile.account(model).model
    family = family_of(chosen or "")
    return AgentSpec(
        name=f"{provider}:{model}" if model else provider,
        kind="cli",
        family=profile.family if family == UNKNOWN_FAMILY else family,
        provider=provider,
        model=chosen,
        max_prompt_bytes=profile.max_prompt_bytes(shutil.which(provider) or provider),
        concurrency=5,
    )


def not_usable(spec: AgentSpec) -> str | None:
    """Why that CLI cannot be seated and what to do, or None if it can."""
    profile = CLIS[spec.provider or ""]
    if not shutil.which(profile.name):
        return f"{profile.name} is not installed. Install it: {profile.install}"
    if profile.needs_model and not spec.model:
        return f"{profile.name} has no model set. Name one: {profile.name}:PROVIDER/MODEL"
    return None


def reads_files(spec: AgentSpec) -> bool:
    """Whether a reviewer is known to have working tools of its own on the tree under review."""
    if spec.kind == "cli":
        return CLIS[spec.provider or ""].reads_files()
    # In a pane, every other CLI stops to ask before it reads outside the folder where it started.
    return spec.kind == "self" or (spec.kind == "pane" and spec.provider == "codex")


def billing_notice(spec: AgentSpec) -> str | None:
    key = CLIS[spec.provider or ""].account(spec.model).billed_key
    return key and f"{spec.provider} has no subscription login here, so it bills the key in {key}"


def installed_clis() -> list[AgentSpec]:
    return [cli_spec(name) for name in CLIS if shutil.which(name)]
