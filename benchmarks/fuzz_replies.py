"""Fuzz the reading and masking of replies. Needs `pip install atheris`.

python benchmarks/fuzz_replies.py crashes [SECONDS]   anything but UnfitReplyError is a crash
python benchmarks/fuzz_replies.py growth [SECONDS]    repeats short pieces, and compares CPU times
"""

import contextlib
import json
import random
import sys
import tempfile
import time
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["council"]):
    from council.calls.parsing import UnfitReplyError, parse_cross, parse_look, parse_review
    from council.core.secrets import mask

FINDING = {"severity": "high", "title": "t", "file": "a.py:1", "see": [{"path": "b", "line": 2}]}
SEEDS = [
    json.dumps({"vote": "approve", "summary": "s", "findings": [], "earlier": {"F1": True}}),
    json.dumps({"vote": "object", "summary": "s", "findings": [FINDING, "nit: x"]}),
    json.dumps({"vote": "object", "because": ["F1"], "stances": [{"id": 1, "stance": "agree"}]}),
    json.dumps({"look": [{"path": "a.py", "lines": [1, 2]}, {"search": "x"}]}),
]
PIECES = [
    *"{}[]\"'“”`\\:,.*#/@=+-<> \t\r\na1",
    *("//", "/*", "*/", "```", "\\n", "\\u", "{a:", '{"a":', "<think>", "</think>", "F1", "null"),
    *('{"vote":', '"object"', '"approve"', '"findings":', '"stances":', '"look":', '"path":'),
    *('"summary":', '"because":', '"ranking":', "I object", "I ", "vote: ", "draft ", "no "),
    *("eyJ", "://", "sk-", "aws_secret_key", "A=", "@@", "aB3" * 22, "AKIA" + "A" * 16 + ","),
    *(f"-----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END")),
    *SEEDS,
]
FRAMES = [
    *("%s", SEEDS[0] + "%s", "%s" + SEEDS[0], '{"vote": "%s"}'),
    *(
        f'{{"vote": "object", "{key}": {value}}}'
        for key in ("summary", "findings", "stances", "because", "ranking", "look")
        for value in ('"%s"', "[%s]", '[{"path": "%s"}]')
    ),
]
SMALL, FACTOR = 8_000, 8


def read(text):
    given = [text[: len(text) // 3]]
    mask(text, ".env")
    parse_look(text, given)
    with contextlib.suppress(UnfitReplyError):
        parse_review(text, (), given).model_dump_json()
    with contextlib.suppress(UnfitReplyError):
        parse_cross(text, given).model_dump_json()


def crashes(seconds):
    with tempfile.TemporaryDirectory() as folder:
        corpus, words = Path(folder, "corpus"), Path(folder, "words")
        corpus.mkdir()
        for number, seed in enumerate(SEEDS):
            (corpus / str(number)).write_text(seed)
        escaped = ("".join(f"\\x{byte:02x}" for byte in piece.encode()) for piece in PIECES)
        words.write_text("".join(f'"{word}"\n' for word in escaped if len(word) < 200))
        flags = [f"-max_total_time={seconds}", f"-dict={words}", "-timeout=20", str(corpus)]
        atheris.Setup([sys.argv[0], *flags], lambda data: read(data.decode(errors="replace")))
        atheris.Fuzz()


def cpu_seconds(frame, piece, length):
    text = frame.replace("%s", piece * (length // len(piece)))
    began = time.process_time()
    read(text)
    return time.process_time() - began


def grows_too_fast(frame, piece, length):
    """Quadratic work would take FACTOR times longer again than linear work does."""
    return cpu_seconds(frame, piece, length * FACTOR) > 2.5 * FACTOR * max(
        cpu_seconds(frame, piece, length), 0.002
    )


def growth(seconds):
    draw, deadline, tried, slow = random.Random(0), time.monotonic() + seconds, 0, 0
    while time.monotonic() < deadline:
        frame = draw.choice(FRAMES[:3] if draw.random() < 0.5 else FRAMES)
        piece = "".join(draw.choices(PIECES, k=draw.randint(1, 4)))
        tried += 1
        if all(grows_too_fast(frame, piece, length) for length in (SMALL // 4, SMALL)):
            slow += 1
            print(f"slower than linear: {piece!r} repeated in {frame!r}", flush=True)
    print(f"{tried:,} patterns tried, {slow} slower than linear")
    sys.exit(bool(slow))


if __name__ == "__main__":
    {"crashes": crashes, "growth": growth}[sys.argv[1]](int([*sys.argv, 600][2]))
