"""Filling in the packaged templates."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from council.core.text import clip, one_line, size

_LONGEST_EXCERPT = 8000


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters |= {"one_line": one_line, "clip": clip}
    return environment


def render(template: str, /, **variables: object) -> str:
    return _environment().get_template(f"{template}.j2").render(variables)


def compile_templates(*names: str) -> None:
    for name in names:
        _environment().get_template(f"{name}.j2")


def repair_request(problem: str, previous: str, room: int) -> str:
    """What follows the task when a reply did not fit. It shows the reply if there is room."""
    with_reply = render("repair", problem=problem, previous=previous[-_LONGEST_EXCERPT:].strip())
    return (
        with_reply if size(with_reply) <= room else render("repair", problem=problem, previous="")
    )
