"""What a reviewing CLI may see of the machine, and what it may write."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from council.agents.cli.catalog import CLIS
from council.agents.cli.profile import Profile
from council.agents.protocol import Request


@dataclass(frozen=True)
class View:
    read_only: tuple[Path, ...]
    hidden: tuple[Path, ...]
    """The run folders, and the other CLIs' homes, which hold their transcripts and logins."""
    programs: tuple[Path, ...]
    """Folders inside hidden ones that stay visible, such as the Node.js that Hermes installs."""

    @property
    def wholly_hidden(self) -> tuple[Path, ...]:
        """For a CLI's own rules on paths, which cannot make an exception inside a folder."""
        return tuple(path for path in self.hidden if not _holds_any(path, self.programs))


def reviewer_view(profile: Profile, request: Request, executable: str) -> View:
    trees = [tree.resolve() for tree in (request.repository, request.checkout) if tree]
    own_home = profile.home().resolve()
    all_homes = [] if profile.borrows_logins else [cli.home().resolve() for cli in CLIS.values()]
    homes = [home for home in dict.fromkeys(all_homes) if not own_home.is_relative_to(home)]
    folders = [path.resolve() for path in (*request.hidden, *homes) if path.is_dir()]
    hidden = tuple(folder for folder in folders if not _holds_any(folder, trees))
    programs = (
        home / program.relative_to(home).parts[0]
        for home in homes
        for program in _program_paths(executable)
        if home in hidden and home in program.parents and program.exists()
    )
    return View(
        # A review started in the home folder must still let the CLI keep its own state.
        read_only=tuple(tree for tree in trees if not own_home.is_relative_to(tree)),
        hidden=hidden,
        programs=tuple(dict.fromkeys(programs)),
    )


def _program_paths(executable: str) -> list[Path]:
    """Where the CLI, its interpreter and the tools that it starts really are."""
    named = [executable, shutil.which("node"), *os.get_exec_path()]
    return [Path(name).resolve() for name in named if name]


def _holds_any(folder: Path, paths: list[Path] | tuple[Path, ...]) -> bool:
    return any(path.is_relative_to(folder) for path in paths)
