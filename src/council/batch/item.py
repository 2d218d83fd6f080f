"""One council of a batch, as data that can travel to a worker."""

import hashlib
from pathlib import Path

from council.core.artifact import Artifact, Document
from council.core.record import Record
from council.reviews.prompts import Prompts, build_prompts
from council.reviews.spec import save_spec
from council.reviews.start import build_spec
from council.runs.folder import RUN_FILE, Run
from council.settings.config import Settings
from council.settings.seating import Council, seat_council

# Changing one of these does not make an earlier review stale.
_NOT_IN_KEY = {
    "max_cost",
    "timeout",
    "check_timeout",
    "max_iterations",
    "planner",
    "executor",
    "trigger",
}


class BatchItem(Record):
    name: str
    artifact: Artifact
    documents: list[Document]
    settings: Settings
    root: Path
    hidden: tuple[Path, ...] = ()

    @property
    def key(self) -> str:
        """The same when the artifact and the way it is reviewed are."""
        # A file is not reviewed again because another has changed. A commit's id stays in the key.
        trees = {"tree", "tree_before"}
        essence = self.model_dump_json(
            exclude={"root": True, "hidden": True, "artifact": trees, "settings": _NOT_IN_KEY},
            exclude_defaults=True,
        )
        return hashlib.sha256(essence.encode()).hexdigest()[:32]

    def council(self, calls_at_once: int | None) -> Council:
        """Seated from the agents and logins of the machine that holds it."""
        return seat_council(self.settings).limited_to(calls_at_once)

    def prompts(self, council: Council) -> Prompts:
        spec = build_spec(self.artifact, self.documents, council, self.settings, self.root)
        return build_prompts(spec.copy_with(hidden=self.hidden))

    def save_in(self, run: Run, council: Council) -> None:
        if not (run.dir / RUN_FILE).exists():
            save_spec(self.prompts(council).spec, run)
