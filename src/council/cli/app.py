"""The list of commands."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Exit, Option, Typer
from typer.core import TyperGroup

from council import __version__
from council.cli import batch, loops, manual, memory, reviews, runs, setup
from council.cli.flags import with_groups

SECTIONS: dict[str, tuple[Callable[..., None], ...]] = {
    "Get a review": (reviews.review, reviews.ask, reviews.followup, reviews.trigger),
    "Act on findings": (loops.fix, memory.dismiss, memory.confirm, runs.comment),
    "Work until approved": (loops.ralplan, loops.ralph),
    "Manage runs": (runs.runs, runs.show, runs.resume, runs.wait, runs.cancel, runs.clean),
    "Review in bulk": (batch.batch, batch.evaluate),
    "Set up": (setup.doctor, setup.install, setup.mcp),
    "Chair a council by hand": (
        *(manual.init, manual.status, manual.missing),
        *(manual.replace, manual.findings, manual.synthesize),
    ),
}
_LENIENT = (manual.init, manual.status, manual.missing)
_HELP_WIDTH = 64


class _CommandsByTask(TyperGroup):
    """typer groups commands only in its rich help, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading in SECTIONS:
            rows = [
                (name.ljust(width), command.get_short_help_str(_HELP_WIDTH))
                for name, command in self.commands.items()
                if getattr(command, "rich_help_panel", None) == heading
            ]
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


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
        cls=_CommandsByTask,
        callback=_council,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    named = {
        "eval" if command is batch.evaluate else command.__name__: (command, heading)
        for heading, commands in SECTIONS.items()
        for command in commands
    }
    for name in [wanted] if wanted in named else named:
        command, heading = named[name]
        settings = manual.LENIENT if command in _LENIENT else None
        app.command(name, context_settings=settings, rich_help_panel=heading)(with_groups(command))
    if wanted not in named:
        app.add_typer(memory.app, name="memory", rich_help_panel="Act on findings")
    return app
