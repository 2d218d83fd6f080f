"""The `council` command."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from typing import Annotated, NoReturn

from typer import Exit, Option, Typer

from council import __version__
from council.cli import batch, loops, manual, memory, reviews, runs, setup
from council.cli.flags import with_groups
from council.errors import CancelledError, CouncilError

_COMMANDS = (
    *(reviews.review, reviews.ask, reviews.followup, reviews.trigger),
    *(loops.ralplan, loops.ralph, batch.batch, batch.evaluate),
    *(runs.runs, runs.show, runs.resume, runs.wait, runs.cancel, runs.comment),
    *(memory.dismiss, memory.confirm, setup.doctor, setup.install, setup.mcp),
    *(manual.init, manual.status, manual.missing),
    *(manual.replace, manual.findings, manual.synthesize),
)
_LENIENT = (manual.init, manual.status, manual.missing)
_INTERRUPTED = 130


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


def _app(wanted: str) -> Typer:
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


def _arguments() -> list[str]:
    """One bare word is a mistyped command far more often than a question, which costs money."""
    arguments = sys.argv[1:] or ["--help"]
    first = arguments[0]
    is_question = not first.startswith("-") and (len(first.split()) > 1 or first.endswith("?"))
    return ["ask", *arguments] if is_question else arguments


def _prepare_process() -> None:
    # Collecting during the imports and at exit finds no garbage, and takes a tenth of a second.
    gc.set_threshold(50_000, 1, 1)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Being told to end is an interrupt: the seats are stopped, and the run can be resumed.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda *_: signal.raise_signal(signal.SIGINT))


def _fail(message: str, code: int) -> NoReturn:
    from council.core.text import printable
    from council.reports.wording import defused

    print(defused(printable(f"council: {message}")), file=sys.stderr)
    sys.exit(code)


def main() -> None:
    _prepare_process()
    try:
        arguments = _arguments()
        _app(arguments[0])(arguments, prog_name="council")
    except CancelledError as error:
        _fail(str(error), _INTERRUPTED)
    except CouncilError as error:
        _fail(str(error), 2)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(f"{where}{error.strerror}. Make room, and `council resume` goes on", 1)
        _fail(f"{where}{error.strerror or error}", 2)
    except Exception as error:
        if os.environ.get("COUNCIL_DEBUG"):
            raise
        _fail(f"internal fault: {error!r}. Set COUNCIL_DEBUG=1 for details, and report it", 1)
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:
            _fail("interrupted. If a run had begun, `council resume` finishes it", _INTERRUPTED)
        raise
