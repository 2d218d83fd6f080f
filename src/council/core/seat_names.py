"""What a seat may be called. Its name becomes part of a file's."""

import re

from council.errors import CouncilError

# `round1.prompt.md` is not a seat's file, and the chair is not a seat.
RESERVED_SEAT_NAMES = ("prompt", "chair")
_SEAT_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,31}")


def check_name(name: str) -> str:
    if not _SEAT_NAME.fullmatch(name):
        raise CouncilError(
            f"invalid seat name {name!r}. Use up to 32 lower-case letters, digits and hyphens"
        )
    return name


def check_seat_name(name: str) -> str:
    if name in RESERVED_SEAT_NAMES:
        raise CouncilError(f"invalid seat name {name!r}: it is reserved. Choose another")
    return check_name(name)
