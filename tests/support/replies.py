"""Replies and rules for the scripted agents."""

SEATS = ["contrarian", "first-principles", "expansionist", "outsider", "executor"]
APP = """\
def average(numbers):
    total = sum(numbers)
    return total / len(numbers)


def save(path, text):
    open(path, "w").write(text)
"""
EMPTY_LIST = {
    "severity": "blocker",
    "title": "average divides by zero for an empty list",
    "detail": "len(numbers) is 0, so ZeroDivisionError is raised.",
    "path": "app.py",
    "line": 3,
    "quote": "return total / len(numbers)",
}
OPEN_FILE = {
    "severity": "major",
    "title": "save never closes its file handle",
    "path": "app.py",
    "line": 7,
    "quote": 'open(path, "w").write(text)',
}


def review(vote, *findings, **more):
    return {"vote": vote, "summary": f"I {vote}.", "findings": list(findings), **more}


def objects(seats, *findings, **conditions):
    """The rule that makes those seats object in round 1."""
    reply = review("object", *(findings or [EMPTY_LIST]))
    return {"stage": "review", "seat": seats, "reply": reply, **conditions}


def stance(seats, finding, position, vote="approve", because=()):
    stances = [{"finding": finding, "stance": position, "reason": f"I {position}."}]
    reply = {"vote": vote, "because": list(because), "stances": stances}
    return {"stage": "cross", "seat": seats, "reply": reply}


def chair(**fields):
    return {"stage": "chair", "reply": {"summary": "In short.", "decisions": [], **fields}}


def seat(result, name):
    return next(seat for seat in result["seats"] if seat["name"] == name)


def cross(seats, vote, **fields):
    """The rule that gives those seats' reply in round 2."""
    return {"stage": "cross", "seat": seats, "reply": {"vote": vote, "stances": [], **fields}}


def looks(seats, *requests, **conditions):
    """The rule that makes those seats ask to see more, once each unless `conditions` differ."""
    unless = {"unless": "# What you asked to see"}
    return {"stage": "review", "seat": seats, "reply": {"look": requests}, **unless, **conditions}
