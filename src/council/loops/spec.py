"""Everything that a loop needs, decided and written down before any call."""

import re
from pathlib import Path

from council.agents.spec import AgentSpec
from council.core.artifact import Document
from council.core.findings import Finding
from council.core.loop_result import LoopKind
from council.core.record import Record
from council.errors import CouncilError
from council.runs.folder import BRANCH_PREFIX, RUN_FILE, Header, Run, project_root
from council.settings.config import StoredSettings
from council.settings.seating import Council

PLAN_STATUS = "> Status: "


class FixSpec(Record):
    """What `fix` takes over from a review."""

    review: str
    """The review's run id."""
    review_dir: Path
    findings: list[Finding]
    tree: str | None
    """The tree that it reviewed."""
    branch: str
    since: str | None = None
    """What `review --base` would be given to read the whole change."""
    paths: tuple[str, ...] = ()
    """The files and folders, if they were reviewed whole."""
    uncommitted: list[str] = []
    """The person's own changes, which are committed before the executor begins."""


class LoopSpec(Header):
    """A loop's `run.json`."""

    kind: LoopKind
    run_id: str = ""
    root: Path
    task: str
    documents: list[Document]
    council: Council
    settings: StoredSettings
    planner: AgentSpec
    executor: AgentSpec | None = None
    deliberate: bool = False
    base: str = ""
    """The commit from which the change is reviewed."""
    start: str = ""
    """The commit on which the work begins. Empty in older runs, where it was always `base`."""
    merge_into: str | None = None
    in_worktree: bool = False
    fix: FixSpec | None = None
    warnings: list[str]

    @property
    def agents(self) -> list[AgentSpec]:
        return [*self.council.agents, self.planner, *filter(None, [self.executor])]

    @property
    def branch(self) -> str:
        if self.fix:
            return self.fix.branch
        words = re.findall(r"[a-z0-9]+", self.title.lower())[:5]
        return BRANCH_PREFIX + "-".join([*words, self.run_id[-4:]])[-60:].lstrip("-")


def read_loop_spec(run: Run) -> LoopSpec:
    spec = run.load(RUN_FILE, LoopSpec)
    if spec is not None and spec.root.is_dir():
        return spec
    # A repository that was moved takes its runs along.
    if spec is None or not run.dir.is_relative_to(root := project_root(Path.cwd())):
        raise CouncilError(f"the repository that {run.id} worked in has moved. Start a new run")
    return spec.copy_with(root=root)
