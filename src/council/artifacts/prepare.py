"""Making material fit to leave the machine: credentials masked, and noise left out."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from council.artifacts.diff import FileDiff, parse_diff, stub
from council.artifacts.notebooks import OUTPUTS, is_notebook
from council.artifacts.paths import is_code, listed, matcher
from council.artifacts.readable import BINARY
from council.artifacts.scope import OUTSIDE
from council.core.artifact import MAX_ARTIFACT_BYTES, Artifact, Document, LeftOut
from council.core.secrets import mask
from council.core.text import count, one_line, size
from council.errors import CouncilError

_NOISE = "matches `leave_out`"
# Characters that cannot be seen, or that make code read differently from how it runs.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0d-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2064\u2066-\u2069\u3164"
    r"\U000e0000-\U000e01ef]"
)
_IMAGE_ROW = re.compile(r'(?m)^([-+ ] *"image/(?:png|jpeg|gif)": ")[A-Za-z0-9+/=\\]{200,}')


def prepare(artifact: Artifact, leave_out: Sequence[str]) -> Artifact:
    name, intent = mask(artifact.name)[0], safe_text(artifact.intent, "the change's description")
    if artifact.kind == "diff":
        artifact = _prepared_diff(artifact, leave_out)
    else:
        text, warnings = safe_text(artifact.text, artifact.path or name)
        artifact = artifact.copy_with(text=text, warnings=(*artifact.warnings, *warnings))
    return artifact.copy_with(
        name=name,
        intent=intent[0],
        options=[mask(option)[0] for option in artifact.options],
        warnings=list(dict.fromkeys((*artifact.warnings, *intent[1]))),
    )


def masked(documents: Sequence[Document]) -> tuple[list[Document], list[str]]:
    """The documents without credentials, and a warning for each that had some."""
    outcomes = [(document.name, *safe_text(document.text, document.name)) for document in documents]
    return (
        [Document(name=name, text=text) for name, text, _ in outcomes],
        [warning for _, _, warnings in outcomes for warning in warnings],
    )


def safe_text(text: str, name: str) -> tuple[str, list[str]]:
    """With credentials masked and hidden characters spelled out, and a warning for either."""
    text, kinds = mask(text, name)
    warnings = [f"credentials in {name} were masked: {', '.join(kinds)}"] if kinds else []
    # A carriage return at the end of a line is shown, but is too ordinary to warn of.
    if hidden := sorted(set(_HIDDEN.findall(text.replace("\r\n", "\n")))):
        escapes = listed([_escape(character) for character in hidden], 5)
        warnings.append(f"{name} holds invisible characters, which seats see as {escapes}")
    return _HIDDEN.sub(lambda found: _escape(found[0]), text), warnings


def _escape(character: str) -> str:
    return f"<U+{ord(character):04X}>"


def _prepared_diff(artifact: Artifact, leave_out: Sequence[str]) -> Artifact:
    is_noise = matcher(leave_out)
    reasons = {file.path: file.reason for file in artifact.left_out}
    unread, warnings = dict.fromkeys(artifact.unread), list(artifact.warnings)
    kept: list[tuple[str, str]] = []
    has_read = False
    for file in parse_diff(artifact.text):
        path, text = file.path, file.text
        # A source file must not escape review by being renamed to look like noise.
        if path and is_noise(path) and is_noise(file.old_path):
            reasons[path], text = _NOISE, stub(path, _NOISE) + _after_hunks(file)
            unread.pop(path, None)
        elif file.binary:
            reasons[path], text = BINARY, stub(path, BINARY)
            if is_code(path) and not file.deleted:
                unread[path] = None
        else:
            has_read |= bool(path and (file.hunks or path not in reasons))
            if is_notebook(path) and _IMAGE_ROW.search(text):  # In a patch, cells cannot be had.
                reasons[path], text = OUTPUTS, _IMAGE_ROW.sub(r"\1[left out]", text)
        kept.append((path, text))
    left_out = [LeftOut(path=path, reason=reason) for path, reason in reasons.items()]
    left_out.sort(key=lambda file: (file.reason == OUTSIDE, file.path))
    _refuse_if_too_large(artifact.name, kept)
    if not has_read:
        names = listed([f"{one_line(file.path)} ({file.reason})" for file in left_out])
        raise CouncilError(
            f"nothing is left to review, so nothing is approved: {count(len(left_out), 'file')} "
            f"left out: {names}. To review text files among them, set `leave_out`"
        )
    safe = [safe_text(text, path or artifact.name) for path, text in kept]
    return artifact.copy_with(
        text="".join(text for text, _ in safe),
        left_out=left_out,
        unread=list(unread),
        warnings=warnings + [warning for _, found in safe for warning in found],
    )


def _after_hunks(file: FileDiff) -> str:
    """What a patch holds between this file and the next, such as a commit's message."""
    rows = dropwhile(lambda row: row.kind != "hunk", file.rows)
    return "".join(f"{row.raw}\n" for row in rows if row.kind == "other" and row.raw[:1] != "\\")


def _refuse_if_too_large(name: str, files: Sequence[tuple[str, str]]) -> None:
    if sum(size(text) for _, text in files) > MAX_ARTIFACT_BYTES:
        largest = [path for path, text in sorted(files, key=lambda file: -len(file[1])) if path]
        raise CouncilError(
            f"{name} is over the limit of {MAX_ARTIFACT_BYTES >> 20} MB. Name paths to review it "
            f"in pieces, or add its largest files to `leave_out`: {', '.join(largest[:3])}"
        )
