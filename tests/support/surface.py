"""What programs can depend on, found by using the command and the package from outside.

To list it for a release: python -m support.surface FOLDER, where FOLDER is that release's `src`.
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from support.machine import Machine
from support.replies import APP, EMPTY_LIST, SEATS, chair, objects, stance

_PYTHON_NAMES = """
import json, council, council.api
from inspect import get_annotations
names = [f"council.{name}" for name in council.__all__]
names += [f"Result.{name}" for name in vars(council.Result) if not name.startswith(("_", "model_"))]
keywords = [name for group in council.api.Arguments.__mro__[:-1] for name in get_annotations(group)]
names += [f"review({name}=)" for name in keywords]
print(json.dumps({"names": names, "result": council.Result.model_json_schema()}))
"""
_JSON_COMMANDS = {
    "doctor": ["doctor", "--live"],
    "trigger": ["trigger", "app.py"],
    "dry run": ["review", "app.py", "--dry-run"],
    "review": ["review", "app.py", "--check", "true"],
    "runs": ["runs"],
    "batch": ["batch", "app.py"],
    "ralplan": ["ralplan", "Plan it", "--max-iterations", "1"],
    "detach": ["review", "app.py", "--detach"],
    "wait": ["wait"],
}


def commands_and_flags(machine, *command):
    text = machine.council(*command, "--help").stdout
    name = " ".join(["council", *command])
    rows = re.findall(r"(?m)^  (\S.*?)(?:  |$)", text.partition("Options:")[2])
    yield name
    for row in rows:
        if row.startswith("-"):
            yield from (f"{name} {flag}" for flag in re.findall(r"(?<![\w-])--?[a-z][\w-]*", row))
        elif "COMMAND" in text.partition("\n")[0]:
            yield from commands_and_flags(machine, *command, row)


def python_names(machine):
    found = machine.council("-c", _PYTHON_NAMES, program="python").json
    yield from found["names"]
    yield from _schema_fields("result.json", found["result"], found["result"]["$defs"])


def json_fields(machine):
    decision = {"question": "Guard it?", "recommendation": "Yes", "owner": "lead"}
    machine.commit({"app.py": APP})
    machine.seat_agents(
        objects([*SEATS[:2], "critic"], EMPTY_LIST),
        stance("outsider", "F1", "dispute"),
        chair(decisions=[decision]),
        {"stage": "plan", "reply": "# A plan\n\nDo it."},
    )
    for name, arguments in _JSON_COMMANDS.items():
        yield from _fields(f"{name} --json: ", machine.council(*arguments, "--json").json)


def _schema_fields(path, schema, definitions):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    yield from (f"{path} = {value}" for value in schema.get("enum", ()))
    for inner in [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
        yield from _schema_fields(path, inner, definitions)
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from _schema_fields(f"{path}.{name}", inner, definitions)


def _fields(path, value):
    for item in value if isinstance(value, list) else ():
        yield from _fields(path, item)
    for name, inner in value.items() if isinstance(value, dict) else ():
        yield f"{path}.{name}"
        yield from _fields(f"{path}.{name}", inner)


PARTS = {"commands": commands_and_flags, "python": python_names, "json": json_fields}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        machine.env["PYTHONPATH"] = sys.argv[1]
        print(json.dumps({name: sorted(set(f(machine))) for name, f in PARTS.items()}, indent=1))
