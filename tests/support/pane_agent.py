"""A scripted agent CLI for a pane: it reads council's messages from its terminal, and writes files.

Arguments: a folder, and the agent's name. The folder's file `<name>.fault`, if there is one, holds
`limit`, `crash`, `unfinished`, `dialog` or `looks`.
"""

import json
import re
import sys
from pathlib import Path

REPLIES = {
    "review": {"vote": "approve", "summary": "Nothing must change.", "findings": []},
    "cross": {"vote": "approve", "stances": []},
    "chair": {"summary": "The seats have spoken.", "decisions": []},
}

folder, name = Path(sys.argv[1]), sys.argv[2]
fault = file.read_text() if (file := folder / f"{name}.fault").exists() else ""
if fault == "dialog":
    print("Do you trust the files in this folder? (y/n)", flush=True)
    (folder / f"{name}.answered").write_text(input())
    print("\x1b[2J\x1b[H", end="")
print("ready>", flush=True)
for message in filter(str.strip, sys.stdin):
    marker, reply = re.search(r"(<!--.*-->) and write it to (\S+)", message).groups()
    stage = Path(reply).name.partition("-")[0]
    with (folder / f"{name}.log").open("a") as log:
        log.write(f"{stage}\n")
    if fault == "crash":
        sys.exit("Segmentation fault")
    if fault == "limit":
        print("You've hit your usage limit.", flush=True)
        continue
    prompt = Path(re.search(r"Read all of (\S+)", message)[1]).read_text()
    looks = fault == "looks" and "only_a_look_up_shows" not in prompt
    said = {"look": [{"path": "other.py"}]} if looks else REPLIES[stage]
    Path(reply).write_text(f"{json.dumps(said)}\n{'' if fault == 'unfinished' else marker}\n")
    print("Written.\nready>", flush=True)
