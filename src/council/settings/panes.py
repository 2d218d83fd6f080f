"""The preflight of a council in panes."""

from council.agents.cli.catalog import CLIS
from council.agents.panes.choice import no_multiplexer
from council.agents.spec import AgentSpec
from council.errors import CouncilError

# An agent reads its prompt with a file tool, and those show only so much at once.
_LONGEST_PROMPT = 80_000


def in_panes(
    pinned: dict[str, AgentSpec], pool: list[AgentSpec]
) -> tuple[dict[str, AgentSpec], list[AgentSpec]]:
    """The same agents, with each CLI in a pane. Everything that is lacking is named at once."""
    problems = list(filter(None, [no_multiplexer()]))
    families = {spec.family for spec in pool if spec.kind in ("cli", "self")}
    if len(families) < 2:
        seated = {spec.provider for spec in pool}
        hints = [f"{name}: {cli.install}" for name, cli in CLIS.items() if name not in seated]
        found = f"only {families.pop()} is seated" if families else "none is seated"
        problems.append(
            "\n    ".join(
                [f"agent CLIs of two model families are needed, and {found}. Add one:", *hints]
            )
        )
    if problems:
        raise CouncilError("\n- ".join(["--panes cannot start:", *problems]))
    return {name: _in_pane(spec) for name, spec in pinned.items()}, list(map(_in_pane, pool))


def _in_pane(spec: AgentSpec) -> AgentSpec:
    limit = min(spec.max_prompt_bytes, _LONGEST_PROMPT)
    return spec.copy_with(kind="pane", max_prompt_bytes=limit) if spec.kind == "cli" else spec
