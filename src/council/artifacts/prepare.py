"""Making material fit to leave the machine: credentials masked, and noise left out."""

from collections.abc import Sequence

from council.artifacts.diff import FileDiff, parse_diff
from council.artifacts.paths import matcher
from council.core.artifact import Artifact, Document, LeftOut
from council.core.secrets import mask
from council.core.text import count, one_line
from council.errors import CouncilError


def prepare(artifact: Artifact, leave_out: Sequence[str]) -> Artifact:
    if artifact.kind != "diff":
        text, kinds = mask(artifact.text, artifact.path)
        name, options = (
            mask(artifact.name)[0],
            tuple(mask(option)[0] for option in artifact.options),
        )
        masked = {"text": text, "name": name, "options": options}
        return artifact.copy_with(**masked, warnings=_warning(name, kinds))
    is_noise = matcher(leave_out)
    kept, left_out, warnings, read = [], [], list[str](), 0
    for file in parse_diff(artifact.text):
        # A source file must not escape review by being renamed to look like noise.
        noise = bool(file.path) and is_noise(file.path) and is_noise(file.old_path)
        if file.binary or noise:
            reason = "binary" if file.binary else "matches `leave_out`"
            left_out.append(LeftOut(path=file.path, reason=reason))
            kept.append(_stub(file, reason))
            continue
        text, kinds = mask(file.text, file.path)
        kept.append(text)
        warnings += _warning(file.path or artifact.name, kinds)
        read += bool(file.path)
    if not read:
        names = one_line(", ".join(f"{file.path} ({file.reason})" for file in left_out), 300)
        raise CouncilError(
            f"nothing is left to review, so nothing is approved: {count(len(left_out), 'file')} "
            f"left out: {names}. To review text files among them, set `leave_out`"
        )
    changes = {"text": "".join(kept), "left_out": tuple(left_out), "warnings": tuple(warnings)}
    return artifact.copy_with(**changes)


def masked(documents: Sequence[Document]) -> tuple[list[Document], list[str]]:
    """The documents without credentials, and a warning for each that had some."""
    outcomes = [(document.name, *mask(document.text, document.name)) for document in documents]
    return (
        [Document(name=name, text=text) for name, text, _ in outcomes],
        [warning for name, _, kinds in outcomes for warning in _warning(name, kinds)],
    )


def _stub(file: FileDiff, reason: str) -> str:
    """Seats still learn that the file changed."""
    name = one_line(file.path)
    return f"diff --git a/{name} b/{name}\n(This file changed, and is left out: {reason}.)\n"


def _warning(name: str, kinds: Sequence[str]) -> tuple[str, ...]:
    return (f"credentials in {name} were masked: {', '.join(kinds)}",) if kinds else ()
