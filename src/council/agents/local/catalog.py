"""What `local` and `local:REPO_OR_PATH` mean. Nothing here downloads or loads a model."""

import re
from pathlib import Path

from council.agents.extras import missing_extra
from council.agents.families import family_of
from council.agents.spec import AgentSpec, Price
from council.errors import CouncilError

DEFAULT_MODEL = "ibm-granite/granite-3.3-2b-instruct"
CONTEXT_TOKENS = 8192
REPLY_TOKENS = 1024
# Numbered code, the densest of the usual artifacts, takes a token for every 2.5 to 3 bytes.
_BYTES_PER_TOKEN = 2.5
_MODULES = ("xllamacpp", "gguf", "huggingface_hub", "numpy")
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?")


def local_spec(source: str | None) -> AgentSpec:
    model = _located(source) if source else DEFAULT_MODEL
    return AgentSpec(
        name=f"local:{source}" if source else "local",
        kind="local",
        # The folders above a model say nothing of who trained it.
        family=family_of(Path(model).name if Path(model).is_absolute() else model),
        model=model,
        max_prompt_bytes=int((CONTEXT_TOKENS - REPLY_TOKENS) * _BYTES_PER_TOKEN),
        concurrency=1,
        price=Price(input=0, output=0),
        compact=True,
    )


def not_installed() -> str | None:
    """Why the embedded model cannot run here and what to do, or None if it can."""
    return missing_extra("the embedded model", "local", _MODULES)


def _located(source: str) -> str:
    """An absolute path, or a repository of the hub."""
    path = Path(source).expanduser() if source.startswith("~/") else Path(source)
    if path.exists():
        return str(path.absolute())
    if _REPOSITORY.fullmatch(source) and path.suffix.lower() != ".gguf":
        return source
    raise CouncilError(
        f"local:{source}: there is no such file or folder. After `local:` name a GGUF file, a "
        f"model's folder, or a Hugging Face repository such as {DEFAULT_MODEL}"
    )
