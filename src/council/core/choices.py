"""The options of a question, and which one a seat meant."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

NO_OPTION = "none"


def letters(options: Sequence[str]) -> tuple[str, ...]:
    return tuple(ascii_uppercase[: len(options)])


def option_named(choice: str | None, options: Sequence[str]) -> str | None:
    """The option that a choice names by its text, letter or number. None if it names no option."""
    said = (choice or "").strip().casefold()
    for option in options:
        if said == option.strip().casefold():
            return option
    label = re.match(r"(?:option )?\(?([a-z]|\d+)(?:$|[.):]| [-(])", said)
    for number, (letter, option) in enumerate(zip(letters(options), options, strict=True), 1):
        if label and label[1] in (letter.lower(), str(number)):
            return option
    return None
