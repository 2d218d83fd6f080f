"""The command and the environment with which an ACP agent is started."""

import os
from pathlib import Path

from council.agents.acp.catalog import ACP_AGENTS, REVIEWER_VARIABLES
from council.agents.cli.profile import basic_variables, inherited
from council.agents.protocol import Request
from council.agents.spec import AgentSpec
from council.system.environment import without_credentials
from council.system.sandbox import read_only_view


def command_for(spec: AgentSpec, may_write: bool) -> list[str]:
    program = ACP_AGENTS.get(spec.provider or "")
    if program is None:
        return list(spec.command)
    choices = [(program.model_flag, spec.model), (program.effort_flag, spec.effort)]
    flags = [f"{flag}={value}" for flag, value in choices if flag and value]
    return [*spec.command, *flags, *([] if may_write else program.reviewer_flags)]


def environment_for(spec: AgentSpec, request: Request, may_write: bool) -> dict[str, str]:
    """A known agent gets only its own vendor's keys. What another needs cannot be known."""
    if program := ACP_AGENTS.get(spec.provider or ""):
        named_key = [spec.api_key_env] if spec.api_key_env else []
        # An executor builds and tests, so it needs the person's toolchain; a reviewer does not.
        variables = basic_variables() | (without_credentials() if may_write else {})
        variables |= inherited(*program.variables, *named_key)
        if program.output_limit_variable and spec.max_output_tokens:
            variables[program.output_limit_variable] = str(spec.max_output_tokens)
    else:
        variables = dict(os.environ)
    limits = {} if may_write else REVIEWER_VARIABLES
    return {**variables, **limits, **request.variables, "NO_COLOR": "1"}


def sandbox_for(bwrap: str, request: Request, folder: Path) -> list[str]:
    """The trees are read-only, and the other seats' replies are hidden."""
    trees = [tree.resolve() for tree in (request.repository, request.checkout, folder) if tree]
    # A review started in the home folder must still let the agent keep its own state.
    read_only = [tree for tree in trees if not Path.home().resolve().is_relative_to(tree)]
    hidden = [path.resolve() for path in request.hidden if path.is_dir()]
    unused = [path for path in hidden if not any(tree.is_relative_to(path) for tree in trees)]
    return read_only_view(bwrap, read_only, unused)
