"""The folder in which an ACP reviewer works."""

import os
import shutil
from pathlib import Path

# Agents take hooks, plugins, servers and orders from the top of the folder where they start.
_AGENT_FILES = ("agents.md", "claude.md", "gemini.md", "qwen.md", "opencode.json", "opencode.jsonc")


def copy_without_agent_settings(tree: Path, copy: Path) -> None:
    """The tree under review is untrusted, and the protocol cannot tell an agent to ignore them.

    Each agent has its own names for these, so every dot file at the top is left out.
    """
    tree = tree.resolve()

    def left_out(folder: str, names: list[str]) -> set[str]:
        at_top = [name for name in names if Path(folder) == tree]
        settings = {n for n in at_top if n.startswith(".") or n.lower() in _AGENT_FILES}
        links = (path for name in names if (path := Path(folder, name)).is_symlink())
        return settings | {link.name for link in links if not is_inside(link, tree)}

    shutil.copytree(tree, copy, symlinks=True, ignore=left_out, copy_function=shutil.copy)


def is_inside(path: Path, folder: Path) -> bool:
    """Once every link is followed."""
    return Path(os.path.realpath(folder / path)).is_relative_to(folder)
