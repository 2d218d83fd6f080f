"""Replays recorded blind reviews of real commits, and counts what council spends on them.

    python benchmarks/replay.py REVIEWS.jsonl MIRRORS [--source FOLDER] [--keep FOLDER] [CASE]...

MIRRORS holds each repository as OWNER+NAME/repo. Scripted seats give the recorded replies in
round 1. If round 2 is held, they keep their votes and take no stance. There is no chair.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import table
from support.machine import Machine


@dataclass(frozen=True)
class Replayed:
    case: str
    defective: bool
    verdict: str
    calls: int
    findings: int
    lost: int
    """Claims that the seats made, and that no finding of the synthesis holds."""
    synthesis_bytes: int


def with_quote(finding: dict, machine: Machine, commit: str) -> dict:
    """The recording has no quotes, so that it holds none of the projects' code."""
    try:
        lines = machine.git("grep", "-hn", "", commit, "--", finding["path"]).split("\n")
        return {**finding, "quote": lines[finding["line"] - 1].partition(":")[2].strip() or None}
    except (KeyError, IndexError, TypeError, subprocess.CalledProcessError):
        return finding


def seat_recorded(machine: Machine, case: dict) -> None:
    rules = []
    for seat, reply in case["diff_only"].items():
        findings = [with_quote(finding, machine, case["commit"]) for finding in reply["findings"]]
        rules += [
            {"stage": "review", "seat": seat, "reply": {**reply, "findings": findings}},
            {"stage": "cross", "seat": seat, "reply": {"vote": reply["vote"], "stances": []}},
        ]
    machine.seat_agents(*rules, settings='chair = "none"')


def replay(case: dict, machine: Machine, mirrors: Path, keep: Path | None) -> Replayed:
    mirror = mirrors.resolve() / case["repo"].replace("/", "+") / "repo"
    (machine.repo / ".git/objects/info/alternates").write_text(f"{mirror}/objects\n")
    machine.git("checkout", "-q", "--detach", case["commit"])
    seat_recorded(machine, case)
    result = machine.council("review", "--commit", case["commit"], "--json").json
    synthesis = (Path(result["dir"]) / "SYNTHESIS.md").read_text()
    if keep:
        shutil.copytree(result["dir"], keep / case["id"], dirs_exist_ok=True)
    shown = [finding for finding in result["findings"] if f"**{finding['id']}**" in synthesis]
    held = {(claim["seat"], claim["title"]) for finding in shown for claim in finding["members"]}
    made = {(s, f["title"]) for s, reply in case["diff_only"].items() for f in reply["findings"]}
    return Replayed(
        case=case["id"],
        defective=bool(case.get("defect")),
        verdict=result["verdict"],
        calls=len(machine.calls()),
        findings=len(shown),
        lost=len(made - held),
        synthesis_bytes=len(synthesis.encode()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviews", type=Path)
    parser.add_argument("mirrors", type=Path)
    parser.add_argument("cases", nargs="*", help="by default, all")
    parser.add_argument("--source", type=Path, help="the src folder of another version to run")
    parser.add_argument("--keep", type=Path, help="where to copy each run's folder")
    given = parser.parse_intermixed_args()
    done = []
    for case in map(json.loads, given.reviews.read_text().splitlines()):
        if case["id"] in (given.cases or [case["id"]]):
            with tempfile.TemporaryDirectory() as folder:
                machine = Machine(Path(folder))
                machine.env |= {"PYTHONPATH": str(given.source.resolve())} if given.source else {}
                done.append(replay(case, machine, given.mirrors, given.keep))
    table(
        ["Case", "Known defect", "Verdict", "Calls", "Findings", "Claims lost", "Synthesis, bytes"],
        [[str(value) for value in vars(each).values()] for each in done],
    )
    stopped = [each.case for each in done if each.verdict != "APPROVE"]
    print(f"\n{sum(each.calls for each in done)} calls. Stopped: {', '.join(stopped)}")


if __name__ == "__main__":
    main()
