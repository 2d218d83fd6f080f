"""Reading artifacts in this process, as a review does before its first call."""

import json
from pathlib import Path

from council.artifacts.parts import split
from council.artifacts.paths import DEFAULT_LEAVE_OUT
from council.artifacts.prepare import prepare
from council.artifacts.sources import Source, read_artifact

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


def read(*paths, **source):
    """The artifact of `council review PATH... --FLAG VALUE`, in the current folder."""
    source = Source(paths=tuple(map(Path, paths)), **source)
    return prepare(read_artifact(source, Path.cwd()), DEFAULT_LEAVE_OUT)


def shown(artifact):
    """What the seats get."""
    return "\n".join(part.text for part in split(artifact, 10_000_000))


def reasons(artifact):
    return {file.path: file.reason for file in artifact.left_out}


def notebook(*sources, plot=""):
    output = {"output_type": "display_data", "data": {"image/png": plot}, "metadata": {}}
    cells = [
        {"cell_type": "code", "source": source.splitlines(True), "outputs": [output]}
        for source in sources
    ]
    return json.dumps({"cells": cells, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def add_submodule(machine, name="vendor"):
    """Commits a submodule, and gives a function that moves it to a new commit."""
    machine.git("init", "-q", name)

    def advance(content):
        machine.write(f"{name}/lib.py", content)
        machine.git("-C", name, "add", "-A")
        machine.git("-C", name, "commit", "-qm", "Change")
        return machine.git("-C", name, "rev-parse", "HEAD")

    advance("version = 1\n")
    settings = f'[submodule "{name}"]\npath = {name}\nurl = ./{name}\nignore = all\n'
    machine.write(".gitmodules", settings)
    machine.git("add", "--force", name)
    machine.commit()
    return advance
