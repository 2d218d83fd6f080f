"""The `council` command."""

import atexit
import errno
import gc
import os
import signal
import sys
import warnings
from typing import NoReturn

from council.cli.app import build_app
from council.cli.streams import TolerantFile, protect_streams
from council.errors import CancelledError, CouncilError

_INTERRUPTED = 130


def _arguments() -> list[str]:
    """One bare word is a mistyped command far more often than a question, which costs money."""
    arguments = sys.argv[1:] or ["--help"]
    first = arguments[0]
    is_question = not first.startswith("-") and (len(first.split()) > 1 or first.endswith("?"))
    return ["ask", *arguments] if is_question else arguments


def _prepare_process() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Python could neither open a path nor pass on an argument that is not ASCII.
        os.execv(sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]])
    # Collecting during the imports and at exit finds no garbage, and takes a tenth of a second.
    gc.set_threshold(50_000, 1, 1)
    atexit.register(gc.freeze)
    # The SDKs' warnings speak to programmers, of code that the person did not write.
    warnings.filterwarnings("ignore", module=r"(pydantic_ai|anthropic|google)\b")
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


def _fail_if_unwritten(output: TolerantFile) -> None:
    """A reader that left has had all that it wanted. A file that was cut short must not pass."""
    sys.stdout.flush()
    if output.failure and not isinstance(output.failure, BrokenPipeError):
        why = output.failure.strerror
        _fail(f"could not write the output: {why}. A run is kept, and `council show` prints it", 1)


def main() -> None:
    _prepare_process()
    output = protect_streams()
    try:
        arguments = _arguments()
        build_app(arguments[0])(arguments, prog_name="council")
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
        _fail_if_unwritten(output)
        raise
