"""What a review was about, as its folder keeps it."""

import hashlib
from pathlib import Path, PurePath
from typing import TypeVar

from council.core.artifact import Artifact, Document
from council.errors import CouncilError
from council.runs.folder import RUN_FILE, Header, Run, project_root


class Material(Header):
    """The start of a review's `run.json`. The artifact's text is beside it, in a file."""

    root: Path
    artifact: Artifact
    sha256: str
    documents: list[Document] = []


Shape = TypeVar("Shape", bound=Material)


def frozen_name(artifact: Artifact) -> str:
    """Never the file's own suffix: test runners and linters would take the copy for source."""
    is_markdown = PurePath(artifact.path or ".md").name.endswith(".md")
    return "artifact" + (".diff" if artifact.kind == "diff" else ".md" if is_markdown else ".txt")


def read_material(run: Run, shape: type[Shape]) -> Shape:
    stored = run.load(RUN_FILE, shape)
    if stored is None:
        raise CouncilError(
            f"{run.id} is chaired by hand. `council status --dir {run.dir}` gives its next step"
        )
    frozen = run.dir / frozen_name(stored.artifact)
    text = frozen.read_bytes() if frozen.is_file() else b""
    if hashlib.sha256(text).hexdigest() != stored.sha256:
        raise CouncilError(f"{frozen} has changed since it was frozen. Start a new council")
    artifact = stored.artifact.copy_with(text=text.decode())
    root = stored.root if stored.root.is_dir() else project_root(Path.cwd())
    return stored.copy_with(artifact=artifact, root=root)
