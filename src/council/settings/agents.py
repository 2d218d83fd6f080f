"""From the name of an agent to its spec."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from council.agents.acp.catalog import ACP_AGENTS, acp_problem, acp_spec
from council.agents.api.catalog import PROVIDERS, api_problem, api_spec
from council.agents.cli.catalog import CLIS, cli_spec, not_usable
from council.agents.families import family_of
from council.agents.local.catalog import local_spec, not_installed
from council.agents.spec import AgentSpec
from council.core.text import suggestion
from council.errors import CouncilError
from council.settings.agent_entry import BUILT_IN_AGENTS, SELF, AgentEntry
from council.settings.config import Settings
from council.system.nesting import host_cli


def resolve(name: str, settings: Settings) -> AgentSpec:
    """The agent of that name, which must be ready to be called."""
    entry = settings.agents.get(name)
    spec = _configured(name, entry) if entry else _built_in(name, settings)
    if problem := unready(spec):
        raise CouncilError(problem)
    return with_effort(spec, settings)


def with_effort(spec: AgentSpec, settings: Settings) -> AgentSpec:
    """`--effort` is for the agents that have no effort of their own."""
    return spec.copy_with(effort=spec.effort or settings.effort)


def unready(spec: AgentSpec) -> str | None:
    match spec.kind:
        case "local":
            return not_installed()
        case "cli":
            return not_usable(spec)
        case "api":
            return api_problem(spec)
        case "acp":
            return acp_problem(spec)
    return None


def _built_in(name: str, settings: Settings) -> AgentSpec:
    kind, _, model = name.partition(":")
    if kind in CLIS:
        return cli_spec(kind, model or None)
    if kind in ACP_AGENTS:
        return acp_spec(kind, model or None)
    if kind in PROVIDERS:
        if not model:
            default = PROVIDERS[kind].default_model
            example = f", such as {kind}:{default}" if default else ""
            raise CouncilError(f"'{name}' needs a model: {kind}:MODEL{example}")
        return api_spec(kind, model)
    if kind == "local":
        return local_spec(model or None)
    if kind == SELF:
        host = host_cli()
        family = CLIS[host].family if host and not model else family_of(model)
        return AgentSpec(name=SELF, kind="self", family=family, model=model or None, concurrency=1)
    known = [*settings.agents, *BUILT_IN_AGENTS]
    raise CouncilError(f"there is no agent called '{name}'. {suggestion(kind, known)}")


def _configured(name: str, entry: AgentEntry) -> AgentSpec:
    if entry.command and entry.acp:
        raise CouncilError(f"agents.{name} has both `command` and `acp`. Keep one")
    if (entry.command or entry.acp) and (entry.base_url or entry.provider):
        program = "a `command`" if entry.command else "`acp`"
        raise CouncilError(f"agents.{name} has both {program} and an API. Keep one")
    family = family_of(entry.model or "")
    if entry.command:
        spec = AgentSpec(name=name, kind="command", family=family, command=_command(entry.command))
    elif entry.acp:
        spec = AgentSpec(name=name, kind="acp", family=family, command=_command(entry.acp))
    elif entry.base_url and not entry.provider:
        if not entry.model:
            raise CouncilError(f"agents.{name} has a `base_url`, so it needs a `model` too")
        spec = AgentSpec(name=name, kind="api", family=family)
    elif (entry.provider or name).partition(":")[0] in (*CLIS, *ACP_AGENTS, *PROVIDERS, "local"):
        spec = _built_in(":".join(filter(None, [entry.provider or name, entry.model])), Settings())
    else:
        raise CouncilError(
            f"agents.{name} needs a `command`, `acp`, a `base_url` or a known `provider`"
        )
    if entry.headers_from and spec.kind != "api":
        raise CouncilError(f"agents.{name} is not an API, so it cannot have `headers`. Remove them")
    return with_entry(spec.copy_with(name=name), entry)


def with_entry(spec: AgentSpec, entry: AgentEntry | None) -> AgentSpec:
    settled = (
        "command",
        "acp",
        "headers",
        "provider",
        *(["model"] if spec.kind == "local" else []),
    )
    given = {key: value for key, value in entry or () if value is not None and key not in settled}
    return spec.copy_with(**given)


def _command(words: Sequence[str]) -> tuple[str, ...]:
    """A reviewer starts in a scratch folder, so its program is located from here."""
    one_line = len(words) == 1 and not Path(words[0]).exists()
    try:
        program, *arguments = shlex.split(words[0]) if one_line else words
    except ValueError as error:
        raise CouncilError(
            f"cannot read the command {words}. Write it as a list of words"
        ) from error
    located = str(Path(program).expanduser().absolute()) if "/" in program else program
    return (located, *arguments)
