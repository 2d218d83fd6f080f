"""The seat of the agent that runs council: `self`."""

import json
from pathlib import Path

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
