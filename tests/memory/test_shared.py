"""Dismissals that a team commits."""

import shutil
import tomllib
from pathlib import Path

import pytest

from council.artifacts.sources import Source, read_artifact
from council.errors import CouncilError
from council.findings.collate import collate
from council.findings.quotes import QuoteFinder
from council.memory.manage import add_note
from council.memory.recall import dismissals_digest, with_dismissals
from council.memory.record import Memory
from council.memory.shared import SHARED_FILE, shared_dismissals, update_shared
from council.memory.store import open_memory
from support.claims import claim
from support.replies import APP, EMPTY_LIST, OPEN_FILE, SEATS, objects

SAMPLE = (Path(__file__).parents[1] / "samples" / "dismissals" / "v1.toml").read_text()
WHOLE_FILE = Source(paths=(Path("app.py"),))
CHANGED_APP = f"import os\n\n\n{APP}"


def review(project, *arguments):
    project.script(objects(SEATS[:2], EMPTY_LIST, OPEN_FILE))
    return project.council("review", *arguments, "--json", "--rounds", 1).json


def folded(result):
    return [finding["title"] for finding in result["findings"] if finding["dismissed"]]


def is_folded(project, source=WHOLE_FILE, **changes):
    quotes = QuoteFinder(read_artifact(source, project.repo), [], project.repo)
    findings = collate(quotes.check_all([claim("a", **EMPTY_LIST | changes)]))
    return with_dismissals(findings, quotes, own=False)[0].dismissed


def test_a_colleague_with_a_fresh_home_gets_the_dismissal_until_it_is_undone(project):
    run = review(project, "app.py")["run_id"]
    shared = project.council("dismiss", run, "F1", "--reason", "Callers check first", "--share")
    project.commit()
    shutil.rmtree(project.home / ".local")
    project.write("app.py", CHANGED_APP)

    result = review(project, "--no-memory")
    told = project.calls(run=result["run_id"], stage="review")
    undone = project.council("confirm", result["run_id"], "F2")

    assert f"Commit {SHARED_FILE}" in shared.stdout
    assert folded(result) == [EMPTY_LIST["title"]]
    assert sum("Callers check first" in call["prompt"] for call in told) == len(SEATS)
    assert f"out of {SHARED_FILE}" in undone.stdout
    assert not is_folded(project)


def test_sharing_again_replaces_the_entry_and_keeps_comments(project):
    project.write(SHARED_FILE, f"# Ask before you add to this.\n{SAMPLE}")
    run = review(project, "app.py")["run_id"]

    project.council("dismiss", run, "F2", "--reason", "Checked upstream", "--share")

    text = (project.repo / SHARED_FILE).read_text()
    assert [entry["reason"] for entry in tomllib.loads(text)["dismissed"]] == ["Checked upstream"]
    assert text.startswith("# Ask before you add to this.\n")


def test_the_format_is_read_and_written_as_in_the_sample(project):
    file = project.write(SHARED_FILE, SAMPLE)
    (dismissal,) = shared_dismissals(project.repo)
    file.unlink()

    update_shared(project.repo, remove=lambda _: False, add=dismissal)

    assert file.read_text() == SAMPLE


def test_an_entry_is_added_to_a_file_that_has_no_final_newline(project):
    project.write(SHARED_FILE, SAMPLE.rstrip())
    (dismissal,) = shared_dismissals(project.repo)

    update_shared(project.repo, remove=lambda _: False, add=dismissal)

    assert len(shared_dismissals(project.repo)) == 2


def test_any_text_survives_the_file(project):
    reason = 'He said """no""" \\ \x1b \'\'\' é'
    code = 'x = """\n\t[[dismissed]]\\\n"""'
    memory = Memory(kind="dismissed", text="A title", reason=reason, code=code)

    update_shared(project.repo, remove=lambda _: False, add=memory)

    (entry,) = tomllib.loads((project.repo / SHARED_FILE).read_text())["dismissed"]
    assert entry["reason"] == reason
    assert entry["code"] == code


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_folds_the_finding(project, encoding):
    project.write(SHARED_FILE, SAMPLE.replace("\n", "\r\n").encode(encoding))

    assert is_folded(project, title="Division by zero on empty input", detail=None)


def test_another_defect_on_the_line_is_not_folded(project):
    project.write(SHARED_FILE, SAMPLE)

    assert not is_folded(project, title="average fails for a generator", detail="It has no len.")


def test_a_dismissal_lapses_though_the_file_itself_still_holds_the_code(project):
    project.commit({SHARED_FILE: SAMPLE})
    project.write("app.py", APP.replace("total / len(numbers)", "total // len(numbers)"))

    assert not is_folded(project, quote="total // len(numbers)")


@pytest.mark.parametrize("paths", [(), (Path("app.py"),)])
def test_a_change_cannot_dismiss_its_own_findings(project, paths):
    project.git("switch", "-qc", "topic")
    project.commit({SHARED_FILE: SAMPLE, "app.py": CHANGED_APP})

    assert not is_folded(project, Source(base="main", paths=paths))


def test_the_bases_dismissals_hold_whatever_the_change_does_to_the_file(project):
    project.commit({SHARED_FILE: SAMPLE})
    project.write(SHARED_FILE, "[[broken")

    assert is_folded(project, Source())


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f"<<<<<<< HEAD\n{SAMPLE}", "line 1"),
        (SAMPLE.replace("code =", "cod ="), "dismissed.0.cod"),
        (SAMPLE.replace("Callers check first", " "), "dismissed.0.reason"),
        (SAMPLE.replace("version = 1", ""), "version"),
        (SAMPLE.replace("version = 1", "version = 2"), "Upgrade council"),
    ],
)
def test_a_damaged_file_is_named_with_its_fault_and_is_not_overwritten(project, text, complaint):
    file = project.write(SHARED_FILE, text)

    with pytest.raises(CouncilError, match=f"{SHARED_FILE}.*{complaint}"):
        update_shared(project.repo, remove=lambda _: True, add=None)

    assert file.read_text() == text


def test_a_damaged_file_stops_a_review_before_any_call(project):
    project.write(SHARED_FILE, "[[broken")

    ran = project.council("review", "app.py")

    assert ran.code == 2
    assert f"{SHARED_FILE} is damaged" in ran.stderr
    assert project.calls() == []


def test_the_digest_changes_only_with_the_dismissals_that_apply(project):
    artifact = read_artifact(WHOLE_FILE, project.repo)
    empty = dismissals_digest(project.repo, artifact)

    add_note(project.repo, "Times are in UTC", None)
    assert dismissals_digest(project.repo, artifact) == empty

    project.write(SHARED_FILE, SAMPLE)
    shared = dismissals_digest(project.repo, artifact)
    assert shared != empty

    project.write(SHARED_FILE, f"# A comment.\n{SAMPLE}")
    assert dismissals_digest(project.repo, artifact) == shared

    with open_memory(project.repo) as store:
        store.add([Memory(kind="dismissed", text="Too slow", reason="It runs once a year")])
    assert dismissals_digest(project.repo, artifact) != shared
    assert dismissals_digest(project.repo, artifact, own=False) == shared
