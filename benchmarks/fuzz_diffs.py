"""Fuzz the diff parser, then time it on inputs made to be slow.

python benchmarks/fuzz_diffs.py SECONDS [FOLDER OF PATCHES TO START FROM]
"""

import sys
import tempfile
import time

import atheris

with atheris.instrument_imports(include=["council.artifacts"]):
    from council.artifacts.diff import diff_text, is_diff, parse_diff
    from council.artifacts.parts import split
from council.core.artifact import Artifact

HEADER = b"diff --git a/x b/x\n"
HUNK = HEADER + b"--- a/x\n+++ b/x\n@@ -1,999999999 +1,999999999 @@\n"
# Each is an opening, and what is repeated after it.
SLOW = [
    *(
        (HUNK, row)
        for row in (b"+x\n", b"\n", b"\\\n", b"+\r\n", b"+\xe9\n", b"+", b"\r", b"@@ -1 +1 @@\n")
    ),
    *(
        (HEADER, row)
        for row in (b"@", b"index ", b"--- a\n+++ b\n", b"Binary files a and b differ\n")
    ),
    *((b"diff --git ", word) for word in (b'"\\', b'\\"', b" b/", b'"a" ')),
    (HEADER + b"@@ ", b"-1 "),
    (HEADER + b"@@ -", b"1"),
    (HEADER + b"GIT binary patch\n", b"Aaaaaa\n"),
    *((b"", row) for row in (HEADER, b"--- ", b"--- a\n", b" ", b"\n")),
]


def read(data):
    text = diff_text(data)
    is_diff(text)
    assert "".join(file.text for file in parse_diff(text)) == text.removesuffix("\n") + "\n"
    split(Artifact(kind="diff", name="fuzzed", text=text), 1000)


def seconds_for(data):
    began = time.process_time()
    read(data)
    return time.process_time() - began


def worst_growth():
    """How many times longer eight times the input takes. Linear is 8, and quadratic 64."""
    ratios = []
    for opening, unit in SLOW:
        small, large = (opening + unit * (size // len(unit)) for size in (20_000, 160_000))
        read(small)
        ratios.append((seconds_for(large) / max(seconds_for(small), 0.002), unit))
    return max(ratios)


if __name__ == "__main__":
    print(
        "worst growth for 8 times the input: {:.1f}, with {!r}".format(*worst_growth()), flush=True
    )
    with tempfile.TemporaryDirectory() as corpus:
        flags = [
            f"-max_total_time={sys.argv[1]}",
            "-timeout=20",
            "-verbosity=0",
            "-print_final_stats=1",
        ]
        atheris.Setup([sys.argv[0], *flags, corpus, *sys.argv[2:]], read)
        atheris.Fuzz()
