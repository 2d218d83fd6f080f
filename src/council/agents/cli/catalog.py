"""The agent CLIs that council knows, and which of them are here."""

import shutil

from council.agents.cli import agy, claude, codex, gemini, hermes, opencode
from council.agents.cli.probes import cached_version, is_older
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
    executable = shutil.which(profile.name)
    if not executable:
        return f"{profile.name} is not installed. Install it: {profile.install}"
    version = cached_version(executable, profile.oldest)
    if version and is_older(version, profile.oldest):
        return (
            f"{profile.name} {version} is too old: council needs {profile.oldest} or later. "
            f"Upgrade it: {profile.upgrade}"
        )
    if profile.needs_model and not spec.model:
        return f"{profile.name} has no model set. Name one: {profile.name}:PROVIDER/MODEL"
    return None


def logged_out(spec: AgentSpec) -> str | None:
    """That the CLI has no login and what to do, or None if it may have one."""
    profile = CLIS[spec.provider or ""]
    account = profile.account(spec.model)
    if account.logged_in is False and profile.says_logged_out(profile.name, account):
        usual = f"{profile.name} is not logged in. Log in with: {profile.login}"
        return account.login_problem or usual
    return None


def reads_files(spec: AgentSpec) -> bool:
    """Whether a reviewer is known to have working tools of its own on the tree under review."""
    if spec.kind == "cli":
        return CLIS[spec.provider or ""].reads_files()
    # In a pane, every other CLI stops to ask before it reads outside the folder where it started.
    return spec.kind in ("self", "acp") or (spec.kind == "pane" and spec.provider == "codex")


def notices(spec: AgentSpec) -> list[str]:
    """What the person should know about a CLI that is seated."""
    profile = CLIS[spec.provider or ""]
    account = profile.account(spec.model)
    lack = (
        "'s personal login has ended"
        if account.login_problem
        else " has no subscription login here"
    )
    billing = f"{profile.name}{lack}, so it bills the key in {account.billed_key}"
    return list(filter(None, [account.billed_key and billing, profile.warning()]))


def installed_clis() -> list[AgentSpec]:
    return [cli_spec(name) for name in CLIS if shutil.which(name)]
