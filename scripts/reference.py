"""Print docs/reference.md from the code: python scripts/reference.py > docs/reference.md"""

import ast
import inspect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from typer.main import get_command

from council.cli.app import SECTIONS, build_app
from council.settings.agent_entry import AgentEntry
from council.settings.config import PerspectiveEntry, Settings
from council.settings.options import Declaration, LoopOptions, Options, ReviewOptions, declarations
from council.trigger import TriggerRule

SHARED = declarations(Options)
DECLARED = declarations(ReviewOptions) | declarations(LoopOptions)
OPENING = """\
# Reference

Every command, flag and setting. `scripts/reference.py` writes this page from the code, and
`council COMMAND --help` says the same in a terminal. RUN is a run's id, a unique prefix of it, or
its folder."""
ABOUT_OPTIONS = """\
Each option is a flag, a key in a [settings file](agents.md#settings) and a keyword of
`council.review`, where `--max-cost` is written `max_cost`. The third column says what a
repository's `council.toml` can do with it, and the fourth whether the MCP tool takes it."""


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows] if rows else []
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in row)} |" for row in lines)


def written(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"`{parameter.metavar}`"
    flags = ", ".join(f"`{flag}`" for flag in (*parameter.opts, *parameter.secondary_opts))
    return flags if parameter.is_flag else f"{flags} {parameter.metavar or 'VALUE'}"


def described(name: str, command: Any) -> Iterator[str]:
    has_shared = SHARED.keys() <= {parameter.name for parameter in command.params}
    own = [p for p in command.params if not (has_shared and p.name in SHARED)]
    yield f"### council {name}"
    yield " ".join(command.help.split()) + " It also takes the [options](#options)." * has_shared
    yield table(["Argument", "Meaning"], [[written(p), p.help or ""] for p in own if not p.hidden])
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from described(f"{name} {inner}", subcommand)


def in_a_repository(declared: Declaration) -> str:
    if not declared.option.repository:
        return "nothing"
    return "set it, but not loosen yours" if declared.option.stricter else "set it"


def options(commands: dict[str, Any]) -> str:
    flags = {p.name: written(p) for name in ("review", "ralph") for p in commands[name].params}
    rows = [
        [flags[name], each.option.help, in_a_repository(each), "yes" if each.option.mcp else ""]
        for name, each in DECLARED.items()
    ]
    return table(["Option", "Meaning", "A repository can", "MCP"], rows)


def keys(record: type) -> str:
    """The fields that have a docstring. The others are not for people to set."""
    (definition,) = ast.parse(inspect.getsource(record)).body
    rows = [
        [f"`{field.target.id}`", " ".join(after.value.value.split())]
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    ]
    return table(["Key", "Meaning"], rows)


def blocks() -> Iterator[str]:
    commands = get_command(build_app("")).commands
    yield OPENING
    for heading in SECTIONS:
        yield f"## {heading}"
        for name, command in commands.items():
            if command.rich_help_panel == heading:
                yield from described(name, command)
    yield from ("## Options", ABOUT_OPTIONS, options(commands))
    yield from ("## Only in a settings file", keys(Settings))
    yield from ("### [agents.NAME]", keys(AgentEntry))
    yield from ("### [perspectives.NAME]", keys(PerspectiveEntry))
    yield from ("### [trigger.NAME]", keys(TriggerRule))


if __name__ == "__main__":
    print("\n\n".join(filter(None, blocks())))
