"""Lending the project's installed dependencies to a copy of it.

A plain link to `.venv` or `node_modules` would not do: an editable install or a workspace's package
points back at the project, whose code would then be tested in place of the copy's. So each folder
is rebuilt from links, and whatever in it names the project is rewritten to name the copy.
"""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from council.system.git import git

Moves = Mapping[Path, Path]

# A conda environment has no pyvenv.cfg, so it is known only by its name.
_USUAL_NAMES = ("node_modules", ".venv")
_PATH_VARIABLES = ("PATH", "PYTHONPATH", "NODE_PATH", "VIRTUAL_ENV", "CONDA_PREFIX")
# The folders whose entries may name the project. Any other is linked as it is.
_REBUILT = re.compile(r"\.?bin|lib(64)?|(python|pypy)\d.*|site-packages|@.*|.*\.dist-info")
_MAY_NAME_PROJECT = re.compile(r".*\.(pth|egg-link)|_.*editable.*\.py|direct_url\.json|pyvenv\.cfg")
_LARGEST_SCRIPT = 100_000


def lend_dependencies(
    root: Path, copy: Path, spare: Path, env: Mapping[str, str]
) -> tuple[Moves, dict[str, str]]:
    """The folders that were lent, and `env` for using them. `spare` is for one outside `root`."""
    lent = {folder: copy / folder.relative_to(root) for folder in installed_folders(root)}
    active = Path(env.get("VIRTUAL_ENV", ""))
    if active.is_absolute() and is_venv(active) and not active.is_relative_to(root):
        lent[active] = spare
    lent = {
        folder: place
        for folder, place in lent.items()
        if not os.path.lexists(place) and place.parent.is_dir() and place.resolve() == place
    }
    moves = {**lent, root: copy}
    for folder, place in lent.items():
        _rebuild(folder, place, {folder.resolve(): place, **moves})
        (place / ".gitignore").unlink(missing_ok=True)
        (place / ".gitignore").write_text("*\n")
    variables = {name: moved(env[name], moves) for name in _PATH_VARIABLES if name in env}
    # `uv run` would otherwise install the copy's dependencies, through the links.
    return lent, {**env, **variables, **({"UV_NO_SYNC": "1"} if any(map(is_venv, lent)) else {})}


def installed_folders(root: Path) -> list[Path]:
    """Virtual environments and `node_modules`, at any depth, that git does not track."""
    listing = git("ls-files", "-z", "--others", "--directory", cwd=root)
    untracked = (root / name for name in os.fsdecode(listing).split("\0")[:-1])
    return [
        path for path in untracked if (path.name in _USUAL_NAMES and path.is_dir()) or is_venv(path)
    ]


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")  # noqa: PTH113 (which never raises)


def moved(text: str, moves: Moves) -> str:
    """With each folder's path replaced by its new one."""
    if not moves:
        return text
    longest_first = sorted(map(str, moves), key=len, reverse=True)
    pattern = rf"(?<![\w.-])(?:{'|'.join(map(re.escape, longest_first))})(?![\w.-])"
    return re.sub(pattern, lambda found: str(moves[Path(found[0])]), text)


def _rebuild(folder: Path, place: Path, moves: Moves) -> None:
    place.mkdir()
    holds_programs = folder.name in ("bin", ".bin")
    for entry in folder.iterdir():
        stand_in = place / entry.name
        if entry.is_symlink():
            stand_in.symlink_to(_link_target(entry, moves))
        elif entry.is_dir() and _REBUILT.fullmatch(entry.name) and _needs_rebuilding(entry):
            _rebuild(entry, stand_in, moves)
        elif entry.is_file() and _may_name_project(entry, holds_programs):
            stand_in.write_bytes(os.fsencode(moved(os.fsdecode(entry.read_bytes()), moves)))
            shutil.copymode(entry, stand_in)
        else:
            stand_in.symlink_to(entry)


def _needs_rebuilding(folder: Path) -> bool:
    """Of packages' records, only the project's own, which `pip install -e .` would remove."""
    return folder.suffix != ".dist-info" or (folder / "direct_url.json").exists()


def _may_name_project(file: Path, is_program: bool) -> bool:
    if is_program and file.stat().st_size <= _LARGEST_SCRIPT:
        with file.open("rb") as opened:
            return opened.read(2) == b"#!" or file.name.startswith("activate")
    return bool(_MAY_NAME_PROJECT.fullmatch(file.name))


def _link_target(link: Path, moves: Moves) -> str:
    return moved(os.path.normpath(link.parent.resolve() / link.readlink()), moves)
