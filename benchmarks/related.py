"""How often round 1's prompt holds a place, outside the diff, that a later fix had to change.

    PYTHONPATH=tests python benchmarks/related.py PAIRS.jsonl REPOSITORY...

Each line of PAIRS has `commit`, `sites` (each a path and a line in that commit) and `in_diff`. A
commit is looked for in each REPOSITORY, which may be bare. The prompts are those of
`council review --commit COMMIT --dry-run`, which is given nothing else.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from council.artifacts import changes
from council.artifacts.paths import DEFAULT_LEAVE_OUT
from council.artifacts.prepare import prepare
from council.artifacts.tree import Tree
from council.context.related import related_code
from harness import table
from support.machine import Machine

BUDGETS = (20_000, 40_000, 60_000)
COPIES = 10
RELATED = re.compile(r"^<(related-\w+)>\n(.*?)\n</\1>$", re.DOTALL | re.MULTILINE)


def borrow_objects(machine, repositories):
    """The scratch repository reads theirs, so that nothing is written to them."""
    asked = ["git", "rev-parse", "--path-format=absolute", "--git-path", "objects"]
    stores = [subprocess.check_output(asked, cwd=repository) for repository in repositories]
    (machine.repo / ".git/objects/info/alternates").write_bytes(b"".join(stores))


def lines_in_prompt(machine, commit, budget):
    flags = ("--commit", commit, "--related-bytes", budget, "--dry-run", "--json")
    found = RELATED.search(machine.council("review", *flags).json["prefixes"][0])
    text = found[2] if found else ""
    assert len(text.encode()) <= budget
    places, path = set(), None
    for row in filter(None, text.split("\n")):
        if numbered := re.match(r" *(\d+)(?: |$)", row):
            places.add((path, int(numbered[1])))
        else:
            path = row.rpartition(" (")[0]
    return places


def holds(machine, pair, budget):
    return bool(lines_in_prompt(machine, pair["commit"], budget) & set(map(tuple, pair["sites"])))


def enlarged(machine, commit):
    """The commit's tree with copies of itself, so that every name has ten times the uses."""
    tree = machine.git("rev-parse", f"{commit}^{{tree}}")
    rows = [machine.git("ls-tree", tree)]
    rows += [f"040000 tree {tree}\tcopy-{number}" for number in range(1, COPIES)]
    made = subprocess.check_output(
        ["git", "mktree"], cwd=machine.repo, input="\n".join(rows).encode()
    )
    return made.decode().strip()


def seconds_to_gather(root, commit, tree):
    """By the clock, and of the processor: git's too, in all its threads."""
    artifact = prepare(changes.of_commits(root, commit), DEFAULT_LEAVE_OUT)
    clock, processor = time.perf_counter(), sum(os.times()[:4])
    related_code(artifact, Tree(root, tree), max(BUDGETS))
    return time.perf_counter() - clock, sum(os.times()[:4]) - processor


def print_scores(machine, pairs):
    rows = [
        (f"{budget // 1000} KB", str(sum(holds(machine, pair, budget) for pair in pairs)))
        for budget in BUDGETS
    ]
    table(("Related code", f"Of {len(pairs)} places outside the diff"), rows)


def print_times(machine, commits):
    trees = {"As it is": commits, "Ten times the size": [enlarged(machine, c) for c in commits]}
    rows = []
    for name, ids in trees.items():
        times = [seconds_to_gather(machine.repo, *both) for both in zip(commits, ids, strict=True)]
        clock, processor = zip(*times, strict=True)
        figures = (statistics.median(clock), max(clock), statistics.median(processor))
        rows.append((name, *(f"{seconds:.2f} s" for seconds in figures)))
    table(("Repository", "Median to gather", "Longest", "Median processor time"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--only", choices=("scores", "times"))
    arguments = parser.parse_args()
    pairs = [json.loads(line) for line in arguments.pairs.read_text().splitlines()]
    outside = [pair for pair in pairs if not pair["in_diff"]]
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        machine.seat_agents()
        borrow_objects(machine, arguments.repositories)
        if arguments.only != "times":
            print_scores(machine, outside)
            print()
        if arguments.only != "scores":
            print_times(machine, [pair["commit"] for pair in outside])


if __name__ == "__main__":
    main()
