"""The artifacts of a batch, each read only when its turn comes, and what became of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from council.artifacts.objects import empty_tree, tree_of
from council.artifacts.sources import Source, read_artifact
from council.batch.commits import Commit, commits_in
from council.batch.item import BatchItem
from council.core.artifact import Artifact, Document, LeftOut
from council.core.record import Record
from council.core.result import EXIT_CODES, Result, Verdict
from council.core.usage import Usage, total
from council.errors import CouncilError
from council.reviews.start import Invocation
from council.settings.config import Settings


@dataclass(frozen=True)
class Job:
    name: str
    read: Callable[[], Artifact]
    settings: Settings | None = None
    """With none, those that a review of the artifact alone would have."""


@dataclass(frozen=True)
class Batch:
    jobs: Sequence[Job]
    invocation: Invocation
    root: Path
    """Whose objects the seats read, and where the runs are kept."""
    settings: Settings
    """Those that hold for the whole batch, such as its budget."""
    documents: list[Document]
    hidden: tuple[Path, ...] = ()

    def item(self, job: Job) -> BatchItem:
        artifact = job.read()
        return BatchItem(
            name=job.name,
            artifact=artifact,
            documents=self.documents,
            settings=job.settings or self.invocation.settings(artifact),
            root=self.root,
            hidden=self.hidden,
        )


class BatchLine(Record):
    """One line of a batch's output."""

    artifact: str
    verdict: Verdict | None = None
    reason: str | None = None
    error: str | None = None
    """Why no council was held."""
    skipped: bool = False
    """An earlier batch had already done it."""
    advisory: bool = False
    findings: int = 0
    left_out: list[LeftOut] = []
    problems: list[str] = []
    warnings: list[str] = []
    run_id: str | None = None
    dir: str | None = None
    usage: Usage = Usage()
    exit_code: int = EXIT_CODES["BLOCKED"]


def line_for(job: Job, result: Result, skipped: bool) -> BatchLine:
    return BatchLine(
        **result.model_dump(include={"verdict", "reason", "advisory", "run_id", "dir", "usage"}),
        artifact=job.name,
        skipped=skipped,
        findings=len(result.findings),
        left_out=result.artifact.left_out,
        problems=result.problems,
        warnings=result.warnings,
        exit_code=result.exit_code,
    )


@dataclass
class Summary:
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    usage: Usage = field(default_factory=Usage)
    exit_code: int = 0

    def add(self, line: BatchLine) -> None:
        self.outcomes[line.verdict or "failed"] += 1
        self.skipped += line.skipped
        self.usage = self.usage if line.skipped else total([self.usage, line.usage])
        self.exit_code = max(self.exit_code, line.exit_code)


def plan_batch(names: Sequence[str], span: str | None, invocation: Invocation) -> Batch:
    """Files, and the commits of a range. A name like A..B that is no file is a range too."""
    folder = invocation.folder
    spans = [n for n in names if ".." in n and "../" not in n and not (folder / n).exists()]
    jobs = {
        name: Job(name, partial(read_artifact, Source(paths=(Path(name),)), folder))
        for name in names
        if name not in spans
    }
    for revisions in filter(None, [*spans, span]):
        if commits := commits_in(invocation.root, revisions):
            settings = _settings_at_base(revisions, commits, invocation)
            jobs |= {commit.id: Job(commit.id, commit.change, settings) for commit in commits}
    if not jobs:
        raise CouncilError(
            "there is nothing to review. Name files, or a range: --commits main..HEAD"
        )
    of_ranges = (job.settings for job in jobs.values() if job.settings)
    settings = next(of_ranges, None) or invocation.settings()
    documents = invocation.context(settings)
    return Batch(list(jobs.values()), invocation, invocation.root, settings, documents)


def _settings_at_base(
    revisions: str, commits: Sequence[Commit], invocation: Invocation
) -> Settings:
    """So that no commit of the range sets the terms of a later one's review."""
    root, (start, dots, _) = invocation.root, revisions.partition("..")
    base = tree_of(root, (start or "HEAD") if dots else f"{commits[0].id}^") or empty_tree(root)
    whole = Artifact(kind="diff", name=revisions, text="", tree_before=base, tree=commits[-1].id)
    return invocation.settings(whole)
