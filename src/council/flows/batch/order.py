"""One council of a batch, as data that can travel to a worker."""

import hashlib
from pathlib import Path

from council.flows.agenda import set_agenda
from council.flows.docket import draw_up, file_docket
from council.rules.artifact import Artifact, Document
from council.rules.record import Record
from council.settings.config import Config
from council.settings.seating import Council, form_council
from council.store.runs import RUN_FILE, Run

# Changing one of these does not make an earlier review stale.
_PACE = {"max_cost", "timeout", "check_timeout", "max_iterations", "planner", "executor", "trigger"}


class Order(Record):
    name: str
    artifact: Artifact
    documents: list[Document]
    settings: Config
    root: Path

    @property
    def key(self) -> str:
        """The same when the artifact and the way it is reviewed are."""
        essence = self.model_dump_json(
            exclude={"root": True, "settings": _PACE}, exclude_defaults=True
        )
        return hashlib.sha256(essence.encode()).hexdigest()[:32]

    def council(self, calls_at_once: int | None) -> Council:
        """Seated from the agents and logins of the machine that holds it."""
        return form_council(self.settings).limited_to(calls_at_once)

    def file_in(self, run: Run, council: Council) -> None:
        if not (run.dir / RUN_FILE).exists():
            docket = draw_up(self.artifact, self.documents, council, self.settings, self.root)
            file_docket(set_agenda(docket).docket, run)
