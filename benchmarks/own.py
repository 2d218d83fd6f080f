"""council's own costs: time above the floor, memory, growth, caching, merging and recall."""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from statistics import median

from contenders import Invocation
from council.core.artifact import Artifact
from council.core.findings import Claim
from council.findings.collate import collate
from council.memory.recall import recall
from council.memory.record import Memory
from council.memory.store import open_memory
from harness import Outcome, machine_with_change, measure, table
from opinions import opinion
from support.machine import Machine
from support.model_server import Answer, ModelServer
from support.replies import SEATS, objects, review

COUNCIL = Path(sys.executable).with_name("council")
# Anthropic's prices for writing to and reading from its cache, as shares of the usual price.
CACHE_WRITE, CACHE_READ = 1.25, 0.1
Rows = Iterator[tuple[str, str]]


def council(machine: Machine, *arguments: str, env: dict[str, str] | None = None) -> Outcome:
    return measure(machine, Invocation([COUNCIL, *arguments], env or {}))


def seat_shell_agents(machine: Machine, seconds: float) -> None:
    """They take almost no time of their own, and one of the two objects."""
    chair = {"summary": "So.", "decisions": []}
    entries = ['seats = ["yes", "no"]']
    for name, reply in (("yes", review("approve")), ("no", objects(SEATS)["reply"])):
        cross = {"vote": reply["vote"], "stances": []}
        for stage, fields in {"review": reply, "cross": cross, "chair": chair}.items():
            (machine.root / f"{name}.{stage}").write_text(json.dumps(fields))
        script = f"cat >/dev/null; sleep {seconds}; exec cat {machine.root}/{name}.$COUNCIL_STAGE"
        entries.append(f'[agents.{name}]\nfamily = "{name}"\ncommand = ["sh", "-c", "{script}"]')
    machine.config.write_text("\n".join(entries))


def reviews_of(size: int, seconds: float = 0, repeats: int = 3) -> tuple[float, float]:
    with machine_with_change(size) as machine:
        seat_shell_agents(machine, seconds)
        runs = [council(machine, "review", "change.diff", "--fresh") for _ in range(repeats)]
    assert {run.code for run in runs} == {10}
    return median(run.seconds for run in runs), max(run.peak_megabytes for run in runs)


def overheads() -> Rows:
    with machine_with_change() as machine:
        yield (
            "`council --help`",
            f"{median(council(machine, '--help').seconds for _ in range(9)):.2f} s",
        )
    seconds, small = reviews_of(20_000, seconds=1, repeats=5)
    yield "A full council above its floor, command agents", f"{seconds - 3:.2f} s"
    (tenth_time, tenth_memory), (whole_time, whole_memory) = (
        reviews_of(500_000),
        reviews_of(5_000_000),
    )
    yield "Peak memory: 20 KB; 5 MB", f"{small:.0f} MB; {whole_memory:.0f} MB"
    yield (
        "Time and memory at ten times the artifact (500 KB to 5 MB)",
        f"{whole_time / tenth_time:.1f} x; {whole_memory / tenth_memory:.1f} x",
    )


def batches() -> Rows:
    peaks = []
    for number in (50, 500):
        with machine_with_change() as machine:
            seat_shell_agents(machine, 0)
            names = [
                str(machine.write(f"{n}.md", f"Plan {n}\n" + "A step.\n" * 2500))
                for n in range(number)
            ]
            peaks.append(
                f"{council(machine, 'batch', *names, '--rounds', '1').peak_megabytes:.0f} MB"
            )
    yield "Peak memory of a batch: 50 artifacts; 500", "; ".join(peaks)


def caching() -> Rows:
    """An entry can be read only once the response that writes it has begun."""
    readable_at: dict[str, float] = {}
    costs = []

    def script(request):
        marked = request.body["messages"][0]["content"][0]
        prefix, now = marked["text"] if "cache_control" in marked else "", time.monotonic()
        share = CACHE_READ if readable_at.setdefault(prefix, now + 0.5) <= now else CACHE_WRITE
        costs.append(len(request.text) + len(prefix) * (share - 1))
        objects_ = "blind vote was: object" in request.text or any(
            f"perspective is {seat}." in request.text for seat in SEATS[:2]
        )
        return Answer(opinion(request, not objects_), delay=0.5, pause=0.5)

    with machine_with_change() as machine, ModelServer(script) as server:
        env = {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": server.url}
        council(machine, "review", "change.diff", env=env)
        lines = (machine.repo / "app.py").read_text().splitlines()
    texts = [request.text for request in server.requests]
    shared = "".join(
        column[0] for column in takewhile(lambda c: len(set(c)) == 1, zip(*texts, strict=False))
    )
    outside = sum(
        len(line)
        for line in lines
        if line not in shared or any(line in t[len(shared) :] for t in texts)
    )
    yield f"Artifact bytes outside the prefix that all {len(texts)} calls share", str(outside)
    yield (
        "Input cost of a contested council on one model, against uncached",
        f"{sum(costs) / sum(map(len, texts)):.2f} x",
    )


def timed(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


def sentences(number: int, length: int) -> list[str]:
    """Made-up words, as unevenly common as real ones."""
    chance = random.Random(1)
    vocabulary = ["".join(chance.choices("bcdfgklmnprtaiou", k=7)) for _ in range(5000)]
    drawn = chance.choices(vocabulary, [1 / rank for rank in range(1, 5001)], k=number * length)
    return [" ".join(drawn[at * length : (at + 1) * length]) for at in range(number)]


def merging() -> Rows:
    claims = [
        Claim(seat=SEATS[at % 5], title=title) for at, title in enumerate(sentences(20_000, 25))
    ]
    few, many = timed(lambda: collate(claims[:2000])), timed(lambda: collate(claims))
    yield "Merging 2,000 findings; ten times as many", f"{few:.2f} s; {many / few:.1f} x"


def recalling() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        texts = sentences(100_000, 12)
        with open_memory(Path(folder)) as store:
            store.add(
                Memory(kind="confirmed", perspective=SEATS[at % 5], text=text)
                for at, text in enumerate(texts)
            )
        artifact = Artifact(kind="file", name="plan", text="\n".join(texts[:200]))
        seconds = timed(lambda: recall(Path(folder), artifact, SEATS))
    yield "Recall for five seats among 100,000 memories", f"{seconds * 1000:.0f} ms"


table(
    ["Measure", "Result"],
    [row for rows in (overheads, caching, merging, recalling, batches) for row in rows()],
)
