"""Many artifacts in one command."""

import json

from support.replies import APP, SEATS, objects

TWO_SEATS = ("--perspectives", "contrarian,outsider", "--chair", "none")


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
    assert again["flaky.md"]["verdict"] == "APPROVE"
    assert [call["stage"] for call in project.calls()[before:]] == ["review"] * 5
    project.write("good.md", "Changed\n")
    last = lines(project.council("batch", "good.md", "bad.md"))
    assert not last["good.md"]["skipped"]
    assert last["bad.md"]["skipped"]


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


def prompts(project):
    return "\n".join(call["prompt"] for call in project.calls())


def test_a_commit_of_a_batch_gets_the_prompt_of_a_review_and_its_own_tree(project):
    caller = "from app import average\n\n\ndef report(marks):\n    return average(marks)\n"
    project.commit({"AGENTS.md": "Never round money.\n", "report.py": caller})
    commit = project.commit({"app.py": APP.replace("total / ", "total // ")}, "Use whole marks")
    project.commit({"report.py": "LATER = 1\n"})
    project.script({"seat": "contrarian", "times": 1, "reply": {"look": [{"path": "report.py"}]}})

    project.council("batch", "--commits", f"{commit}^..{commit}", *TWO_SEATS)

    first, second = (call["prompt"] for call in project.calls(seat="contrarian"))
    alone = project.council("review", "--commit", commit, "--dry-run", "--json").json
    assert first.startswith(alone["prefixes"][0])
    assert "Use whole marks" in first
    assert "Never round money." in first
    assert "def report(marks):" in first
    assert "report.py, lines 1 to 5 of 5" in second
    assert "LATER" not in second


def test_a_branch_cannot_leave_its_later_commits_out_of_the_review(project):
    project.git("checkout", "-qb", "topic")
    project.commit({"council.toml": 'leave_out = ["pay.py"]\n'})
    project.commit({"pay.py": "send(card_number)\n", "notes.md": "Tidy up\n"})

    ran = project.council("batch", "--commits", "main..HEAD", *TWO_SEATS)

    assert ran.code == 0
    assert "+send(card_number)" in prompts(project)


def test_a_file_that_the_bases_settings_leave_out_is_named(project):
    project.commit({"council.toml": 'leave_out = ["pay.py"]\n'})
    project.git("checkout", "-qb", "topic")
    project.commit({"council.toml": ""})
    commit = project.commit({"pay.py": "send(card_number)\n", "notes.md": "Tidy up\n"})

    ran = project.council("batch", "--commits", "main..HEAD", *TWO_SEATS)

    assert lines(ran)[commit]["left_out"] == [{"path": "pay.py", "reason": "matches `leave_out`"}]


def begin_merge(project, *flags):
    """Merges main, which has moved on, into a branch, and does not commit yet."""
    project.git("checkout", "-qb", "topic")
    project.commit({"topic.py": "topic = 1\n"})
    project.git("checkout", "-q", "main")
    project.commit({"guard.py": "require_login()\n"})
    project.git("checkout", "-q", "topic")
    project.git("merge", "--no-commit", *flags, "main")


def test_what_a_merge_adds_of_its_own_is_reviewed(project):
    begin_merge(project)
    merge = project.commit({"app.py": APP + "backdoor()\n"}, "Merge main")

    ran = project.council("batch", "--commits", "main..HEAD", *TWO_SEATS)

    assert lines(ran)[merge]["verdict"] == "APPROVE"
    assert "+backdoor()" in prompts(project)
    assert "+require_login()" not in prompts(project)


def test_what_a_merge_drops_is_reviewed(project):
    begin_merge(project, "--strategy=ours")
    project.commit(message="Merge main")

    project.council("batch", "--commits", "main..HEAD", *TWO_SEATS)

    assert "-require_login()" in prompts(project)


def test_a_merge_that_adds_nothing_is_passed_over(project):
    begin_merge(project)
    project.commit(message="Merge main")

    ran = project.council("batch", "--commits", "main..HEAD", *TWO_SEATS)

    assert list(lines(ran)) == [project.git("rev-parse", "HEAD^")]


def test_a_merge_is_reviewed_whole_where_git_is_too_old_to_redo_it(project):
    begin_merge(project)
    project.commit({"app.py": APP + "backdoor()\n"}, "Merge main")
    real = (project.bin / "git").resolve()
    project.program("git", f'case "$*" in *merge-tree*) exit 129;; esac; exec {real} "$@"')

    project.council("batch", "--commits", "main..HEAD", *TWO_SEATS)

    assert "+backdoor()" in prompts(project)


def test_a_dry_run_prices_each_artifact_and_calls_nothing(project):
    project.seat_agents(agent_settings="price = {input = 1, output = 1}")

    ran = project.council("batch", "app.py", "gone.md", "--dry-run")

    priced, missing = ran.stdout.splitlines()
    assert priced.startswith("app.py: 1 part")
    assert "$" in priced
    assert missing.startswith("gone.md: ")
    assert not project.calls()
