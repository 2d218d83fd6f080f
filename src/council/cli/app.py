"""The list of commands."""

from typing import Annotated

from typer import Exit, Option, Typer

from council import __version__
from council.cli import batch, loops, manual, memory, reviews, runs, setup
from council.cli.flags import with_groups

_COMMANDS = (
    *(reviews.review, reviews.ask, reviews.followup, reviews.trigger),
    *(loops.ralplan, loops.ralph, batch.batch, batch.evaluate),
    *(runs.runs, runs.show, runs.resume, runs.wait, runs.cancel, runs.comment),
    *(memory.dismiss, memory.confirm, setup.doctor, setup.install, setup.mcp),
    *(manual.init, manual.status, manual.missing),
    *(manual.replace, manual.findings, manual.synthesize),
)
_LENIENT = (manual.init, manual.status, manual.missing)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"council {__version__}")
        raise Exit


def _council(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Five perspectives on different model families review a plan, a diff or a question.

    Start with `council doctor`, then `council review`.
    """


def build_app(wanted: str) -> Typer:
    """With only the command that is wanted, if that is one: each takes time to build."""
    app = Typer(
        callback=_council,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    named = {"eval" if each is batch.evaluate else each.__name__: each for each in _COMMANDS}
    for name in [wanted] if wanted in named else named:
        settings = manual.LENIENT if named[name] in _LENIENT else None
        app.command(name, context_settings=settings)(with_groups(named[name]))
    if wanted not in named:
        app.add_typer(memory.app, name="memory")
    return app
