"""SARIF 2.1.0, for code scanning."""

import json
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from council.artifacts.diff import parse_diff
from council.core.findings import Finding
from council.core.loop_result import LoopResult
from council.core.replies import Severity
from council.core.result import EXIT_CODES, Result
from council.reports import wording
from council.reports.markdown import inline
from council.runs.folder import Run
from council.runs.manifest import frozen_text

_LEVELS: dict[Severity, str] = {"blocker": "error", "major": "warning", "minor": "note"}
_MEANINGS: dict[Severity, str] = {
    "blocker": "Does serious harm, or defeats the purpose",
    "major": "A real defect that a careful author would fix first",
    "minor": "A defect that can wait",
}


def sarif(outcome: Result | LoopResult) -> str:
    is_council = isinstance(outcome, Result)
    # GitHub ignores `suppressions`, and would open an alert for a dismissed finding.
    findings = [finding for finding in wording.findings_of(outcome) if not finding.dismissed]
    seen: Counter[str] = Counter()
    results, first_file = [], _first_file(outcome)
    for finding in findings:
        seen[identity := wording.identity(finding)] += 1
        result = _result(finding, f"{identity}:{seen[identity]}", outcome)
        results.append(result | {"locations": [_location(finding, first_file)]})
    rules = [
        {"id": f"council/{severity}", "shortDescription": {"text": meaning}}
        for severity, meaning in _MEANINGS.items()
    ]
    # A council that reviewed nothing must not look like a clean scan.
    reviewed = outcome.exit_code != EXIT_CODES["BLOCKED"]
    notice = {"level": "note" if reviewed else "error", "message": {"text": inline(outcome.reason)}}
    run = {
        "tool": {
            "driver": {"name": "council", "version": version("council-review"), "rules": rules}
        },
        "invocations": [{"executionSuccessful": reviewed, "toolExecutionNotifications": [notice]}],
        "results": results,
        "properties": outcome.model_dump(include={"run_id", "verdict" if is_council else "status"}),
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(finding: Finding, fingerprint: str, outcome: Result | LoopResult) -> dict[str, object]:
    unverified = wording.unverified_in(outcome)
    said = [finding.title, finding.detail, finding.fix and f"Fix: {finding.fix}"]
    return {
        "ruleId": f"council/{finding.severity}",
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join(inline(text, unverified) for text in said if text)},
        # GitHub reads only the first of these names.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, "council/v1": fingerprint},
        "properties": finding.model_dump(
            include={"id", "raised_by", "status", "evidence", "reproduced"}
        ),
    }


def _location(finding: Finding, default_path: str) -> dict[str, object]:
    """GitHub refuses a whole upload if one result has no location."""
    path = wording.path_in_repository(finding)
    place = {
        "artifactLocation": {"uri": quote(path or default_path)},
        "region": {"startLine": (path and finding.line) or 1},
    }
    return {"physicalLocation": place}


def _first_file(outcome: Result | LoopResult) -> str:
    """Where a finding about the whole is put: the file reviewed, or the first that was changed."""
    names = []
    if isinstance(outcome, Result) and outcome.artifact.kind == "file":
        names = [outcome.artifact.name]
    elif isinstance(outcome, Result) and outcome.artifact.kind == "diff" and outcome.dir:
        diff = frozen_text(Run(outcome.run_id, Path(outcome.dir)))
        names = [file.path for file in parse_diff(diff) if file.path and not file.deleted]
    return next((name for name in names if not Path(name).is_absolute()), ".")
