"""Score council's own merge on recorded reviews with known defects.

python benchmarks/merge.py DATA_FOLDER

The folder holds `findings.jsonl`, each line of which is
{"golden": [...], "reviews": {TOOL: [{"text": ..., "golden": [ids]}]}}.
"""

import argparse
import json
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from council.core.findings import Claim
from council.findings.collate import collate

PANEL_SIZE = 5
RESAMPLES = 1000


@dataclass(frozen=True)
class Recorded:
    text: str
    defects: tuple[str, ...]


@dataclass(frozen=True)
class Change:
    defects: int
    reviews: dict[str, list[Recorded]]


@dataclass(frozen=True)
class Counts:
    hits: int
    shown: int
    defects: int


def read_changes(file: Path) -> list[Change]:
    return [
        Change(
            len(row["golden"]),
            {
                reviewer: [
                    Recorded(f["text"], tuple(f.get("golden") or f.get("one_of") or ()))
                    for f in findings
                ]
                for reviewer, findings in row["reviews"].items()
            },
        )
        for row in map(json.loads, filter(str.strip, file.read_text(encoding="utf-8").split("\n")))
    ]


def count(shown: list[Recorded], change: Change) -> Counts:
    """Hits are a largest one-to-one matching of findings to defects."""
    taken: dict[str, int] = {}

    def place(at: int, tried: set[str]) -> bool:
        for defect in (defect for defect in shown[at].defects if defect not in tried):
            tried.add(defect)
            if defect not in taken or place(taken[defect], tried):
                taken[defect] = at
                return True
        return False

    return Counts(sum(place(at, set()) for at in range(len(shown))), len(shown), change.defects)


def merged(change: Change, panel: list[str]) -> list[tuple[int, Recorded]]:
    """What council would show, with how many raised it. It is given only names and texts."""
    said = {(name, f.text): f for name in panel for f in change.reviews.get(name, [])}
    findings = collate([Claim(seat=name, family=name, title=text) for name, text in said])
    return [(len(f.raised_by), said[f.members[0].seat, f.title]) for f in findings]


def random_panels(changes: list[Change], number: int, seed: int) -> list[list[str]]:
    """Two versions of one vendor's tool never sit together."""
    vendors: dict[str, list[str]] = {}
    for name in sorted({name for change in changes for name in change.reviews}):
        vendors.setdefault(name.partition("-")[0], []).append(name)
    chance = random.Random(seed)
    return [
        [chance.choice(tools) for tools in chance.sample(list(vendors.values()), PANEL_SIZE)]
        for _ in range(number)
    ]


def scores(counts: list[Counts], chosen: list[int]) -> tuple[float, float, float]:
    hits, shown, defects = (
        sum(getattr(counts[at], name) for at in chosen) for name in ("hits", "shown", "defects")
    )
    return hits / max(shown, 1), hits / defects, 2 * hits / (shown + defects)


def row(name: str, tables: list[list[Counts]]) -> str:
    """The mean over the tables, with 95% intervals from resampling the changes."""
    everything, chance = list(range(len(tables[0]))), random.Random(0)

    def means(chosen: list[int]) -> list[float]:
        return [
            fmean(column)
            for column in zip(*(scores(table, chosen) for table in tables), strict=True)
        ]

    samples = [means(chance.choices(everything, k=len(everything))) for _ in range(RESAMPLES)]
    spreads = map(sorted, zip(*samples, strict=True))
    cells = (
        f"{mean:.3f} ({s[RESAMPLES // 40]:.2f} to {s[-RESAMPLES // 40]:.2f})"
        for mean, s in zip(means(everything), spreads, strict=True)
    )
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--file", default="findings.jsonl")
    parser.add_argument("--panels", type=int, default=100)
    parser.add_argument("--panel", help="Score this one panel: names with commas")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    changes = read_changes(options.data / options.file)
    panels = (
        [options.panel.split(",")]
        if options.panel
        else random_panels(changes, options.panels, options.seed)
    )
    alone = {
        name: [count(c.reviews.get(name, []), c) for c in changes]
        for panel in panels
        for name in panel
    }
    f1 = {name: scores(table, list(range(len(changes))))[2] for name, table in alone.items()}
    outcomes = [[merged(change, panel) for change in changes] for panel in panels]

    def raised_by(least: int) -> list[list[Counts]]:
        return [
            [
                count([f for seats, f in found if seats >= least], c)
                for found, c in zip(outcome, changes, strict=True)
            ]
            for outcome in outcomes
        ]

    print("| | Precision | Recall | F1 |\n|---|---|---|---|")
    print(row("council: raised by two or more", raised_by(2)))
    print(row("council: every finding", raised_by(1)))
    print(
        row("The panel's best member", [alone[max(panel, key=f1.__getitem__)] for panel in panels])
    )
    print(row("Its mean member", [alone[name] for panel in panels for name in panel]))
    tally = Counter(
        (seats, bool(f.defects)) for outcome in outcomes for found in outcome for seats, f in found
    )
    shares = (
        f"{n}: {tally[n, True] / max(tally[n, True] + tally[n, False], 1):.0%}"
        for n in range(1, PANEL_SIZE + 1)
    )
    print("\nKnown defects among the findings raised by", ", ".join(shares))


if __name__ == "__main__":
    main()
