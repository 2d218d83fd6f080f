"""A project's own rules for the paths that are under review."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from council.artifacts.diff import parse_diff
from council.artifacts.tree import Tree
from council.core.artifact import Artifact, Document

_NAMES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")


def conventions(artifact: Artifact, root: Path) -> list[Document]:
    """As they are at the base, so that a change cannot write its own. The nearest come first."""
    paths = _reviewed_paths(artifact)
    folders = {PurePosixPath(), *(up for path in paths for up in PurePosixPath(path).parents)}
    nearest_first = sorted(folders, key=lambda folder: (-len(folder.parts), folder))
    wanted = [str(folder / name) for folder in nearest_first for name in _NAMES]
    tree = Tree(root, artifact.tree_before or artifact.tree)
    if not artifact.tree_before:
        wanted = [path for path in wanted if path not in paths]
    # One of these files is often a copy of another.
    by_text: dict[str, str] = {}
    for path, text in tree.read_many(wanted).items():
        by_text.setdefault(text.strip(), path)
    return [
        Document(name=f"the project's conventions, from {path}", text=text)
        for text, path in by_text.items()
        if text
    ]


def _reviewed_paths(artifact: Artifact) -> Sequence[str]:
    if artifact.kind != "diff":
        return [artifact.path] if artifact.path else []
    return [path for file in parse_diff(artifact.text) for path in (file.path, file.old_path)]
