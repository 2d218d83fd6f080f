"""A seat asks for a file, some lines or a search, and is called again with the results."""

from collections import Counter

import pytest

from support.machine import finish, wait_until
from support.replies import APP, SEATS, cross, looks, objects
from support.reviews import convene, last_prompt, seat_of

NOTES = "".join(f"note number {number}\n" for number in range(1, 41))
ALWAYS = {"unless": "No look-up is left"}


@pytest.fixture(autouse=True)
def notes(project):
    project.commit({"docs/notes.txt": NOTES})


def served(project, seat="outsider", **wanted):
    return last_prompt(project, seat=seat, **wanted).partition("# What you asked to see")[2]


def test_a_seat_is_called_again_with_its_prompt_and_then_the_results(project):
    lines, search = {"path": "docs/notes.txt", "lines": [10, 12]}, {"search": "number 33"}

    result = convene(project, looks("outsider", lines, search))

    first, second = project.calls(seat="outsider")
    assert second["prompt"].startswith(first["prompt"])
    assert "note number 12" in served(project)
    assert "note number 13" not in served(project)
    assert "docs/notes.txt:33: note number 33" in served(project)
    assert seat_of(result, "outsider").read == ["docs/notes.txt"]
    assert result.usage.calls == 6
    assert result.tally.approve == 5


def test_a_search_is_taken_as_written(project):
    convene(project, looks("outsider", {"search": "numbers) "}, {"search": "note.number"}))

    assert served(project).count(": 0 lines") == 2


def test_a_search_with_a_path_is_of_that_path(project):
    convene(project, looks("outsider", {"search": "number", "path": "docs"}))

    assert "note number 40" in served(project)
    assert "app.py" not in served(project)


def test_a_seat_can_look_in_round_2(project):
    looking = looks("outsider", {"path": "docs/notes.txt"}, stage="cross")

    result = convene(project, objects("contrarian"), looking, cross("outsider", "object"))

    assert "note number 40" in served(project, stage="cross")
    assert seat_of(result, "outsider").vote == "object"


def test_what_is_served_is_the_tree_under_review(project):
    reviewed = project.commit({"app.py": APP + "# More\n"})
    project.commit({"docs/notes.txt": "written later\n"})
    looking = looks("outsider", {"path": "docs/notes.txt"}, {"search": "later"})

    convene(project, looking, file=None, commit=reviewed)

    assert "note number 40" in served(project)
    assert "written later" not in served(project)


def test_nothing_outside_that_tree_is_served(project):
    outside = project.root / "outside.txt"
    outside.write_text("PRIVATE outside\n")
    (project.repo / "link").symlink_to(outside)
    (project.repo / "up").symlink_to(project.root)
    project.commit({".gitignore": "ignored.txt\n", "ignored.txt": "PRIVATE ignored\n"})
    project.git("config", "some.value", "PRIVATE config")
    project.write(".council/runs/old/note.md", "PRIVATE run\n")
    paths = ["ignored.txt", ".git/config", "link", "up/outside.txt", "../outside.txt", str(outside)]
    requests = [{"path": path} for path in (*paths, ".council/runs/old/note.md")]

    convene(project, looks("outsider", *requests, {"search": "RIVATE"}))

    assert served(project).count("## ") == 8
    assert "PRIVATE" not in served(project)


def test_credentials_are_masked_and_cannot_be_spelled_out_by_searching(project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    project.commit({"deploy.txt": f"token = {token}\n"})

    convene(project, looks("outsider", {"path": "deploy.txt"}, {"search": token[:9]}))

    assert "token = " in served(project)
    assert token[4:16] not in served(project)
    assert f'"{token[:9]}": 0 lines' in served(project)


@pytest.mark.parametrize(("arguments", "calls"), [({}, 4), ({"lookups": 1}, 2)])
def test_look_ups_are_limited(project, arguments, calls):
    result = convene(project, looks("outsider", {"search": "note"}, **ALWAYS), **arguments)

    assert len(project.calls(seat="outsider")) == calls
    assert result.tally.approve == 5


def test_a_request_is_never_a_vote(project):
    insistent = {"stage": "review", "reply": {"vote": "approve", "look": [{"search": "note"}]}}

    result = convene(project, insistent, lookups=1)

    assert result.verdict == "BLOCKED"
    assert result.tally.approve == 0


def test_without_look_ups_a_seat_is_told_that_it_sees_only_the_prompt(project):
    convene(project, lookups=0)

    assert "You can see only this prompt" in last_prompt(project)
    assert '"look"' not in last_prompt(project)


def test_results_shrink_to_fit_a_small_agent(project):
    project.commit({"big.txt": "a line of some length\n" * 20_000})
    project.seat_agents(agent_settings="max_prompt_bytes = 16000")

    result = convene(project, looks("outsider", {"path": "big.txt"}, **ALWAYS))

    assert max(len(call["prompt"].encode()) for call in project.calls()) <= 16_000
    assert "did not fit. Ask again from line" in served(project)
    assert result.tally.approve == 5


def test_look_ups_share_the_seats_deadline(project):
    slow = looks("outsider", {"search": "note"}, sleep=2, **ALWAYS)

    result = convene(project, slow, timeout=5, replace=False)

    assert "timed out" in seat_of(result, "outsider").missing


def test_look_ups_count_against_max_cost(project):
    project.seat_agents(agent_settings="price = {input = 1000, output = 0}")
    without = convene(project).usage.cost_usd

    looking = looks(SEATS, {"search": "note"}, **ALWAYS)
    result = convene(project, looking, max_cost=without * 2, fresh=True)

    assert result.over_budget
    assert without < result.usage.cost_usd <= without * 2


def test_a_kill_after_a_request_resumes_without_repeating_it(project):
    hanging = {"seat": "outsider", "when": "note number 40", "sleep": 300, "times": 1}
    project.script(looks("outsider", {"path": "docs/notes.txt"}), hanging)
    process = project.start("review", "app.py")
    wait_until(lambda: len(project.calls(seat="outsider")) == 2)
    wait_until(lambda: len(list(project.repo.glob(".council/runs/*/calls/*.sealed"))) == 5)
    process.kill()
    finish(process)
    project.write("docs/notes.txt", "edited meanwhile\n")

    ran = project.council("resume")

    _, cut_short, repeated = project.calls(seat="outsider")
    assert ran.code == 0
    assert repeated["prompt"] == cut_short["prompt"]
    assert Counter(call["seat"] for call in project.calls()) == Counter([*SEATS, *["outsider"] * 2])
