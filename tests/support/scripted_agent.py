"""A command agent that follows a test's rules. Arguments: the script's folder, the agent's name.

The first rule that fits a call is used. A rule fits when its `agent`, `seat` and `stage` (a name or
a list, each optional) match, the prompt holds its `when` text and lacks its `unless` text, and it
was used less than `times` times. It may then `sleep`, run a `shell` command, write `stderr`, answer
with `reply` (text, or an object to send as JSON) or `echo` the prompt, and `exit`. With no reply
given, the seat approves in round 1 and keeps its vote in round 2.
"""

import json
import os
import sys
import time

DEFAULTS = {
    "review": {"vote": "approve", "summary": "Nothing must change.", "findings": []},
    "cross": {"vote": "approve", "stances": []},
    "chair": {"summary": "The seats have spoken.", "decisions": []},
}


def fits(rule, number, call, folder):
    for key in ("agent", "seat", "stage"):
        wanted = rule.get(key, call[key])
        if call[key] not in (wanted if isinstance(wanted, list) else [wanted]):
            return False
    if rule.get("when", "") not in call["prompt"]:
        return False
    if "unless" in rule and rule["unless"] in call["prompt"]:
        return False
    return "times" not in rule or any(take(folder, number, use) for use in range(rule["times"]))


def take(folder, number, use):
    try:
        os.close(os.open(f"{folder}/used-{number}-{use}", os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return False
    return True


def main(folder, agent):
    call = {name: os.environ[f"COUNCIL_{name.upper()}"] for name in ("stage", "seat", "run")}
    call |= {"agent": agent, "prompt": sys.stdin.buffer.read().decode(), "pid": os.getpid()}
    call["cwd"] = os.getcwd()
    log = f"{folder}/call-{time.time_ns()}-{os.getpid()}"
    with open(log, "w") as file:
        json.dump(call, file)
    os.rename(log, f"{log}.json")
    with open(f"{folder}/rules.json") as file:
        rules = json.load(file)
    rule = next((rule for at, rule in enumerate(rules) if fits(rule, at, call, folder)), {})
    time.sleep(rule.get("sleep", 0))
    if "shell" in rule:
        os.system(rule["shell"])
    sys.stderr.write(rule.get("stderr", ""))
    reply = rule.get("reply", DEFAULTS.get(call["stage"], "Done."))
    if "reply" not in rule and "Your blind vote was: object" in call["prompt"]:
        reply = {"vote": "object", "stances": []}
    reply = call["prompt"] if rule.get("echo") else reply
    print(reply if isinstance(reply, str) else f"My reasons.\n```json\n{json.dumps(reply)}\n```")
    sys.exit(rule.get("exit", 0))


main(*sys.argv[1:])
