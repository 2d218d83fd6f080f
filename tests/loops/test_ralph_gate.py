"""ralph approves exactly what is committed on its branch, and all of it."""

import pytest

from council.loops.base import starting_point
from support.loops import BUILDS, changed_files, executor_runs, last_prompt, ralph, subjects
from support.replies import objects

OF_A_LOOP = "Work\n\nCouncil-Run: c-20260101000000-gone"


def test_weakened_tests_are_pointed_out(project):
    project.commit(
        {"tests/test_a.py": "def test_a():\n    assert 1\n", "tests/test_b.py": "assert f() == 2\n"}
    )

    ralph(project, executor_runs("rm tests/test_a.py; echo pass > tests/test_b.py"), flags=[])

    assert "tests/test_a.py was deleted" in last_prompt(project, "review")
    assert "1 assertion removed" in last_prompt(project, "review")


def test_a_tree_that_changes_during_its_review_is_reviewed_again(project):
    meddles = {"stage": "review", "shell": f"echo late >> {project.repo}/app.py", "times": 1}

    ran = ralph(project, {**BUILDS, "times": 1}, meddles)

    assert ran.code == 0
    assert ran.json["iterations"] == 2
    assert "+late" in last_prompt(project, "review")


def test_a_second_loop_reviews_what_the_first_left_unapproved_and_a_third_does_not(project):
    loosens = executor_runs(
        "echo unapproved > first.txt; echo 'leave_out = [\"f*\"]' > council.toml"
    )
    ralph(project, loosens, objects("architect"), flags=["--max-iterations", 1])

    second = ralph(project, BUILDS)

    assert "+unapproved" in last_prompt(project, "review")
    assert second.json["merge"].startswith("git switch main && ")
    assert starting_point(project.repo, None).base == project.git("rev-parse", "HEAD")


def test_a_commit_by_hand_on_an_approved_branch_is_unapproved(project):
    approved = ralph(project, BUILDS).json["history"][-1]["commit"]
    project.commit({"by-hand.txt": "mine\n"})

    assert starting_point(project.repo, None).base == approved


def test_a_loops_commits_count_as_unapproved_when_its_record_is_gone(project):
    main = project.git("rev-parse", "HEAD")
    project.git("switch", "-c", "topic")
    project.commit({"a.txt": "a\n"}, OF_A_LOOP)
    project.commit({"b.txt": "b\n"})

    assert starting_point(project.repo, None).base == main


def test_what_the_person_merged_and_built_on_is_not_reviewed_again(project):
    project.commit({"a.txt": "a\n"}, OF_A_LOOP)
    tip = project.commit({"b.txt": "b\n"})

    assert starting_point(project.repo, None).base == tip


def test_base_sets_what_the_whole_change_is(project):
    project.git("switch", "-c", "topic")
    project.commit({"mine.txt": "my own work\n"})

    refused = ralph(project, BUILDS, flags=["--base", "nonesuch"])
    ran = ralph(project, BUILDS, flags=["--base", "main"])

    assert refused.code == 2
    assert "+my own work" in last_prompt(project, "review")
    assert changed_files(project, ran.json["branch"]) == ["built.txt", "mine.txt"]


def test_a_check_cannot_pass_on_an_ignored_file(project):
    project.commit({".gitignore": "lib/\n"})
    writes = executor_runs("mkdir -p lib; echo x > lib/core.py; echo more >> built.txt")

    ran = ralph(project, writes, flags=["--check", "test -e lib/core.py"])

    assert ran.json["status"] == "stalled"
    assert "change `.gitignore`: lib/" in last_prompt(project, "implement")
    assert "written but not committed" in last_prompt(project, "review")


@pytest.mark.parametrize(("folder", "status"), [("lib", "stalled"), ("dist", "approved")])
def test_with_no_check_ignored_source_is_not_approved_but_a_build_may_be(project, folder, status):
    project.commit({".gitignore": "lib/\ndist/\n"})
    writes = executor_runs(f"mkdir -p {folder}; touch {folder}/core.js built.txt")

    assert ralph(project, writes, flags=[]).json["status"] == status


