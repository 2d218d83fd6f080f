"""Finding the last review of the same branch, pull request or file, and if anything changed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from council.artifacts.diff import parse_diff
from council.core.artifact import Artifact, Document
from council.core.record import Record
from council.core.result import Subject, Verdict
from council.errors import CouncilError
from council.memory.recall import dismissals_digest
from council.reviews.continuation import Previous
from council.runs.folder import RESULT_FILE, Run, list_runs, open_run
from council.settings.config import Settings
from council.settings.seating import Council

# These decide what a seat is asked, or how the votes count. Who sits is in the council.
_TELLING_SETTINGS = (
    *("intent", "conventions", "focus", "language", "related_bytes", "lookups"),
    *("reproduce", "memory", "replace", "leave_out"),
)


class _Listed(Record):
    """As much of a result as is needed to pass over it."""

    artifact: Subject
    verdict: Verdict
    advisory: bool = False
    last_finding: int = 0


def last_review(artifact: Artifact, root: Path, advisory: bool) -> Previous | None:
    """The latest that reached a verdict. The embedded model's reviews continue only each other."""
    used = 0
    for run in _newest_first(root) if artifact.series else ():
        try:
            listed = run.load(RESULT_FILE, _Listed)
            if not listed or (listed.artifact.series, listed.advisory) != (
                artifact.series,
                advisory,
            ):
                continue
            run.refuse_if_tracked()
            used = max(used, listed.last_finding)
            previous = listed.verdict != "BLOCKED" and Previous.of(open_run(run.dir))
        except CouncilError:  # Damaged, or it came with the repository and anyone wrote it.
            continue
        if previous:
            result = previous.result.copy_with(last_finding=used)
            return replace(previous, result=result) if _overlap(previous, artifact) else None
    return None


def _newest_first(root: Path) -> Iterator[Run]:
    for run in reversed(list_runs(root)):
        for folder in sorted(run.dir.glob("councils/*"), reverse=True):
            yield Run(folder.name, folder)
        if not (run.dir / "councils").exists():
            yield run


def _overlap(previous: Previous, now: Artifact) -> bool:
    """A long-lived branch sees one change after another. Each begins its own reviews."""
    before = previous.artifact
    if before is None or now.kind != "diff" or now.pull_request or before.base == now.base:
        return True
    return not _paths(before).isdisjoint(_paths(now))


def _paths(change: Artifact) -> set[str]:
    return {path for file in parse_diff(change.text) for path in (file.path, file.old_path) if path}


def fingerprint(
    artifact: Artifact,
    context: Sequence[Document],
    council: Council,
    settings: Settings,
    root: Path,
) -> str:
    """The same for two reviews whose seats would be asked the same."""
    facts = [
        artifact.text,
        artifact.tree,
        artifact.left_out,
        list(context),
        council.model_dump_json(exclude={"warnings"}),
        [getattr(settings, name) for name in _TELLING_SETTINGS],
        dismissals_digest(root, artifact, own=settings.memory),
    ]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
