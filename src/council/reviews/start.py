"""From what the person asked for to a run that is ready to begin."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from council.agents.spec import AgentSpec
from council.artifacts.paths import DEFAULT_LEAVE_OUT
from council.artifacts.prepare import masked, prepare
from council.artifacts.question import pose
from council.artifacts.sources import read_context
from council.core.artifact import Artifact, Document
from council.core.events import Listener, Note
from council.errors import CouncilError
from council.memory.recall import recall
from council.memory.store import UnusableMemoryError
from council.reviews.preview import preview
from council.reviews.prompts import Prompts, build_prompts
from council.reviews.spec import ReviewSpec, save_spec
from council.runs.folder import RUN_FILE, SYNTHESIS_FILE, Run, new_run, project_root, runs_folder
from council.settings.config import Layer, Settings, load_settings
from council.settings.seating import Council, seat_council
from council.system.nesting import refuse_if_nested, refuse_if_offline
from council.system.script_sandbox import require_script_sandbox
from council.system.text import read_text


@dataclass(frozen=True)
class Invocation:
    """One use of the command or the API: the folder that it runs in, and its flags."""

    folder: Path
    flags: Layer = field(default_factory=dict)
    config_file: Path | None = None

    @cached_property
    def root(self) -> Path:
        return project_root(self.folder)

    def settings(
        self, artifact: Artifact | None = None, earlier: Settings | None = None
    ) -> Settings:
        """Those of a council that is about to start. Refuses if none can start here."""
        refuse_if_nested()
        settings = load_settings(self.root, self.flags, self.config_file, artifact, earlier)
        if settings.reproduce:
            require_script_sandbox()
        return settings

    def context(self, settings: Settings) -> list[Document]:
        return read_context([Path(name) for name in settings.context], self.folder)


def plan_review(artifact: Artifact, invocation: Invocation) -> Prompts:
    settings = invocation.settings(artifact)
    documents = invocation.context(settings)
    return build_prompts(
        build_spec(artifact, documents, seat_council(settings), settings, invocation.root)
    )


def plan_followup(
    earlier: Run, question: str, options: Sequence[str], invocation: Invocation
) -> Prompts:
    """The same seats, in the same panes if it had any, with its synthesis as context."""
    if not (earlier.dir / SYNTHESIS_FILE).is_file():
        raise CouncilError(f"{earlier.id} has no synthesis to follow up. Finish it first")
    earlier.refuse_if_tracked()
    before = None if earlier.is_loop else earlier.load(RUN_FILE, ReviewSpec)
    inherited = replace(before.settings, check=(), context=(), reproduce=False) if before else None
    settings = invocation.settings(earlier=inherited)
    synthesis = Document(name="the earlier synthesis", text=read_text(earlier.dir / SYNTHESIS_FILE))
    documents = [synthesis, *invocation.context(settings)]
    spec = build_spec(
        pose(question, options), documents, seat_council(settings), settings, invocation.root
    )
    return build_prompts(spec.copy_with(follows=earlier.id))


def build_spec(
    artifact: Artifact,
    documents: Sequence[Document],
    council: Council,
    settings: Settings,
    root: Path,
    instructions: str = "",
) -> ReviewSpec:
    leave_out = DEFAULT_LEAVE_OUT if settings.leave_out is None else settings.leave_out
    artifact = prepare(artifact, leave_out)
    safe_documents, maskings = masked(documents)
    warnings = [*council.warnings, *artifact.warnings, *maskings]
    seats = [seat.name for seat in council.seats]
    try:
        memories = recall(root, artifact, seats, own=settings.memory)
    except UnusableMemoryError as error:
        settings = replace(settings, memory=False)
        memories = recall(root, artifact, seats, own=False)
        warnings.append(str(error))
    return ReviewSpec(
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


def empty_run(root: Path, agents: Sequence[AgentSpec]) -> Run:
    """An empty run folder, unless these agents plainly cannot be reached from here."""
    if any(spec.kind in ("cli", "acp", "api") for spec in agents):
        refuse_if_offline()
    return new_run(runs_folder(root))


def create_run(prompts: Prompts, listener: Listener) -> Run:
    spec = prompts.spec
    run = empty_run(spec.root, spec.council.pool)
    save_spec(spec, run)
    for warning in spec.warnings:
        listener(Note(warning, warning=True))
    if len(prompts.parts) > 1:
        listener(Note(f"A large artifact: {preview(prompts).estimate}"))
    return run
