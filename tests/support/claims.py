"""Claims made directly, for the tests of merging and of what follows it."""

from council.core.findings import Claim


def claim(seat, title, detail=None, at=None, **fields):
    """`at` is a path, a line and the code there, which counts as a quote that was found."""
    place = {}
    if at:
        path, line, quote = at
        place = {"path": path, "line": line, "quote": quote, "evidence": "quoted"}
    return Claim(seat=seat, family=f"{seat}-labs", title=title, detail=detail, **place | fields)
