"""Check that every valid UTF-8 file in a folder is read unchanged, as a file and as a diff.

python benchmarks/utf8_files.py .venv

Unchanged means the same but for a byte order mark and CRLF line ends.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from council.artifacts.changes import between
from council.artifacts.diff import parse_diff
from council.artifacts.files import from_bytes
from council.core.artifact import MAX_ARTIFACT_BYTES
from council.errors import CouncilError

BATCH_BYTES = 8_000_000


def utf8_files(folder):
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.is_symlink() and path.stat().st_size <= MAX_ARTIFACT_BYTES:
            data = path.read_bytes()
            try:
                if data.decode("utf-8-sig").strip():
                    yield path, data
            except UnicodeDecodeError:
                continue


def batches(files):
    batch, used = [], 0
    for path, data in files:
        batch.append((path, data))
        if (used := used + len(data)) > BATCH_BYTES:
            yield batch
            batch, used = [], 0
    yield from filter(None, [batch])


def plain(text):
    return (text.removeprefix("\ufeff").removesuffix("\n") + "\n").replace("\r\n", "\n")


def as_file(data):
    try:
        return from_bytes(data, "file").text
    except CouncilError:
        return None


def as_diff(batch, repository):
    """The added lines of each file, in a commit that adds them all."""
    stream = [b"commit refs/heads/main\ncommitter a <a@example.com> 0 +0000\ndata 0\n"]
    for number, (_, data) in enumerate(batch):
        stream.append(b"M 100644 inline %d\ndata %d\n%s\n" % (number, len(data), data))
    subprocess.run(["git", "init", "-q", "--initial-branch=main", repository], check=True)
    importer = ["git", "-c", "core.compression=0", "fast-import", "--quiet", "--depth=0"]
    subprocess.run(importer, cwd=repository, input=b"".join(stream), check=True)
    files = parse_diff(between(repository, None, "main", "the batch").text)
    return {int(file.path): "\n".join(file.lines("added")) + "\n" for file in files if file.hunks}


def main(folder):
    counts = Counter()
    for batch in batches(utf8_files(folder)):
        with tempfile.TemporaryDirectory() as repository:
            added = as_diff(batch, Path(repository))
        for number, (path, data) in enumerate(batch):
            counts["valid UTF-8 files"] += 1
            counts["of them not ASCII"] += not data.isascii()
            for way, text in (("as a file", as_file(data)), ("as a diff", added.get(number))):
                if text is None and b"\0" in data:
                    counts[f"{way}: named as binary"] += 1
                elif text is not None and plain(text) == plain(data.decode()):
                    counts[f"{way}: unchanged"] += 1
                else:
                    counts[f"{way}: MISREAD"] += 1
                    print(f"misread {way}: {path}")
    for name, count in sorted(counts.items()):
        print(f"{count:>7,}  {name}")
    return any("MISREAD" in name for name in counts)


if __name__ == "__main__":
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    sys.exit(main(Path(sys.argv[1])))
