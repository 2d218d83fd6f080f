"""From what the person asked for to a run that is ready to be held."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from council.agents.spec import AgentSpec
from council.artifacts.question import pose
from council.artifacts.sources import read_context
from council.errors import CouncilError
from council.flows.agenda import Agenda, set_agenda
from council.flows.docket import Docket, draw_up, file_docket
from council.flows.preview import preview
from council.rules.artifact import Artifact, Document
from council.rules.events import Listener, Note
from council.settings.config import Config, load_config
from council.settings.options import Options
from council.settings.seating import form_council
from council.store.runs import RUN_FILE, SYNTHESIS_FILE, Run, new_run, project_root, runs_folder
from council.system.jail import require_jail
from council.system.nesting import refuse_if_nested, refuse_if_offline
from council.system.text import read_text


@dataclass(frozen=True)
class Wishes:
    """Where the person stands, and what they chose for this one command."""

    folder: Path
    flags: Options = field(default_factory=Options)
    config_file: Path | None = None

    @cached_property
    def root(self) -> Path:
        return project_root(self.folder)

    def settings(self, artifact: Artifact | None = None, earlier: Config | None = None) -> Config:
        """Those of a council that is about to be convened, if one can be convened here."""
        refuse_if_nested()
        settings = load_config(self.root, self.flags, self.config_file, artifact, earlier)
        if settings.reproduce:
            require_jail()
        return settings

    def context(self, settings: Config) -> list[Document]:
        return read_context([Path(name) for name in settings.context or ()], self.folder)


def plan_council(artifact: Artifact, wishes: Wishes) -> Agenda:
    settings = wishes.settings(artifact)
    documents = wishes.context(settings)
    return set_agenda(draw_up(artifact, documents, form_council(settings), settings, wishes.root))


def plan_followup(earlier: Run, question: str, options: Sequence[str], wishes: Wishes) -> Agenda:
    """The same seats, in the same panes if it had any, with its synthesis as context."""
    if not (earlier.dir / SYNTHESIS_FILE).is_file():
        raise CouncilError(f"{earlier.id} has no synthesis to follow up. Finish it first")
    earlier.refuse_if_tracked()
    before = None if earlier.is_loop else earlier.load(RUN_FILE, Docket)
    own = {"check": None, "context": None, "reproduce": None}
    settings = wishes.settings(earlier=before.settings.model_copy(update=own) if before else None)
    synthesis = Document(name="the earlier synthesis", text=read_text(earlier.dir / SYNTHESIS_FILE))
    documents = [synthesis, *wishes.context(settings)]
    docket = draw_up(
        pose(question, options), documents, form_council(settings), settings, wishes.root
    )
    return set_agenda(docket.model_copy(update={"follows": earlier.id}))


def begin_run(root: Path, agents: Sequence[AgentSpec]) -> Run:
    """An empty run folder, unless these agents plainly cannot be reached from here."""
    if any(spec.kind in ("cli", "api") for spec in agents):
        refuse_if_offline()
    return new_run(runs_folder(root))


def convene(agenda: Agenda, listener: Listener) -> Run:
    docket = agenda.docket
    run = begin_run(docket.root, docket.council.pool)
    file_docket(docket, run)
    for warning in docket.warnings:
        listener(Note(warning, warning=True))
    if len(agenda.parts) > 1:
        listener(Note(f"A large artifact: {preview(agenda).estimate}"))
    return run
