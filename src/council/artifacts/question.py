"""Writing a question out as a problem statement."""

from collections.abc import Sequence
from string import ascii_uppercase

from council.core.artifact import MAX_ARTIFACT_BYTES, Artifact
from council.core.choices import letters
from council.core.secrets import mask
from council.core.text import one_line, printable
from council.errors import CouncilError
from council.system.text import within


def pose(question: str, options: Sequence[str] = ()) -> Artifact:
    if not question.strip():
        raise CouncilError('the question is empty. Try: council ask "Should we use SQLite?"')
    choices = tuple(one_line(option) for option in options)
    if len(choices) == 1 or not all(choices) or len(choices) > len(ascii_uppercase):
        raise CouncilError("give --option from 2 to 26 times, each with text, or not at all")
    if len({choice.casefold() for choice in choices}) < len(choices):
        raise CouncilError("two options are the same. Give each --option once")
    sections = ["# Problem statement", "## The question", printable(question).strip()]
    if choices:
        listed = zip(letters(choices), choices, strict=True)
        sections += ["## The options", "\n".join(f"{letter}. {text}" for letter, text in listed)]
    wanted = "The option to take" if choices else "An answer"
    sections += ["## What is wanted", f"{wanted}, its evidence, and what would change it."]
    statement = "\n\n".join(sections) + "\n"
    within(statement.encode(), MAX_ARTIFACT_BYTES, "the question")
    name = one_line(mask(question)[0], 100)
    return Artifact(kind="question", name=name, text=statement, options=choices)
