"""From a review's findings to an approved change."""

from pathlib import Path

import pytest

from council.errors import CouncilError
from council.loops.fix import build_fix_spec
from council.reviews.start import Invocation
from support.loops import executor_runs, last_prompt, resolves, subjects
from support.replies import APP, EMPTY_LIST, OPEN_FILE, SEATS, objects

NAMING = {"severity": "minor", "title": "total is a vague name", "path": "app.py", "line": 2}
MENDS = executor_runs(
    "echo '# mended' >> app.py", reply="Done.\nSubject: [app] Guard the empty list"
)


@pytest.fixture
def topic(machine):
    """A branch on which app.py is new and not yet committed."""
    machine.commit({"README": "A shop\n"})
    machine.git("switch", "-c", "topic")
    machine.write("app.py", APP)
    machine.seat_agents(objects(SEATS, EMPTY_LIST, OPEN_FILE, NAMING))
    return machine


def chosen(*wanted):
    spec = build_fix_spec(None, wanted, Invocation(Path.cwd()))
    return [finding.id for finding in spec.fix.findings]


def test_findings_are_fixed_on_the_current_branch_with_the_reviews_own_settings(topic):
    topic.commit(message="Add the app")
    flags = ["--base", "main", "--check", "grep -q mended app.py", "--focus", "Mind the edges"]
    topic.council("review", *flags)
    topic.script(MENDS, resolves("F1", "F2", "F3"))

    ran = topic.council("fix", "--json")

    assert ran.code == 0
    assert ran.json["branch"] == "topic"
    assert ran.json["checks"][0]["command"] == "grep -q mended app.py"
    assert ran.json["history"][0]["closed"] == [EMPTY_LIST["title"], OPEN_FILE["title"]]
    assert subjects(topic) == ["Add the app", "[app] Guard the empty list"]
    assert EMPTY_LIST["detail"] in last_prompt(topic, "implement")
    assert NAMING["title"] not in last_prompt(topic, "implement")
    assert "+def average" in last_prompt(topic, "review")
    assert "Mind the edges" in last_prompt(topic, "review")
    assert len(topic.calls(stage="review")) == 10


def test_which_findings_are_handed_over(topic):
    run = topic.council("review", "--json").json["run_id"]
    assert chosen() == ["F1", "F2"]
    assert chosen("f3", "1") == ["F1", "F3"]
    with pytest.raises(CouncilError, match=r"no finding F9\. It has: F1, F2, F3"):
        chosen("F9")

    topic.council("dismiss", run, "F1", "--reason", "Never empty")
    assert chosen() == ["F2"]

    topic.council("dismiss", run, "F2", "--reason", "A short-lived script")
    with pytest.raises(CouncilError, match="nothing to fix"):
        chosen()


def test_uncommitted_changes_are_committed_first_and_so_is_what_was_only_staged(topic):
    topic.write("app.py", "only staged\n")
    topic.git("add", "app.py")
    topic.write("app.py", APP)
    topic.council("review")
    topic.script(MENDS)

    ran = topic.council("fix")

    assert ran.code == 0
    assert "git reset" in ran.stderr
    assert topic.git("show", "HEAD~2:app.py") == "only staged"
    assert topic.git("show", "HEAD~1:app.py") == APP.strip()
    assert topic.git("status", "--porcelain") == ""
    assert "+def average" in last_prompt(topic, "review")


def test_a_file_is_reviewed_whole_again_until_it_is_approved(topic):
    topic.commit()
    topic.council("review", "app.py")
    topic.script(MENDS, objects(SEATS, OPEN_FILE, times=5), resolves("F1", "F2", "F3"))

    exhausted = topic.council("fix", "--finding", "F1", "--max-iterations", 1, "--json")
    resumed = topic.council("resume", "--max-iterations", 2, "--json")

    assert OPEN_FILE["title"] not in topic.calls(stage="implement")[0]["prompt"]
    assert exhausted.json["status"] == "exhausted"
    assert "F2 [major]" in last_prompt(topic, "implement")
    assert "def average" in last_prompt(topic, "review")
    assert resumed.json["status"] == "approved"


def test_it_refuses_where_it_could_commit_the_wrong_thing(topic):
    topic.commit()
    topic.council("review", "--base", "main")

    notes = topic.write("notes.txt", "private\n")
    with pytest.raises(CouncilError, match=r"did not cover \(notes.txt\)"):
        chosen()
    notes.unlink()

    topic.git("switch", "--detach")
    with pytest.raises(CouncilError, match="git switch -c"):
        chosen()

    topic.git("switch", "main")
    with pytest.raises(CouncilError, match="you are on main"):
        chosen()


def test_a_question_has_nothing_to_fix(topic):
    topic.council("ask", "Should we ship?")

    ran = topic.council("fix")

    assert ran.code == 2
    assert "neither a change nor a file" in ran.stderr


def test_a_shared_dismissal_may_still_be_uncommitted(topic):
    topic.commit()
    run = topic.council("review", "--base", "main", "--json").json["run_id"]
    topic.council("dismiss", run, "F2", "--reason", "A short-lived script", "--share")
    topic.script(MENDS, resolves("F1", "F3"))

    ran = topic.council("fix")

    assert ran.code == 0
    assert subjects(topic)[1:] == ["Update council-dismissals.toml", "[app] Guard the empty list"]


def test_what_lies_outside_a_narrowed_review_is_not_committed(topic):
    topic.git("add", "app.py")
    topic.write("notes.txt", "private\n")
    topic.council("review", "--base", "main", "app.py")

    with pytest.raises(CouncilError, match=r"did not cover \(notes.txt\)"):
        chosen()


def test_the_executor_is_not_called_again_for_objections_that_were_dismissed(topic):
    run = topic.council("review", "--json").json["run_id"]
    topic.council("dismiss", run, "F2", "--reason", "A short-lived script")
    topic.script(MENDS, objects(SEATS, OPEN_FILE))

    ran = topic.council("fix", "--json")

    assert ran.json["status"] == "stalled"
    assert "only on dismissed findings: F2" in ran.json["reason"]
    assert len(topic.calls(stage="implement")) == 1


def test_a_finding_that_went_unanswered_can_be_dismissed(topic):
    topic.council("review")
    topic.script()
    second = topic.council("review", "--json").json
    assert chosen() == ["F1", "F2"]

    topic.council("dismiss", second["run_id"], "F2", "--reason", "A short-lived script")

    assert chosen() == ["F1"]


@pytest.mark.parametrize("paths", [["app.py"], ["app.py", "README"], ["."]])
def test_where_files_are_reviewed_whole_no_other_work_goes_unseen(topic, paths):
    topic.commit()
    topic.council("review", *paths)
    topic.script(executor_runs("echo '# mended' >> app.py; echo 'import risk' > helper.py"))

    ran = topic.council("fix")

    assert ran.code == 0
    assert "def average" in last_prompt(topic, "review")
    assert "+import risk" in last_prompt(topic, "review")


@pytest.mark.parametrize("base", ["HEAD", "HEAD~1", "@^", "topic"])
def test_a_base_that_counts_from_the_branch_does_not_move_with_the_fixes(topic, base):
    topic.git("commit", "--allow-empty", "-m", "Begin")
    topic.council("review", "--base", base)
    topic.script(MENDS)

    ran = topic.council("fix")

    assert ran.code == 0
    assert "+def average" in last_prompt(topic, "review")
