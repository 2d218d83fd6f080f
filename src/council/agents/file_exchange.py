"""Seats that answer in a file: an agent in a pane, or the agent that called council."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import anyio

from council.agents.protocol import MAX_REPLY_BYTES, AgentError, Reply, Request
from council.core.events import Listener, Note
from council.core.marker import finished_text, marker
from council.core.record import Record
from council.system.files import write_atomically
from council.system.folders import desks_folder
from council.system.text import decode

POLL_SECONDS = 0.2
_ROUNDS = {"review": 1, "cross": 2}
_TURN_FILE = "turn.json"
_WHERE = "\nThe tree under review is in {}. Read files there, and run and change nothing.\n"


class Turn(Record):
    """One prompt on a desk, and where its answer belongs."""

    stage: str
    seat: str
    prompt: Path
    reply: Path
    marker: str

    @property
    def instruction(self) -> str:
        return (
            f"The council has a task for you. Read all of {self.prompt} and do it. "
            f"End your answer with the line {self.marker} and write it to {self.reply}"
        )

    def answer(self) -> str | None:
        """None until the marker ends the file."""
        try:
            with self.reply.open("rb") as file:
                data = file.read(MAX_REPLY_BYTES + 1)
        except FileNotFoundError:
            return None
        if len(data) > MAX_REPLY_BYTES:
            raise AgentError("failed", "its output passed the limit of 1 MB")
        return finished_text(decode(data) or "", self.marker)


@contextmanager
def prompt_file(desk: Path, request: Request, reads_files: bool) -> Iterator[Turn]:
    """The desk is cleared afterwards, so that no other seat can find the answer there."""
    digest = hashlib.sha256(f"{request.run_id} {request.seat} {request.prompt}".encode())
    name = f"{request.stage}-{digest.hexdigest()[:10]}"
    turn = Turn(
        stage=request.stage,
        seat=request.seat,
        prompt=desk / f"{name}.prompt.md",
        reply=desk / f"{name}.md",
        marker=marker(request.run_id, request.seat, _ROUNDS.get(request.stage, 0)),
    )
    where = _WHERE.format(request.checkout) if reads_files and request.checkout else ""
    write_atomically(turn.prompt, request.prompt + where)
    try:
        yield turn
    finally:
        turn.prompt.unlink(missing_ok=True)
        turn.reply.unlink(missing_ok=True)


class CallerAgent:
    """`self`: council waits for the calling agent's file, and `council wait` tells it where."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    async def ask(self, request: Request) -> Reply:
        desk = desks_folder() / "self" / request.run_id
        try:
            with prompt_file(desk, request, reads_files=True) as turn:
                write_atomically(desk / _TURN_FILE, turn.model_dump_json())
                self._listener(Note(f"Waiting for the calling agent, as {request.seat}"))
                while (text := turn.answer()) is None:
                    await anyio.sleep(POLL_SECONDS)
                (desk / _TURN_FILE).unlink()
                return Reply(text=text)
        finally:
            shutil.rmtree(desk, ignore_errors=True)


def pending_turn(run_id: str) -> Turn | None:
    """The id of a loop's council begins with the loop's own."""
    for path in (desks_folder() / "self").glob(f"{run_id}*/{_TURN_FILE}"):
        try:
            turn = Turn.model_validate_json(path.read_bytes())
            if turn.answer() is None and path.exists():
                return turn
        except (FileNotFoundError, AgentError):
            continue
    return None
