"""Output for programs, and output that cannot be written."""

import json
import re
import subprocess

import pytest

from council.core.result import Subject
from council.reports.sarif import sarif
from support.replies import EMPTY_LIST, SEATS, objects
from support.results import finding, result


def sarif_results(outcome):
    return json.loads(sarif(outcome))["runs"][0]["results"]


def place_of(found):
    (location,) = found["locations"]
    place = location["physicalLocation"]
    return f"{place['artifactLocation']['uri']}:{place['region']['startLine']}"


def test_sarif_fingerprints_survive_rewording_and_moved_lines(project):
    def reviewed(written):
        project.script(objects(SEATS, written))
        ran = project.council("review", "app.py", "--fresh", "--format", "sarif")
        return ran.json["runs"][0]["results"]

    (first,) = reviewed(EMPTY_LIST)
    project.write("app.py", "\n" + (project.repo / "app.py").read_text())
    (second,) = reviewed({**EMPTY_LIST, "title": "Crashes on nothing"})

    assert first["partialFingerprints"] == second["partialFingerprints"]
    assert "primaryLocationLineHash" in first["partialFingerprints"]
    assert place_of(second) == "app.py:4"


@pytest.mark.parametrize("path", [None, "/etc/passwd", "../other.py"])
@pytest.mark.parametrize(("kind", "place"), [("file", "plan.md:1"), ("question", ".:1")])
def test_every_sarif_result_has_a_place_in_the_repository(path, kind, place):
    subject = Subject(kind=kind, name="plan.md", sha256="")

    (found,) = sarif_results(result(finding(path=path), artifact=subject))

    assert place_of(found) == place


def test_a_finding_about_a_whole_change_is_put_on_its_first_file(project):
    project.write("app.py", "changed = True\n")
    project.script(objects(SEATS, {"severity": "major", "title": "There are no tests"}))

    (found,) = project.council("review", "--format", "sarif").json["runs"][0]["results"]

    assert place_of(found) == "app.py:1"


def test_sarif_opens_no_alert_for_a_dismissed_finding_and_closes_none_unanswered():
    outcome = result(finding(dismissed=True), unanswered=[finding("F2")])

    assert [found["properties"]["id"] for found in sarif_results(outcome)] == ["F2"]


def test_a_models_text_is_no_workflow_command_or_mention(project):
    evil = "x\n::add-mask::a ##[error]b %0A::stop-commands::c @octocat <img src=x>"
    project.script(objects(SEATS, {"severity": "major", "title": evil, "path": "a,line=9::b"}))
    summary = project.root / "summary.md"

    ran = project.council(
        "review", "app.py", "--format", "github", env={"GITHUB_STEP_SUMMARY": str(summary)}
    )

    assert re.findall(r"(?m)^\s*::(\S+)", ran.stdout + ran.stderr) == ["error", "warning"]
    assert "##[" not in ran.stdout
    assert "%0A" not in ran.stdout
    assert "file=a%2Cline=9%3A%3Ab," in ran.stdout
    assert "`@octocat` \\<img" in summary.read_text()


def review_with(project, redirection):
    project.script(objects(SEATS))
    line = f"council review app.py --json {redirection}"
    options = {"env": project.env, "capture_output": True, "text": True}
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], **options)


def kept_verdict(project):
    (stored,) = project.repo.glob(".council/runs/*/result.json")
    return json.loads(stored.read_text())["verdict"]


@pytest.mark.parametrize("redirection", ["2>&1 | head -c 1", ">&- 2>&- <&-"])
def test_a_reader_that_left_changes_neither_the_run_nor_the_exit_code(project, redirection):
    ran = review_with(project, redirection)

    assert ran.returncode == 11
    assert kept_verdict(project) == "REJECT"


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_progress_that_cannot_be_written_leaves_the_result_alone(project, redirection):
    ran = review_with(project, redirection)

    assert ran.returncode == 11
    assert json.loads(ran.stdout)["verdict"] == "REJECT"


def test_a_result_that_cannot_be_written_is_an_error_and_the_run_is_kept(project):
    ran = review_with(project, ">/dev/full")

    assert ran.returncode == 1
    assert "No space left on device. A run is kept, and `council show` prints it" in ran.stderr
    assert kept_verdict(project) == "REJECT"
