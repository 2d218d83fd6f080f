"""The paths that narrow a change."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from council.artifacts.paths import listed
from council.errors import CouncilError
from council.system.text import name_of

OUTSIDE = "outside the paths given"


@dataclass(frozen=True)
class Scope:
    """Files, folders and `*` patterns, from the top of the repository. With none, everything."""

    paths: tuple[str, ...] = ()

    def covers(self, path: str) -> bool:
        if not self.paths:
            return True
        return not self._names.isdisjoint(_with_folders(name_of(path))) or any(
            fnmatchcase(path, pattern) for pattern in self._patterns
        )

    def unused(self, changed: Sequence[str]) -> list[str]:
        """The files and folders that none of the changed paths is in."""
        touched = {name for path in changed for name in _with_folders(name_of(path))}
        return [path for path in self.paths if path not in touched and "*" not in path]

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.paths)

    @cached_property
    def _patterns(self) -> list[str]:
        return [path for path in self.paths if "*" in path]

    def name(self, whole: str) -> str:
        return f"{whole} in {listed(self.paths, 3)}" if self.paths else whole

    def series(self, whole: str | None) -> str | None:
        return f"{whole} in {', '.join(self.paths)}" if whole and self.paths else whole


EVERYTHING = Scope()


def _with_folders(path: str) -> Iterator[str]:
    return accumulate(path.split("/"), "{}/{}".format)


def scope_of(paths: Sequence[Path], folder: Path, root: Path) -> Scope:
    names = sorted({relative_name(folder / path, root) for path in paths})
    if outside := [name for name in names if Path(name).is_absolute()]:
        raise CouncilError(f"{outside[0]} is outside the repository, so no change can be in it")
    return EVERYTHING if "." in names else Scope(tuple(names))


def relative_name(path: Path, root: Path) -> str:
    """From `root` if the path is inside it. A link keeps its own name."""
    if path.name == ".." or (path.is_dir() and not path.parent.resolve().is_relative_to(root)):
        located = Path(os.path.realpath(path))
    else:
        located = Path(os.path.realpath(path.parent), path.name)
    return name_of(located.relative_to(root) if located.is_relative_to(root) else located)
