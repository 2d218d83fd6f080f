"""The line with which a seat says that its file is finished."""


def marker(run_id: str, seat: str, number: int) -> str:
    return f"<!-- council:done run={run_id} seat={seat} round={number} -->"


def finished_text(content: str, ending: str) -> str | None:
    """What stands before the marker, if the marker is the last line that is not blank."""
    body, _, last_line = content.rstrip().rpartition("\n")
    return body.strip() if last_line.strip() == ending else None
