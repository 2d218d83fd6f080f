"""A stand-in for Herdr's command line. Its first argument is a folder for its state.

The folder's file `fault` names one fault to show, in the pane of the agent `codex`. Each call is
added to `calls.jsonl`, and each JSON reply to `replies.jsonl`.
"""

import fcntl
import json
import subprocess
import sys
from pathlib import Path

folder, arguments = Path(sys.argv[1]), sys.argv[2:]
fault = file.read_text() if (file := folder / "fault").exists() else ""
DIALOGS = {
    "trust dialog": "Do you trust the contents of this directory?\n> 1. Yes, continue\n2. No",
    "update dialog": "Update available!\n> 1. Update now\n2. Skip",
    "permission dialog": "Allow execution of this command? [y/N]",
}


class Refusal(Exception):
    pass


def flag(name):
    return arguments[arguments.index(name) + 1]


def info(pane, *extra):
    fixed = {"terminal_id": "term_1", "workspace_id": "w1", "tab_id": "w1:t1", "revision": 0}
    known = {key: pane[key] for key in ("pane_id", "agent_status", *extra) if key in pane}
    return {**fixed, "focused": False, **known}


def agent_info(kind, pane, **more):
    return {"type": kind, "agent": {**info(pane, "name", "agent"), "state_change_seq": 1}, **more}


def shows(pane, *faults):
    return pane.get("agent") == "codex" and fault in faults


def first_time(pane):
    pane["faults_shown"] = pane.get("faults_shown", 0) + 1
    return pane["faults_shown"] == 1


def submit(pane):
    message = pane.pop("box", "")
    said = subprocess.run([pane["agent"]], input=message, capture_output=True, text=True)
    pane["screen"] += f"\n{said.stdout}{said.stderr}"
    if said.returncode:
        del pane["agent"], pane["name"]


def split(panes):
    name = f"w1:p{len(panes) + 1}"
    panes[name] = {"pane_id": name, "agent_status": "unknown", "screen": "$"}
    return {"type": "pane_info", "pane": info(panes[name])}


def start(pane):
    if fault == "busy pane" and first_time(pane):
        raise Refusal("agent_pane_busy")
    pane.update(agent=flag("--kind"), agent_status="idle", screen="ready>")
    if shows(pane, "start times out"):
        raise Refusal("timeout")
    pane["name"] = arguments[2]
    if shows(pane, "trust dialog", "update dialog"):
        pane["screen"] = DIALOGS[fault]
    if shows(pane, "text in the box"):
        pane["box"] = "half a thought "
    return agent_info("agent_started", pane, argv=[pane["agent"]])


def prompt(pane):
    if shows(pane, "lost prompt") and first_time(pane):
        raise Refusal("agent_prompt_stalled")
    pane["box"] = pane.get("box", "") + arguments[3]
    pane["screen"] += f"\n{arguments[3]}"
    if shows(pane, "swallowed enter"):
        raise Refusal("agent_prompt_stalled")
    if shows(pane, "permission dialog"):
        pane["screen"] += f"\n{DIALOGS[fault]}"
    elif shows(pane, "closed"):
        del pane["agent"]
    elif not shows(pane, "hung", "flickers idle"):
        submit(pane)
    if shows(pane, "stalled though answered"):
        raise Refusal("agent_prompt_stalled")
    pane["agent_status"] = "working" if shows(pane, "stays working", "hung") else "done"
    return agent_info("agent_prompted", pane)


def agent_command(verb, panes):
    if verb == "start":
        return start(panes[flag("--pane")])
    named = (
        p for p in panes.values() if "agent" in p and arguments[2] in (p.get("name"), p["pane_id"])
    )
    pane = next(named, None)
    if pane is None:
        raise Refusal("agent_not_found")
    if verb == "prompt":
        return prompt(pane)
    if verb == "send-keys":
        submit(pane)
        return {"type": "ok"}
    if verb == "rename":
        pane["name"] = arguments[3]
    elif shows(pane, "flickers idle") and "box" in pane and not first_time(pane):
        submit(pane)
    return agent_info("agent_info", pane)


def pane_command(verb, panes):
    if verb == "split":
        return split(panes)
    if verb == "list":
        return {"type": "pane_list", "panes": [info(pane, "label") for pane in panes.values()]}
    pane = panes[arguments[2]]
    if verb == "read":
        return pane["screen"]
    pane["label"] = arguments[3]
    return {"type": "pane_info", "pane": info(pane, "label")}


def record(name, value):
    with (folder / name).open("a") as log:
        log.write(json.dumps(value) + "\n")


def main():
    if arguments[0] == "status":
        running = fault != "no server"
        return print(json.dumps({"running": running, "compatible": True, "version": "0.8.2"}))
    record("calls.jsonl", arguments)
    state = folder / "panes.json"
    caller = {"w1:p1": {"pane_id": "w1:p1", "agent_status": "unknown"}}
    panes = json.loads(state.read_text()) if state.exists() else caller
    reply = {"id": f"cli:{arguments[0]}:{arguments[1]}"}
    try:
        reply["result"] = (agent_command if arguments[0] == "agent" else pane_command)(
            arguments[1], panes
        )
    except Refusal as refusal:
        reply["error"] = {"code": str(refusal), "message": "refused"}
    state.write_text(json.dumps(panes))
    if isinstance(reply.get("result"), str):
        return print(reply["result"], end="")
    record("replies.jsonl", reply)
    return sys.exit(json.dumps(reply)) if "error" in reply else print(json.dumps(reply))


with (folder / "lock").open("w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    main()
