"""Five perspectives on different model families review a plan, a diff or a question."""

from importlib import import_module
from typing import TYPE_CHECKING

from council.errors import CouncilError

if TYPE_CHECKING:
    from council.api import review, review_async
    from council.core.result import Result

__version__ = "0.2.0"
__all__ = ["CouncilError", "Result", "__version__", "review", "review_async"]

# Loaded on first use, so that `council --help` does not pay for the engine.
_HOMES = {"review": "council.api", "review_async": "council.api", "Result": "council.core.result"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'council' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
