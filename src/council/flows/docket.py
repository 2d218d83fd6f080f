"""Convening: everything that a council needs, settled and written down before any call."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePath
from typing import Literal

from council.artifacts.prepare import masked, prepare
from council.errors import CouncilError
from council.flows.recall import recall
from council.rules.artifact import Artifact, Document
from council.rules.paths import DEFAULT_LEAVE_OUT
from council.settings.config import Config
from council.settings.seating import Council
from council.store.manifest import new_manifest
from council.store.runs import MANIFEST_FILE, RUN_FILE, Header, Run, project_root


class Docket(Header):
    """`run.json`. The artifact's text is kept beside it, in a file of its own."""

    kind: Literal["review"] = "review"
    run_id: str = ""
    root: Path
    created_at: datetime
    artifact: Artifact
    sha256: str
    documents: list[Document] = []
    instructions: str = ""
    """What a loop asks of the seats, beyond their perspectives."""
    memories: dict[str, list[str]] = {}
    council: Council
    settings: Config
    """What a follow-up starts from."""
    follows: str | None = None
    warnings: list[str] = []


def draw_up(
    artifact: Artifact,
    documents: Sequence[Document],
    council: Council,
    settings: Config,
    root: Path,
    instructions: str = "",
) -> Docket:
    leave_out = DEFAULT_LEAVE_OUT if settings.leave_out is None else settings.leave_out
    artifact = prepare(artifact, leave_out)
    safe_documents, maskings = masked(documents)
    warnings = [*council.warnings, *artifact.warnings, *maskings]
    try:
        seats = [seat.name for seat in council.seats]
        memories = recall(root, artifact, seats) if council.memory else {}
    except CouncilError as error:
        memories, council = {}, council.model_copy(update={"memory": False})
        warnings.append(str(error))
    return Docket(
        title=artifact.name,
        root=root,
        created_at=datetime.now(UTC),
        artifact=artifact,
        sha256=hashlib.sha256(artifact.text.encode()).hexdigest(),
        documents=safe_documents,
        instructions=instructions,
        memories=memories,
        council=council,
        settings=settings,
        warnings=warnings,
    )


def frozen_name(artifact: Artifact) -> str:
    """Never the file's own suffix: test runners and linters would take the copy for source."""
    is_markdown = PurePath(artifact.path or ".md").name.endswith(".md")
    return "artifact" + (".diff" if artifact.kind == "diff" else ".md" if is_markdown else ".txt")


def file_docket(docket: Docket, run: Run) -> None:
    """The artifact goes first, so that a folder which has a record can be resumed."""
    run.write(frozen_name(docket.artifact), docket.artifact.text)
    without_text = docket.artifact.model_copy(update={"text": ""})
    run.save(RUN_FILE, docket.model_copy(update={"run_id": run.id, "artifact": without_text}))
    ensure_manifest(docket, run)


def ensure_manifest(docket: Docket, run: Run) -> None:
    if (run.dir / MANIFEST_FILE).exists():
        return
    name, council = frozen_name(docket.artifact), docket.council
    families = {seat.name: seat.agent.family for seat in council.seats}
    quorum = council.bar.model_dump(include={"min_families", "min_replies"})
    manifest = new_manifest(run, run.dir / name, name, families)
    run.save(MANIFEST_FILE, manifest.model_copy(update=quorum))


def read_docket(run: Run) -> Docket:
    docket = run.load(RUN_FILE, Docket)
    if docket is None:
        raise CouncilError(
            f"{run.id} is chaired by hand. `council status --dir {run.dir}` gives its next step"
        )
    frozen = run.dir / frozen_name(docket.artifact)
    text = frozen.read_bytes() if frozen.is_file() else b""
    if hashlib.sha256(text).hexdigest() != docket.sha256:
        raise CouncilError(f"{frozen} has changed since it was frozen. Start a new council")
    artifact = docket.artifact.model_copy(update={"text": text.decode()})
    root = docket.root if docket.root.is_dir() else project_root(Path.cwd())
    return docket.model_copy(update={"artifact": artifact, "root": root})
