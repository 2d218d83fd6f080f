"""Which agents are seated when the person names none, and who chairs."""

from council.agents.api.catalog import OPUS_MODEL, discover_apis
from council.agents.cli.catalog import installed_clis, not_usable
from council.agents.spec import AgentSpec
from council.settings.agents import with_effort, with_entry
from council.settings.config import Settings


def discover(settings: Settings) -> tuple[list[AgentSpec], list[str]]:
    """The installed agent CLIs, else the APIs that have a key; and what was passed over."""
    clis = [with_entry(spec, settings.agents.get(spec.name)) for spec in installed_clis()]
    passed_over = [f"not seated: {problem}" for spec in clis if (problem := not_usable(spec))]
    found = [spec for spec in clis if not not_usable(spec)] or discover_apis()
    # One of each family first, so that five seats cover as many as there are.
    turn = {
        spec.name: [s.family for s in found[:at]].count(spec.family)
        for at, spec in enumerate(found)
    }
    found = [with_effort(spec, settings) for spec in found]
    return sorted(found, key=lambda spec: turn[spec.name]), passed_over


def default_chair(pool: list[AgentSpec]) -> AgentSpec:
    """Claude Opus, through an agent that the person already trusts with the artifact."""
    for spec in pool:
        if "opus" in (spec.model or ""):
            return spec
    for spec in pool:
        if (
            spec.family == "anthropic"
            and spec.kind != "pane"
            and spec.provider in ("claude", "anthropic")
        ):
            model = "opus" if spec.provider == "claude" else OPUS_MODEL
            return spec.copy_with(name=f"{spec.provider}:{model}", model=model, price=None)
    return pool[0]
