"""From what the person asked for to a run that is ready to begin."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from council.agents.connect import preload
from council.agents.spec import AgentSpec
from council.artifacts.paths import DEFAULT_LEAVE_OUT
from council.artifacts.prepare import masked, prepare
from council.artifacts.sources import Source, read_artifact, read_context
from council.artifacts.tree import Tree
from council.context.conventions import conventions
from council.context.related import related_code
from council.core.artifact import Artifact, Document
from council.core.events import Listener, Note
from council.core.text import clip
from council.errors import CouncilError
from council.memory.recall import recall
from council.memory.store import UnusableMemoryError
from council.reviews.continuation import Previous, continuation_of
from council.reviews.preview import preview
from council.reviews.prompts import Prompts, build_prompts, related_bytes
from council.reviews.series import fingerprint, last_review, unchanged_result
from council.reviews.spec import ReviewSpec, save_spec
from council.runs.folder import (
    SYNTHESIS_FILE,
    Run,
    new_run,
    open_run,
    project_root,
    runs_folder,
)
from council.runs.material import read_material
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


def plan_review(artifact: Artifact, invocation: Invocation, pr: int | str | None = None) -> Prompts:
    """`pr` is the pull request as the person named it. Its comment may hold the last review."""
    settings, root = invocation.settings(artifact), invocation.root
    documents, council = invocation.context(settings), seat_council(settings)
    previous = None if settings.fresh else last_review(artifact, root, council.advisory)
    if pr and not (previous or settings.fresh):
        try:
            previous = _posted_review(artifact, pr, invocation.folder)
        except CouncilError as error:
            notice = f"this review starts afresh, since the last one could not be read: {error}"
            council = council.copy_with(warnings=[*council.warnings, notice])
    return build_prompts(
        build_spec(artifact, documents, council, settings, root, previous=previous)
    )


def _posted_review(artifact: Artifact, pr: int | str, folder: Path) -> Previous | None:
    from council.github.state import posted_result

    result = posted_result(pr, folder)
    return Previous(result) if result and result.artifact.series == artifact.series else None


def plan_followup(
    earlier: Run, question: str, options: Sequence[str], invocation: Invocation
) -> Prompts:
    """The same seats, on the same tree, with what they reviewed and its synthesis as context."""
    if not (earlier.dir / SYNTHESIS_FILE).is_file():
        raise CouncilError(f"{earlier.id} has no synthesis to follow up. Finish it first")
    earlier.refuse_if_tracked()
    is_review = earlier.header is not None and not earlier.is_loop
    before = read_material(earlier, ReviewSpec) if is_review else None
    inherited = None
    if before:
        inherited = replace(
            before.settings, check=(), context=(), reproduce=False, if_changed=False
        )
    settings = invocation.settings(earlier=inherited)
    council = seat_council(settings)
    artifact = read_artifact(Source(question=question), invocation.folder, options)
    documents = [
        Document(name="the earlier synthesis", text=read_text(earlier.dir / SYNTHESIS_FILE)),
        *invocation.context(settings),
    ]
    if before:
        reviewed = before.artifact
        room = min(agent.max_prompt_bytes for agent in council.agents) // 2
        name = f"what the earlier council reviewed: {reviewed.name}"
        documents = [Document(name=name, text=clip(reviewed.text, room)), *documents]
        artifact = artifact.copy_with(tree=reviewed.tree or artifact.tree)
    spec = build_spec(artifact, documents, council, settings, invocation.root)
    return build_prompts(spec.copy_with(follows=earlier.id))


def build_spec(
    artifact: Artifact,
    context: Sequence[Document],
    council: Council,
    settings: Settings,
    root: Path,
    instructions: str = "",
    *,
    notes: Sequence[Document] = (),
    previous: Previous | None = None,
) -> ReviewSpec:
    """`context` is the person's. `instructions` and `notes` are a loop's."""
    leave_out = DEFAULT_LEAVE_OUT if settings.leave_out is None else settings.leave_out
    artifact = prepare(artifact, leave_out)
    documents, maskings = masked([*notes, *context])
    warnings = [*council.warnings, *artifact.warnings, *maskings]
    seats = [seat.name for seat in council.seats]
    try:
        memories = recall(root, artifact, seats, own=settings.memory)
    except UnusableMemoryError as error:
        settings = replace(settings, memory=False)
        memories = recall(root, artifact, seats, own=False)
        warnings.append(str(error))
    digest = fingerprint(artifact, context, council, settings, root)
    spec = ReviewSpec(
        title=artifact.name,
        root=root,
        created_at=datetime.now(UTC),
        artifact=artifact,
        sha256=hashlib.sha256(artifact.text.encode()).hexdigest(),
        documents=documents,
        instructions=instructions,
        memories=memories,
        council=council,
        settings=settings,
        fingerprint=digest,
        warnings=warnings,
    )
    may_reuse = settings.if_changed and not settings.fresh
    if may_reuse and (last := unchanged_result(artifact, digest, previous, root)):
        return spec.copy_with(unchanged=last)
    preload(council.agents)
    budget = related_bytes(settings, council)
    return spec.copy_with(
        background=masked(_background(artifact, settings, root))[0],
        related=related_code(artifact, Tree(root, artifact.tree), budget) if budget else [],
        continuation=previous and continuation_of(previous, artifact, root, settings.memory),
    )


def _background(artifact: Artifact, settings: Settings, root: Path) -> list[Document]:
    intent = artifact.intent if settings.intent is None else settings.intent
    purpose = Document(name="what it is for, in its author's words", text=intent.strip())
    rules = conventions(artifact, root) if settings.conventions else []
    return [*([purpose] if purpose.text else []), *rules]


def empty_run(root: Path, agents: Sequence[AgentSpec]) -> Run:
    """An empty run folder, unless these agents plainly cannot be reached from here."""
    if any(spec.kind in ("cli", "acp", "api") for spec in agents):
        refuse_if_offline()
    return new_run(runs_folder(root))


def create_run(prompts: Prompts, listener: Listener) -> Run:
    """With --if-changed, and nothing to do at all, the last run itself."""
    spec = prompts.spec
    if last := spec.unchanged:
        listener(Note(f"Nothing has changed since {last.run_id}, so no seat is asked"))
        is_listed = Path(last.dir).parent == runs_folder(spec.root)
        if is_listed and not (spec.settings.check or last.checks):
            return open_run(Path(last.dir))
    run = empty_run(spec.root, [] if spec.unchanged else spec.council.pool)
    save_spec(spec, run)
    for warning in spec.warnings:
        listener(Note(warning, warning=True))
    if len(prompts.parts) > 1:
        listener(Note(f"A large artifact: {preview(prompts).estimate}"))
    return run
