"""A scripted agent that speaks ACP by hand: acp_agent.py SCRIPT.json LOG.jsonl

The script holds `session`, the fields of its answer to session/new, and `turns`: for each prompt,
a list of steps. Every message that it receives is added to the log.
"""

import json
import os
import sys
import time
from pathlib import Path

script, log = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}).replace("$CWD", str(Path.cwd())), flush=True)


def note(entry):
    with log.open("a") as file:
        print(json.dumps(entry), file=file)


def receive():
    if not (line := sys.stdin.readline()):
        sys.exit()
    note(message := json.loads(line))
    return message


def take_turn(steps):
    ending = {"result": {"stopReason": "end_turn"}}
    for step in steps:
        match step:
            case {"update": update}:
                send(method="session/update", params={"sessionId": "s", "update": update})
            case {"call": method, **params}:
                send(id="call", method=method, params={"sessionId": "s", **params})
                receive()
            case {"log": line}:
                print(line, flush=True)
            case {"shell": command}:
                os.system(command)
            case {"sleep": seconds}:
                time.sleep(seconds)
            case {"exit": last_words}:
                sys.exit(last_words)
            case _:
                ending = step
    return ending


note({"pid": os.getpid(), "argv": sys.argv[3:], "env": dict(os.environ)})
while True:
    asked = receive()
    match asked.get("method"):
        case "initialize":
            send(id=asked["id"], result={"protocolVersion": script.get("version", 1)})
        case "session/new":
            os.chdir(asked["params"]["cwd"])
            note({"files": [path.name for path in Path().iterdir()]})
            send(id=asked["id"], result={"sessionId": "s", **script["session"]})
        case "session/set_config_option":
            send(id=asked["id"], result={"configOptions": script["session"]["configOptions"]})
        case "session/prompt":
            send(id=asked["id"], **take_turn(script["turns"].pop(0)))
        case _ if "id" in asked:
            send(id=asked["id"], result={})
