"""Getting a model's GGUF file: as it is, downloaded, or converted once and kept."""

import hashlib
import math
import re
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from council.core.events import Advanced, Listener, Note
from council.core.text import one_line
from council.errors import CouncilError
from council.system.locks import locked

_PREFERRED_BUILDS = ("q4_k_m", "q4_0", "q5_k_m", "q8_0")
_SHARD = re.compile(r"-\d{5}-of-\d{5}\.gguf$")


def gguf_file(model: str, listener: Listener) -> Path:
    """`model` is an absolute path, or a repository with an optional `:BUILD`."""
    source = Path(model)
    if source.is_absolute():
        if source.is_file():
            return source
        if builds := _best_build([file.name for file in source.glob("*.gguf")], ""):
            return source / builds[0]
    kept = user_cache_path("council") / "models" / f"{_cache_name(model)}.gguf"
    kept.parent.mkdir(parents=True, exist_ok=True)
    # Two councils may start together: the second waits, and finds the work done.
    with locked(kept.with_suffix(".lock"), patience=math.inf):
        if not kept.exists():
            found = source if source.is_absolute() else _download(model, listener)
            if found.is_file():
                kept.unlink(missing_ok=True)
                kept.symlink_to(found)
            else:
                _convert(found, kept, listener)
    return kept.readlink() if kept.is_symlink() else kept


def _cache_name(model: str) -> str:
    files = sorted(Path(model).glob("*.safetensors")) if Path(model).is_absolute() else []
    identity = f"{model} {[file.stat().st_mtime_ns for file in files]}"
    return f"{Path(model).name}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def _best_build(names: Sequence[str], wanted: str) -> list[str]:
    """The files of one GGUF build, the first shard first."""
    builds = sorted(n for n in names if n.endswith(".gguf") and "mmproj" not in n.lower())
    for tag in [wanted.lower()] if wanted else [*_PREFERRED_BUILDS, ""]:
        if chosen := next((name for name in builds if tag in name.lower()), None):
            return [name for name in builds if _SHARD.sub("", name) == _SHARD.sub("", chosen)]
    return []


def _download(model: str, listener: Listener) -> Path:
    """The GGUF file if the repository has one, else the checkpoint's folder."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import logging
    from huggingface_hub.utils.tqdm import disable_progress_bars

    from council.agents.local.download_bar import bar_for

    repository, _, build = model.partition(":")
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        with disable_progress_bars():
            files = snapshot_download(
                repository, allow_patterns=["*.gguf", "*.safetensors", "*.json"], dry_run=True
            )
        names = [file.filename for file in files]
        shards = _best_build(names, build)
        if build and not shards:
            raise CouncilError(f"{repository} has no GGUF file with '{build}' in its name")
        wanted = shards or [name for name in names if "/" not in name]
        if size := sum(f.file_size or 0 for f in files if f.filename in wanted and f.will_download):
            listener(Note(f"Downloading {repository} from Hugging Face, once: {size / 1e9:.2f} GB"))
        folder = snapshot_download(
            repository, allow_patterns=wanted, tqdm_class=bar_for(listener, size)
        )
    except CouncilError:
        raise
    except (
        Exception
    ) as error:  # The hub's client raises its own errors, its transport's and the disk's.
        raise CouncilError(
            f"cannot download {repository}: {one_line(str(error), 300)}. Check the name and the "
            "connection, or name a model that you have: --seats local:PATH"
        ) from error
    return Path(folder, *shards[:1])


def _convert(folder: Path, kept: Path, listener: Listener) -> None:
    from council.agents.local.convert import convert

    draft = kept.with_suffix(".partial")
    try:
        convert(folder, draft, lambda done, of: listener(Advanced("Converting, once", done, of)))
        draft.replace(kept)
    except (KeyError, ValueError, FileNotFoundError) as error:
        raise CouncilError(
            f"{folder} is not a whole model ({error}). It needs a .gguf file, or config.json, "
            "tokenizer.json and .safetensors files"
        ) from error
    finally:
        draft.unlink(missing_ok=True)
