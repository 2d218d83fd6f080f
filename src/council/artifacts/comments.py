"""Whether a file's change touches only its comments. In doubt, it does not."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from council.artifacts.diff import FileDiff, Row

_STRING = (
    r'"""(?:\\.|.)*?(?:"""|\Z)|'
    r"'''(?:\\.|.)*?(?:'''|\Z)|"
    r"""`(?:\\.|[^`])*+`?|"(?:\\.|[^"])*+"?|'(?:\\.|[^'\n])*+'?|"""
    r"<<[-~]?['\"]?[A-Z_]{2}.*"  # A here-document, whose end is not looked for.
)
_BLOCK = r"/\*.*?(?:\*/|\Z)"
_COMMENTS = {
    "py pyi rb sh bash zsh pl r jl ex exs toml graphql": r"(?<!\S)#[^\n]*",
    "c h cc cpp hpp m cs go rs java kt scala swift dart zig proto js jsx mjs cjs ts tsx": (
        rf"(?<!\S)//[^\n]*|{_BLOCK}"
    ),
    "php tf": rf"(?<!\S)(?://|#)[^\n]*|{_BLOCK}",
    "css": _BLOCK,
    "sql": rf"--[^\n]*|{_BLOCK}",
    "lua hs": r"(?<!\S)-- [^\n]*",
}
_SYNTAX = {
    suffix: re.compile(rf"{_STRING}|(?P<comment>{comment})", re.DOTALL)
    for suffixes, comment in _COMMENTS.items()
    for suffix in suffixes.split()
}
# Comments that a compiler, an interpreter or a checker obeys.
_DIRECTIVE = re.compile(
    r"\A(?:#[!\[=]|/\*[!+]|//\w+[: ]|/// *<reference)|\?>|\\$|coding[:=]|frozen_string_literal|"
    r"\+build|#(?:cgo|include)|@ts-|@jsx|webpack[A-Z]|__PURE__|\b(?:type|pragma|pyright|mypy):|"
    r"(?i:\b(?:noqa|nosec|nosemgrep|nolint|nosonar|eslint|pylint|rubocop|shellcheck|tfsec))"
)
_MOVES_THE_FILE = ("old mode", "new file", "deleted file", "rename ", "copy ")


def changes_only_comments(file: FileDiff) -> bool:
    syntax = _SYNTAX.get(PurePosixPath(file.path).suffix.lower().removeprefix("."))
    hunks = list(_hunks(file.rows))
    if (
        not syntax
        or not hunks
        or any(row.startswith(_MOVES_THE_FILE) for row in file.lines("other"))
    ):
        return False
    return all(_code(hunk, "removed", syntax) == _code(hunk, "added", syntax) for hunk in hunks)


def _hunks(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    starts = [at for at, row in enumerate(rows) if row.kind == "hunk"]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        yield rows[start:end]


def _code(hunk: Sequence[Row], side: str, syntax: re.Pattern[str]) -> list[str]:
    """The lines of one side of a hunk, without their comments."""
    text = "\n".join(row.text for row in hunk if row.kind in ("kept", side))
    if _BLOCK in syntax.pattern and _starts_inside_a_block(hunk):
        text = f"/*\n{text}"
    lines = syntax.sub(_kept, text).split("\n")
    return [line.rstrip() for line in lines if line.strip()]


def _starts_inside_a_block(hunk: Sequence[Row]) -> bool:
    """Three lines that open with a star are hardly a product, or `*pointer`."""
    lines = [row.text.strip() for row in hunk if row.kind == "kept"][:3]
    starred = [line == "*" or line.startswith(("* ", "*/")) for line in lines]
    return len(starred) == 3 and all(starred)


def _kept(found: re.Match[str]) -> str:
    comment = found["comment"]
    if comment is None or _DIRECTIVE.search(comment):
        return found[0]
    # A block that is left open turns what follows the hunk into a comment.
    return "/*" if comment.startswith("/*") and not comment.endswith("*/") else ""
