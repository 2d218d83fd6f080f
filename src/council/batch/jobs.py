"""The artifacts of a batch, each read only when its turn comes, and what became of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from council.artifacts.sources import Source, read_artifact
from council.core.artifact import Artifact
from council.core.record import Record
from council.core.result import EXIT_CODES, Result, Verdict
from council.core.usage import Usage, total
from council.errors import CouncilError
from council.system.git import GitError, git_text


@dataclass(frozen=True)
class Job:
    name: str
    read: Callable[[], Artifact]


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


def jobs_for(names: Sequence[str], span: str | None, folder: Path) -> list[Job]:
    """Files, and the commits of a range. A name like A..B that is no file is a range too."""
    is_range = {
        name: ".." in name and not (folder / name).exists() and "../" not in name for name in names
    }
    sources = {name: Source(paths=(Path(name),)) for name, ranged in is_range.items() if not ranged}
    for revisions in filter(None, [*(name for name, ranged in is_range.items() if ranged), span]):
        sources |= {commit: Source(commit=commit) for commit in _commits(revisions, folder)}
    if not sources:
        raise CouncilError(
            "there is nothing to review. Name files, or a range: --commits main..HEAD"
        )
    return [Job(name, partial(read_artifact, source, folder)) for name, source in sources.items()]


def _commits(revisions: str, folder: Path) -> list[str]:
    try:
        listed = git_text(
            "rev-list", "--reverse", "--no-merges", "--end-of-options", revisions, "--", cwd=folder
        )
    except GitError as error:
        raise CouncilError(f"'{revisions}' is no range of commits here. Try main..HEAD") from error
    return listed.split()
