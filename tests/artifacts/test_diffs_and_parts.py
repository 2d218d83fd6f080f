"""Reading a diff, and splitting an artifact, lose nothing."""

import difflib
import re

from hypothesis import given
from hypothesis import strategies as st

from council.artifacts.diff import parse_diff
from council.artifacts.parts import split
from council.core.artifact import Artifact
from council.core.text import size

tricky_lines = st.lists(
    st.sampled_from(["a", "b", "", "-- x", "++ y", "@@ -1 +1 @@", "diff --git a/z b/z"]),
    max_size=30,
)


@given(tricky_lines, tricky_lines)
def test_a_diffs_line_numbers_point_into_the_new_file(old, new):
    lines = list(difflib.unified_diff(old, new, "a/f", "b/f", lineterm=""))

    files = parse_diff("\n".join(lines) + "\n")

    rows = [row for file in files for row in file.rows]
    assert [row.raw for row in rows] == (lines or [""])
    assert all(new[row.line - 1] == row.text for row in rows if row.kind in ("added", "kept"))
    assert {file.path for file in files} <= {"f", ""}


@given(
    st.lists(st.sampled_from(["# Head\n", "word é\n", "\n", "x" * 700]), min_size=1, max_size=60),
    st.integers(500, 3000),
)
def test_parts_fit_and_drop_nothing(pieces, budget):
    text = "".join(pieces)

    parts = split(Artifact(kind="file", name="f", text=text), budget)

    assert all(size(part.text) + size(part.outline) <= budget for part in parts)
    without_numbers = re.sub(r"[\d\s]", "", "".join(part.text for part in parts))
    assert without_numbers == "".join(text.split())
