"""Many artifacts, and eval."""

import json

from support.replies import APP, SEATS, objects, review


def lines(ran):
    return {line["artifact"]: line for line in map(json.loads, ran.stdout.splitlines())}


def test_one_failure_does_not_stop_the_rest_and_a_rerun_skips_what_is_done(project):
    for name in ("good", "bad", "flaky"):
        project.write(f"{name}.md", f"A {name} plan\n")
    names = ("good.md", "gone.md", "bad.md", "flaky.md")
    project.script(objects(SEATS, when="A bad plan"), {"when": "A flaky plan", "exit": 1})
    first = project.council("batch", *names)
    assert [lines(first)[name]["verdict"] for name in names] == [
        "APPROVE",
        None,
        "REJECT",
        "BLOCKED",
    ]
    assert first.code == 12 and "1 APPROVE" in first.stderr
    project.script()
    before = len(project.calls())
    again = lines(project.council("batch", *names))
    assert [again[name]["skipped"] for name in names] == [True, False, True, False]
    assert (again["flaky.md"]["verdict"], len(project.calls()) - before) == ("APPROVE", 6)
    project.write("good.md", "Changed\n")
    assert not lines(project.council("batch", "good.md"))["good.md"]["skipped"]


def test_a_range_of_commits_keeps_to_each_agents_limit(project):
    base = project.git("rev-parse", "HEAD")
    commits = [project.commit({f"{n}.py": "x = 1\n"}) for n in range(3)]
    lock, overlap = project.root / "busy", project.root / "overlap"
    project.script(
        {"agent": "alpha", "shell": f"mkdir {lock} || touch {overlap}; sleep 0.05; rm -rf {lock}"}
    )
    ran = project.council("batch", "--commits", f"{base}..", "--concurrency", 1)
    assert (ran.code, sorted(lines(ran)), overlap.exists()) == (0, sorted(commits), False)


def test_a_batch_has_one_budget(project):
    project.seat_agents(agent_settings="price = {input = 1000, output = 0}")
    names = [project.write(f"{n}.md", f"Plan {n}\n") for n in range(4)]
    ran = project.council("batch", *names, "--max-cost", 10, "--jobs", 1)
    assert ran.code == 12
    assert 5 < sum(line["usage"]["cost_usd"] or 0 for line in lines(ran).values()) <= 10


def test_eval_scores_seats_on_a_reversed_fix_and_its_twin(project):
    fixed = APP.replace(
        "    total",
        "    # Guard against the crash\n    if not numbers:\n        return 0\n    total",
        1,
    )
    project.commit(
        {"app.py": fixed, "tests/test_app.py": "assert average([]) == 0\n"},
        "Fix the crash on nothing",
    )
    project.commit({"app.py": fixed + "# Spelt\n"}, "Fix a typo")
    defect = {"severity": "major", "title": "The guard is gone", "quote": "if not numbers:"}
    project.script(
        objects(SEATS[:2], defect, when="-    if not numbers"),
        {"stage": "review", "seat": "outsider", "reply": review("object")},
    )
    evaluation = project.council("eval", "--json").json
    assert not [
        call
        for call in project.calls()
        if "crash" in call["prompt"].partition("# Your task")[0] or "test_app" in call["prompt"]
    ]

    def counts(score):
        return [
            score[name]["count"]
            for name in ("defects_found", "false_approvals", "false_objections")
        ]

    assert list(map(counts, evaluation["seats"])) == [
        [1, 0, 0],
        [1, 0, 0],
        [0, 1, 0],
        [0, 0, 1],
        [0, 1, 0],
    ]
    assert counts(evaluation["council"]) == [1, 0, 0]
    assert evaluation["council"]["defects_found"]["low"] == 0.207
    assert evaluation["cheaper"]["seats"] == ["contrarian"]
    assert "1/1 (21%-100%)" in project.council("eval").stdout
