"""Finding the base64 of private keys, in PEM files, diffs, source code and JSON strings."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_MARKER = re.compile(r"-{4,5} ?(BEGIN|END) ([A-Z0-9 ]{1,40}?) ?-{4,5}")
# Escapes and a diff's "+" are matched first, so that they are never taken for base64.
_RUN = re.compile(
    r"\\{1,4}[nrt]|\\u[0-9a-fA-F]{4}|\\[^/]|(?<=\n)\+|(?P<base64>(?:[A-Za-z0-9+/]|\\/)++={0,2})"
)
_ENDS_A_LINE = re.compile(r"""["'`\\\r\n]| ?-----|\Z""")
_LONGEST_GAP = 300
"""Between a marker and the key, or two lines of it: room for headers, quotes and indents."""
_FULL_LINE = 60
_SHORTEST_LINE = 24


def key_material(text: str) -> Iterator[Span]:
    """In order. A hunk may hold only a key's start or its end, so either marker will do."""
    if "PRIVATE KEY" not in text:
        return
    markers = list(_MARKER.finditer(text))
    for before, after in zip([None, *markers], [*markers, None], strict=True):
        opens, closes = _is_private(before, "BEGIN"), _is_private(after, "END")
        if not opens and not closes:
            continue
        start, end = before.end() if before else 0, after.start() if after else len(text)
        for block in _blocks(text, start, end, closes):
            follows_begin = opens and block[0][0] - start <= _LONGEST_GAP
            if follows_begin or (closes and end - block[-1][1] <= _LONGEST_GAP):
                yield from block


def _is_private(marker: re.Match[str] | None, edge: str) -> bool:
    return marker is not None and marker[1] == edge and "PRIVATE KEY" in marker[2]


def _blocks(text: str, start: int, end: int, closes: bool) -> list[list[Span]]:
    """The lines of base64 between two markers, grouped by nearness."""
    runs = [
        run
        for run in _RUN.finditer(text, start, end)
        if len(run["base64"] or "") >= 4
        and (_is_key_line(run[0]) or _ENDS_A_LINE.match(text, run.end()))
    ]
    is_line = [*(_is_key_line(run[0]) for run in runs), closes]
    blocks: list[list[Span]] = []
    for at, run in enumerate(runs):
        is_near = bool(blocks) and run.start() - blocks[-1][-1][1] <= _LONGEST_GAP
        # A key's last line can be as short as a word, so its neighbours must vouch for it.
        is_last_line = is_near and (run[0].endswith("=") or (is_line[at - 1] and is_line[at + 1]))
        if is_line[at] and not is_near:
            blocks.append([])
        if is_line[at] or is_last_line:
            blocks[-1].append(run.span())
    return blocks


def _is_key_line(run: str) -> bool:
    """Six in ten characters of random base64 are not lower case; few are in a long identifier."""
    lower = sum(map(str.islower, run))
    return len(run) >= _FULL_LINE or (len(run) >= _SHORTEST_LINE and 0 < lower < 0.65 * len(run))
