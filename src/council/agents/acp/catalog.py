"""The ACP agents that council knows by name, as data."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from council.agents.families import family_of
from council.agents.spec import UNKNOWN_FAMILY, AgentSpec


@dataclass(frozen=True)
class AcpProgram:
    command: tuple[str, ...]
    install: str
    login: str
    variables: tuple[str, ...]
    """What it gets beyond the basic environment. A final `*` matches any ending."""
    family: str = UNKNOWN_FAMILY
    model_flag: str | None = None
    effort_flag: str | None = None
    """Without these, the model and the effort are chosen through the protocol."""
    reviewer_flags: tuple[str, ...] = ()
    """These switch off its extensions, or make it ask before it acts."""
    output_limit_variable: str | None = None
    error_prefix: str | None = None
    """For one that reports a failure as its last message, and then ends its turn as usual."""
    notice_prefix: str | None = None
    """For one that sends notices of its own as if the model had written them."""
    tested: bool = False


ACP_AGENTS = {
    "qwen": AcpProgram(
        command=("qwen", "--acp"),
        install="npm install -g @qwen-code/qwen-code",
        login="qwen, and then /auth",
        variables=("QWEN_*", "DASHSCOPE_*", "BAILIAN_*", "OPENAI_*"),
        family="qwen",
        model_flag="--model",
        reviewer_flags=("--safe-mode", "--approval-mode=default"),
        output_limit_variable="QWEN_CODE_MAX_OUTPUT_TOKENS",
        tested=True,
    ),
    "copilot": AcpProgram(
        command=("copilot", "--acp"),
        install="npm install -g @github/copilot",
        login="copilot login",
        variables=("COPILOT_*", "GH_*", "GITHUB_TOKEN"),
        model_flag="--model",
        effort_flag="--reasoning-effort",
        reviewer_flags=("--disable-builtin-mcps", "--no-custom-instructions", "--no-auto-update"),
        error_prefix="Error: ",
        notice_prefix="Info: ",
        tested=True,
    ),
    "cursor": AcpProgram(
        command=("cursor-agent", "acp"),
        install="see https://cursor.com/cli",
        login="cursor-agent login",
        variables=("CURSOR_*",),
    ),
    "goose": AcpProgram(
        command=("goose", "acp"),
        install="see https://github.com/block/goose",
        login="goose configure",
        variables=("GOOSE_*",),
    ),
    "kimi": AcpProgram(
        command=("kimi", "acp"),
        install="uv tool install kimi-cli",
        login="kimi login",
        variables=("KIMI_*",),
        family="moonshot",
    ),
}

REVIEWER_VARIABLES: Mapping[str, str] = {
    "COPILOT_ALLOW_ALL": "false",
    "GOOSE_MODE": "approve",
    "OPENCODE_PERMISSION": '{"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"}',
}
"""For the agents that might act without asking. Every reviewer gets them, because a command from
the settings can start any agent."""


def acp_spec(name: str, model: str | None = None) -> AgentSpec:
    program, family = ACP_AGENTS[name], family_of(model or "")
    return AgentSpec(
        name=f"{name}:{model}" if model else name,
        kind="acp",
        family=program.family if family == UNKNOWN_FAMILY else family,
        provider=name,
        model=model,
        command=program.command,
        concurrency=5,
    )


def acp_problem(spec: AgentSpec) -> str | None:
    """Why that agent cannot be started and what to do, or None if it can."""
    if shutil.which(spec.command[0]):
        return None
    if program := ACP_AGENTS.get(spec.provider or ""):
        return f"{spec.command[0]} is not installed. Install it: {program.install}"
    return f"agents.{spec.name}.acp names {spec.command[0]}, which is not installed"