@pytest.mark.parametrize(
    "then", ["true", "git add .; git commit -qm x; cd ..; git add -A; git commit -qm y"]
)
def test_a_nested_repository_is_not_approved_until_its_files_are_on_the_branch(project, then):
    nests = executor_runs(f"echo x > a.txt; git init -q sub; cd sub; echo x > f; {then}", times=1)

    ran = ralph(project, nests, executor_runs("rm -rf sub/.git"), flags=[])

    assert "sub is a git repository of its own" in ran.json["history"][0]["outcome"]
    assert len(project.calls(stage="review")) == 1
    assert "sub/f" in changed_files(project, ran.json["branch"])


def test_what_the_executor_staged_is_committed_as_it_is(project):
    project.commit({"local.cfg": "mine\n", "lib": "A file that becomes a folder\n"})
    untracks = "git rm -q --cached local.cfg; echo local.cfg > .gitignore"

    ran = ralph(
        project, executor_runs(f"{untracks}; git rm -q lib; mkdir lib; touch lib/a"), flags=[]
    )

    assert ran.code == 0
    assert project.git("ls-files").split() == [".gitignore", "app.py", "lib/a"]


def test_the_executor_is_told_of_source_that_the_reviewers_could_not_read(project):
    packs = executor_runs(r"touch built.txt; printf '\0\1\2\3%.0s' 1 2 3 > packed.js", times=1)

    ran = ralph(project, packs, executor_runs("rm packed.js"))

    assert [each["verdict"] for each in ran.json["history"]] == ["ITERATE", "APPROVE"]
    assert "packed.js" in last_prompt(project, "implement")


def test_an_executor_cannot_rewrite_the_commits_before_it(project):
    tip = project.commit({"mine.txt": "mine\n"})

    ralph(project, executor_runs("echo x > built.txt; git add -A; git commit -q --amend -m Taken"))

    assert project.git("rev-parse", "HEAD^") == tip
    assert subjects(project) == ["Build it"]


@pytest.mark.parametrize("sweep", ["git clean -qfdx", "git stash -q --all", "rm -rf .council"])
def test_the_records_survive_their_executor(project, sweep):
    earlier = project.council("review", "app.py", "--json").json

    ran = ralph(project, executor_runs(f"{sweep}; echo x > built.txt"))

    assert ran.code == 0
    assert ran.json["usage"]["calls"] == 3
    assert project.council("show", "--json").json == ran.json
    assert project.council("show", earlier["run_id"], "--json").json == earlier
    assert list(project.repo.glob(".git/council-c-*")) == []


def test_a_worktrees_checks_find_the_projects_virtual_environment(project):
    project.commit({".gitignore": ".venv/\n"})
    project.write(".venv/bin/pytest", "#!/bin/sh\ntest -e built.txt\n").chmod(0o755)

    ran = ralph(project, BUILDS, flags=["--worktree", "--check", ".venv/bin/pytest"])

    assert ran.code == 0
    assert changed_files(project, ran.json["branch"]) == ["built.txt"]


@pytest.mark.parametrize("check", [".venv/bin/pytest", "cd . && nonesuch -q", "build/run"])
def test_a_check_that_cannot_run_stops_the_loop_before_any_call(project, check):
    project.commit({".gitignore": "build/\n"})

    ran = ralph(project, BUILDS, flags=["--check", check])

    assert "cannot run" in ran.json["reason"]
    assert project.calls() == []
    assert project.git("branch", "--format=%(refname:short)") == "main"


def test_a_check_may_be_a_script_that_the_task_is_to_write(project):
    writes = executor_runs("echo true > check.sh; chmod +x check.sh")

    assert ralph(project, writes, flags=["--check", "./check.sh"]).code == 0
