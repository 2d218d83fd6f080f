"""Finding the last review of the same branch, pull request or file, and if anything changed."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from council.artifacts.diff import parse_diff
from council.core.artifact import Artifact, Document
from council.core.record import Record
from council.core.result import Result, Subject, Verdict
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
    fingerprint: str | None = None


def last_review(artifact: Artifact, root: Path, advisory: bool) -> Previous | None:
    """The latest that reached a verdict. The embedded model's reviews continue only each other."""
    used = 0
    for run, listed in _newest_first(root) if artifact.series else ():
        if listed.artifact.series == artifact.series and listed.advisory == advisory:
            used = max(used, listed.last_finding)
            if listed.verdict != "BLOCKED" and (previous := _opened(run)):
                result = previous.result.copy_with(last_finding=used)
                return replace(previous, result=result) if _overlap(previous, artifact) else None
    return None


def unchanged_result(
    artifact: Artifact, fingerprint: str, previous: Previous | None, root: Path
) -> Result | None:
    """The last result, if it holds. What is in no series, such as a commit, is sought among all."""
    if artifact.series is None:
        same = (run for run, listed in _newest_first(root) if listed.fingerprint == fingerprint)
        previous = next(filter(None, map(_opened, same)), None)
    if previous and previous.result.fingerprint == fingerprint and not previous.result.resumable:
        return previous.result
    return None


def _newest_first(root: Path) -> Iterator[tuple[Run, _Listed]]:
    """The finished reviews, those of loops too."""
    for top in reversed(list_runs(root)):
        inner = [Run(folder.name, folder) for folder in sorted(top.dir.glob("councils/*"))]
        for run in reversed(inner or [top]):
            with suppress(CouncilError):
                if listed := run.load(RESULT_FILE, _Listed):
                    yield run, listed


def _opened(run: Run) -> Previous | None:
    """None if it is damaged, or if it came with the repository and so anyone could have made it."""
    try:
        run.refuse_if_tracked()
        return Previous.of(open_run(run.dir))
    except CouncilError:
        return None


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
