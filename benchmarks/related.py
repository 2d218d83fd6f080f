"""How often related code holds a place, outside the diff, that a later fix had to change.

    python benchmarks/related.py PAIRS.jsonl REPOSITORY...

Each line of PAIRS has `commit`, `sites` (each a path and a line in that commit) and `in_diff`. A
commit is looked for in each REPOSITORY, which may be bare. The code under test is given only the
repository and the commit.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

from council.artifacts import changes
from council.artifacts.paths import DEFAULT_LEAVE_OUT
from council.artifacts.prepare import prepare
from council.artifacts.tree import Tree
from council.context.related import related_code, written_out

BUDGETS = (20_000, 40_000, 60_000)


def holder(commit, repositories):
    for repository in repositories:
        asked = subprocess.run(
            ["git", "cat-file", "-e", commit], cwd=repository, capture_output=True
        )
        if asked.returncode == 0:
            return repository
    raise SystemExit(f"none of the repositories holds {commit}")


def processor_seconds():
    """With those of git, and of all its threads."""
    return sum(os.times()[:4])


def holds(excerpts, sites):
    return any(
        excerpt.path == path and 0 <= line - excerpt.line <= excerpt.text.count("\n")
        for excerpt in excerpts
        for path, line in sites
    )


def measure(pair, repository):
    artifact = prepare(changes.of_commits(repository, pair["commit"]), DEFAULT_LEAVE_OUT)
    clock, processor = time.perf_counter(), processor_seconds()
    excerpts = related_code(artifact, Tree(repository, pair["commit"]), max(BUDGETS))
    seconds = time.perf_counter() - clock, processor_seconds() - processor
    return [holds(written_out(excerpts, size)[1], pair["sites"]) for size in BUDGETS], seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    arguments = parser.parse_args()
    pairs = [json.loads(line) for line in arguments.pairs.read_text().splitlines()]
    outside = [pair for pair in pairs if not pair["in_diff"]]
    found, seconds = zip(
        *(measure(pair, holder(pair["commit"], arguments.repositories)) for pair in outside),
        strict=True,
    )

    print(f"| Related code | Of {len(outside)} places outside the diff |\n|---|---|")
    for size, hits in zip(BUDGETS, zip(*found, strict=True), strict=True):
        print(f"| {size // 1000} KB | {sum(hits)} |")
    print("\n| Gathering | Median | Longest |\n|---|---|---|")
    for name, times in zip(("Elapsed", "Processor"), zip(*seconds, strict=True), strict=True):
        print(f"| {name} | {statistics.median(times):.2f} s | {max(times):.2f} s |")


if __name__ == "__main__":
    main()
