"""The seat of the agent that runs council: `self`."""

import json
import re
from pathlib import Path

from support.machine import wait_until
from support.model_server import OTHER_FILE
from support.replies import EMPTY_LIST, objects, review

REPLIES = {
    "review": review("object"),
    "cross": {"vote": "object", "stances": []},
    "chair": {"summary": "Mine.", "decisions": []},
}


def test_the_caller_hands_in_its_review_before_it_sees_another_and_then_chairs(project):
    project.script(objects("alpha"))
    seats = ("--seats", "self,alpha", "--perspectives", "none")

    ran = project.council("review", "app.py", *seats, "--json")

    for stage, reply in REPLIES.items():
        turn, has_reviewed = ran.json["turn"], stage != "review"
        assert ran.code == 13
        assert turn["stage"] == stage
        assert (EMPTY_LIST["title"] in Path(turn["prompt"]).read_text()) == has_reviewed
        assert (Path(ran.json["dir"]) / "round1.alpha.md").exists() == has_reviewed

        Path(turn["reply"]).write_text(f"{json.dumps(reply)}\n{turn['marker']}\n")
        ran = project.council("wait", "--json")

    assert ran.code == 11
    assert ran.json["summary"] == "Mine."


def test_the_progress_shows_the_caller_no_vote_before_its_own(project):
    project.script(objects("alpha"))
    project.council("review", "app.py", "--seats", "self,alpha", "--perspectives", "none")

    def alphas_ending():
        progress = project.council("wait").stdout
        return re.search(r"alpha \(alpha\): (done|object)", progress)

    shown = wait_until(alphas_ending)[1]
    project.council("cancel")

    assert shown == "done"


def test_the_caller_is_shown_the_tree_and_can_look_things_up(project):
    project.commit(OTHER_FILE)
    seats = ("--seats", "self,alpha", "--perspectives", "none")
    first = project.council("review", "app.py", *seats, "--json").json["turn"]
    tree = re.search(r"The tree under review is in (\S+)\.", Path(first["prompt"]).read_text())[1]

    Path(first["reply"]).write_text(f'{{"look": [{{"path": "other.py"}}]}}\n{first["marker"]}\n')
    second = project.council("wait", "--json").json["turn"]
    shown, in_the_tree = Path(second["prompt"]).read_text(), Path(tree, "other.py").read_text()
    Path(second["reply"]).write_text(f"{json.dumps(review('approve'))}\n{second['marker']}\n")
    ran = project.council("wait")

    assert in_the_tree == OTHER_FILE["other.py"]
    assert in_the_tree in shown
    assert ran.code == 0
