"""Time to the exit, beside peers: default settings, five API seats, a 20 KB diff, 5 s a call."""

from statistics import median

from contenders import CONTENDERS
from harness import Outcome, machine_with_change, measure, table
from opinions import opinion, seat_of
from support.model_server import Answer, ModelServer

CALL_SECONDS = 5
REPEATS = 3
GIVE_A_VERDICT = ("llm-council-core", "the-llm-council")


def run_once(name: str, objectors: int) -> tuple[Outcome, int]:
    def script(request):
        seat = seat_of(request)
        approves = not objectors if seat is None else seat >= objectors
        return Answer(opinion(request, approves), delay=CALL_SECONDS)

    with machine_with_change() as machine, ModelServer(script) as server:
        return measure(machine, CONTENDERS[name](machine, server.url)), len(server.requests)


def main() -> None:
    rows = []
    for label, objectors in (("All approve", 0), ("All object", 5), ("Split", 2)):
        runs = {name: [run_once(name, objectors) for _ in range(REPEATS)] for name in CONTENDERS}
        seconds = {
            name: median(outcome.seconds for outcome, _ in done) for name, done in runs.items()
        }
        ratio = seconds["council"] / min(seconds[name] for name in GIVE_A_VERDICT)
        cells = [
            f"{seconds[name]:.1f} s, {done[0][1]} calls, exit {done[0][0].code}"
            for name, done in runs.items()
        ]
        rows.append([label, *cells, f"{ratio:.2f}"])
    peaks = [f"{done[0][0].peak_megabytes:.0f} MB" for done in runs.values()]
    table(["", *CONTENDERS, "Ratio"], [*rows, ["Peak memory", *peaks, ""]])


main()
