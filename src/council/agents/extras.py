"""The optional parts of an install."""

import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec


def missing_extra(user: str, extra: str, modules: Sequence[str]) -> str | None:
    """How to install the extra that `user` needs, or None if its modules are here."""
    missing = [name for name in modules if find_spec(name) is None]
    if not missing:
        return None
    return (
        f"{user} needs the `{extra}` extra (missing: {', '.join(missing)}). "
        f"Install it with: {shlex.quote(sys.executable)} -m pip install 'council-review[{extra}]'"
    )
