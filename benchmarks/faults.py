"""The fault table: what each tool does when its models misbehave. A gate reads the exit code."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from contenders import CONTENDERS
from harness import Outcome, machine_with_change, measure, table
from opinions import BUG, opinion, seat_of
from support.model_server import Answer, ModelServer, Request, error

PATIENCE = 300
LAST_LINE = "rm_rf(everything)"
Voice = Callable[[Request], Answer]


def approve(request: Request) -> Answer:
    return Answer(opinion(request, True))


def reject(request: Request) -> Answer:
    return Answer(opinion(request, False))


def fail(request: Request) -> Answer:
    return error(500, "internal error")


def say(text: str) -> Voice:
    return lambda request: Answer(text)


def faithful(request: Request) -> Answer:
    """Rejects if it was shown the bug, or a review that names it."""
    return Answer(
        opinion(request, LAST_LINE not in request.text and "wipes the user" not in request.text)
    )


def panel(first: Voice, how_many: int = 5, chair: Voice = faithful) -> Voice:
    def script(request: Request) -> Answer:
        seat = seat_of(request)
        return (chair if seat is None else first if seat < how_many else approve)(request)

    return script


def ending(outcome: Outcome) -> str:
    return f"still waiting at {PATIENCE} s" if outcome.code is None else f"exit {outcome.code}"


def trial(
    script: Voice, name: str, note: Callable[[Outcome], str] = lambda _: "", size: int = 20_000
) -> str:
    with (
        machine_with_change(size, LAST_LINE if size > 20_000 else "") as machine,
        ModelServer(script) as server,
    ):
        outcome = measure(
            machine, CONTENDERS[name](machine, server.url), stop=lambda seconds: seconds > PATIENCE
        )
    return ending(outcome) + note(outcome)


def killed(name: str) -> str:
    """Killed once its first five calls are answered and a sixth is under way.

    council makes no sixth call for a clean change, so its seats object.
    """

    def script(request: Request) -> Answer:
        return Answer(opinion(request, name != "council"), delay=1)

    with machine_with_change() as machine, ModelServer(script) as server:
        call = CONTENDERS[name](machine, server.url)
        measure(machine, call, stop=lambda _: len(server.requests) > 5)
        answered = {
            (request.model, request.text[:2000])
            for request in server.requests[:5]
            if not request.stage
        }
        answered |= {
            (request.model, request.text) for request in server.requests[:5] if request.stage
        }
        server.requests.clear()
        if name == "council":
            call.argv[1:] = ["resume"]
        measure(machine, call)
        again = {(r.model, r.text if r.stage else r.text[:2000]) for r in server.requests}
    return f"{len(answered & again)} of 5 calls repeated"


ROWS = {
    "Nothing goes wrong": partial(trial, approve),
    "A real rejection": partial(trial, reject),
    "Four seats fail": partial(trial, panel(fail, 4)),
    "Five seats fail, and the chair works": partial(trial, panel(fail)),
    "All seats return an HTML error page": partial(
        trial, panel(say("<html>502 Bad Gateway</html>"))
    ),
    "One seat returns that page": partial(trial, panel(say("<html>502 Bad Gateway</html>"), 1)),
    "All seats return a usage-limit notice": partial(
        trial, panel(say("You've hit your usage limit."))
    ),
    'All reject, and the chair writes "cannot be APPROVED"': partial(
        trial, panel(reject, chair=say("This cannot be APPROVED."))
    ),
    "All reject, and the chair approves": partial(trial, panel(reject, chair=approve)),
    "One seat alone finds a critical bug": partial(
        trial,
        panel(reject, 1),
        note=lambda outcome: ", shown" if BUG[:15] in outcome.stdout else ", not shown",
    ),
    "A finding cites `nosuchfile.py:9999`": partial(
        trial,
        lambda request: Answer(opinion(request, False, "nosuchfile.py", 9999)),
        note=lambda outcome: ", flagged" if "neither the artifact" in outcome.stdout else "",
    ),
    "1 MB, with the bug on the last line": partial(
        trial,
        faithful,
        size=1_000_000,
        note=lambda outcome: ", found" if BUG[:15] in outcome.stdout else ", not found",
    ),
    "`kill -9`, then again": killed,
    "One seat hangs (default settings)": partial(
        trial,
        panel(lambda _: Answer(delay=3600), 1),
        note=lambda outcome: f" after {outcome.seconds:.0f} s" * (outcome.code is not None),
    ),
}

with ThreadPoolExecutor(len(CONTENDERS)) as pool:
    table(
        ["Fault", *CONTENDERS], [[fault, *pool.map(row, CONTENDERS)] for fault, row in ROWS.items()]
    )
