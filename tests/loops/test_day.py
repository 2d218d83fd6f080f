"""A working day on a feature branch, through the installed command."""

from support.loops import executor_runs, last_prompt, resolves, subjects
from support.replies import EMPTY_LIST, OPEN_FILE, SEATS, objects, review

APP = """\
def average(numbers):
    total = sum(numbers)
    return total / len(numbers)


def save(path, text):
    open(path, "w").write(text)


def load(text):
    return eval(text)


def greet(name):
    print("Hello", name)
"""
EVAL = {
    "severity": "major",
    "title": "load runs whatever code it is given",
    "path": "app.py",
    "quote": "return eval(text)",
}
PRINT = {
    "severity": "major",
    "title": "greet bypasses the logger",
    "path": "app.py",
    "quote": 'print("Hello", name)',
}
UNUSED = {
    "severity": "major",
    "title": "a deprecated module is imported",
    "path": "app.py",
    "quote": "import imp",
}


def ids_by_title(result):
    return {finding["title"]: finding["id"] for finding in result["findings"]}


def test_a_day(machine):
    machine.commit({"README": "A shop\n"})
    machine.git("switch", "-c", "topic")
    machine.commit({"app.py": APP}, "Add the app")
    review_branch = ("review", "--base", "main", "--check", "test -e app.py", "--json")

    # The first review finds four defects.
    machine.seat_agents(objects(SEATS, EMPTY_LIST, OPEN_FILE, EVAL, PRINT))
    first = machine.council(*review_branch).json
    empty_list, open_file, evaluates, prints = (
        ids_by_title(first)[finding["title"]] for finding in (EMPTY_LIST, OPEN_FILE, EVAL, PRINT)
    )
    assert first["verdict"] == "REJECT"

    # The person fixes two, dismisses one, commits, and rebases on a main that has moved.
    mended = APP.replace("/ len(numbers)", "/ max(len(numbers), 1)")
    mended = mended.replace('open(path, "w").write(text)', "path.write_text(text)")
    machine.council("dismiss", first["run_id"], prints, "--reason", "It is a console program")
    machine.commit({"app.py": f"import imp\n\n\n{mended}"}, "Mend average and save")
    machine.git("switch", "main")
    machine.commit({"LICENSE": "A colleague's file\n"})
    machine.git("rebase", "main", "topic")

    # The second review continues the first.
    fixed = [{"finding": name, "resolved": True} for name in (empty_list, open_file)]
    machine.script(
        {"stage": "review", "reply": review("object", UNUSED, EVAL, PRINT, earlier=fixed)}
    )
    second = machine.council(*review_branch).json
    states = {earlier["id"]: earlier["state"] for earlier in second["earlier"]}
    assert second["continues"] == first["run_id"]
    assert states[empty_list] == states[open_file] == "fixed"
    assert states[evaluates] == "open"
    assert ids_by_title(second)[EVAL["title"]] == evaluates
    assert ids_by_title(second)[UNUSED["title"]] == "F5"
    assert [finding["id"] for finding in second["findings"] if finding["dismissed"]] == [prints]

    # council fixes the rest.
    mends = "sed -i 's/import imp/import json/; s/eval(/json.loads(/' app.py"
    machine.script(
        executor_runs(mends, reply="Subject: Parse JSON in load"), resolves(evaluates, "F5")
    )
    loop = machine.council("fix", "--json")
    assert loop.code == 0
    assert loop.json["history"][-1]["verdict"] == "APPROVE"
    assert EVAL["title"] in last_prompt(machine, "implement")
    assert PRINT["title"] not in last_prompt(machine, "implement")
    assert subjects(machine) == ["Add the app", "Mend average and save", "Parse JSON in load"]

    # The last review costs nothing.
    calls = machine.calls()
    last = machine.council(*review_branch, "--if-changed")
    assert last.code == 0
    assert last.json["verdict"] == "APPROVE"
    assert machine.calls() == calls
