"""Which agents are seated when the person names none, and who chairs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from council.agents.api.catalog import OPUS_MODEL, discover_apis, unused_keys
from council.agents.cli.catalog import CLIS, cli_spec, installed_clis, logged_out, not_usable
from council.agents.spec import AgentSpec
from council.settings.agents import with_effort, with_entry
from council.settings.config import Settings


def discover(settings: Settings) -> tuple[list[AgentSpec], list[str]]:
    """The agent CLIs that work, else the APIs that have a key; and what to warn of."""
    clis = [_as_configured(spec, settings) for spec in installed_clis()]

    def problem_with(spec: AgentSpec) -> str | None:
        # In a pane, the person can log in when the CLI asks.
        return not_usable(spec) or (None if settings.panes else logged_out(spec))

    with ThreadPoolExecutor(len(CLIS)) as threads:
        problems = dict(zip(clis, threads.map(problem_with, clis), strict=True))
    working = [spec for spec in clis if not problems[spec]]
    warnings = [f"not seated: {problem}" for problem in problems.values() if problem]
    found = working or [_as_configured(spec, settings) for spec in discover_apis()]
    if warnings:
        warnings += _about_keys(working, [spec for spec in clis if problems[spec]])
    if not working:
        warnings += [f"not seated: {problem}" for problem in unused_keys()]
    # One of each family first, so that five seats cover as many as there are.
    turn = {
        spec.name: [s.family for s in found[:at]].count(spec.family)
        for at, spec in enumerate(found)
    }
    found = [with_effort(spec, settings) for spec in found]
    return sorted(found, key=lambda spec: turn[spec.name]), warnings


def _as_configured(spec: AgentSpec, settings: Settings) -> AgentSpec:
    entry = settings.agents.get(spec.name)
    if entry and entry.model and spec.kind == "cli":
        # The family goes by the model.
        spec = cli_spec(spec.name, entry.model).copy_with(name=spec.name)
    return with_entry(spec, entry)


def _about_keys(working: list[AgentSpec], passed_over: list[AgentSpec]) -> Iterator[str]:
    """Someone who has a CLI may expect their subscription to pay, so a key is never used unsaid."""
    apis = discover_apis()
    if apis and not working:
        names = ", ".join(spec.name for spec in apis)
        yield f"no agent CLI can be seated, so council bills your API keys for {names}"
        return
    lost = {spec.family for spec in passed_over} - {spec.family for spec in working}
    if offered := [spec for spec in apis if spec.family in lost]:
        seats = ",".join(spec.name for spec in (*working, *offered))
        yield f"an API key could stand in, and would be billed: --seats {seats}"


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
