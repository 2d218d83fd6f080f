"""Artifacts through the command, as far as the seats."""

import os
import re

import pytest

from support.artifacts import PNG
from support.replies import SEATS, objects, seat


def test_bad_input_is_refused_before_any_call(project):
    ran = project.council("review", "app.py", "--context", "nope.md")

    assert ran.code == 2
    assert "does not exist" in ran.stderr
    assert project.calls() == []


def test_standard_input_and_context_reach_the_seats(project):
    ran = project.council(
        "review", "-", "--context", "app.py", "--dry-run", "--json", stdin="piped"
    )

    assert "   1 piped" in ran.json["prefixes"][0]
    assert "sum(numbers)" in ran.json["prefixes"][0]


def test_noise_is_left_out_and_listed(project):
    project.write("poetry.lock", "pinned\n")
    project.write("logo.png", b"\0\1\2")
    assert "nothing is approved" in project.council("review").stderr

    project.write("new.py", "x = 1\n")
    result = project.council("review", "--json").json

    assert [file["path"] for file in result["artifact"]["left_out"]] == ["logo.png", "poetry.lock"]
    assert "pinned" not in project.calls()[0]["prompt"]


def test_paths_narrow_a_range(project):
    project.commit({"a/one.py": "one = 1\n", "b/two.py": "two = 2\n", "c/three.py": "three = 3\n"})

    result = project.council("review", "a", "b", "--commit", "HEAD~..HEAD", "--json").json

    assert [file["path"] for file in result["artifact"]["left_out"]] == ["c/three.py"]
    assert "   1 +two = 2" in project.calls()[0]["prompt"]


def test_source_that_could_not_be_read_is_not_approved(project):
    project.write("new.py", "x = 1\n")
    project.write("packed.js", PNG)

    ran = project.council("review", "--json")

    assert ran.json["verdict"] != "APPROVE"
    assert "packed.js" in ran.json["reason"]


def test_a_repository_whose_path_is_not_utf8_is_reviewed(project):
    project.write("new.py", "x = 1\n")
    project.git("add", "new.py")
    project.write("other.py", "")
    project.repo = project.repo.rename(project.root / os.fsdecode(b"d\xe9p\xf4t"))

    ran = project.council("review", "--staged", "--check", "cat new.py", "--json")

    assert ran.json["verdict"] == "APPROVE"
    assert ran.json["checks"][0]["output"] == "x = 1\n"


@pytest.fixture
def large(project):
    for number in range(10):
        lines = (
            f"value_{number}_{line} = compute({line}, 'some more text')\n" for line in range(2300)
        )
        project.write(f"module_{number}.py", "".join(lines))
    project.write("z.py", "launch_missiles()\n")
    project.seat_agents(agent_settings="max_prompt_bytes = 200000")
    return project


def test_a_defect_on_the_last_line_of_a_megabyte_is_objected_to(large):
    defect = {"severity": "blocker", "title": "Missiles", "quote": "launch_missiles()"}
    large.script(objects(SEATS, defect, when="+launch_missiles"))

    ran = large.council("review", "--json")

    read = "".join(call["prompt"] for call in large.calls(seat="outsider", stage="review"))
    assert ran.code == 11
    assert ran.json["findings"][0]["path"] == "z.py"
    assert max(len(call["prompt"].encode()) for call in large.calls()) <= 200_000
    assert len(re.findall(r"\+value_\d+_\d+ =", read)) == 23_000
    assert ran.stderr.index("Estimated cost") < ran.stderr.index("Round 1")


def test_a_part_that_fails_leaves_the_seat_without_a_vote(large):
    large.script({"seat": "outsider", "when": "This is part 2 ", "exit": 1})

    result = large.council("review", "--json").json

    assert seat(result, "outsider")["vote"] is None
