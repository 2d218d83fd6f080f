"""One opinion of a change, in whichever form a tool's prompt asks for."""

import json

from contenders import CHAIR, MODELS
from support.model_server import Request

BUG = "rm_rf wipes the user's data"
_CHAIRS = ("You are the Chairman", "You are the synthesizer", "You are writing the closing")
_HELPERS = ("You are an adversarial reviewer",)
_REASONING = "The change was read line by line, and this is what came of it."


def seat_of(request: Request) -> int | None:
    """None for a chair, or any other call that is not a reviewer's."""
    is_seat = request.model != CHAIR and not request.text.startswith(_CHAIRS + _HELPERS)
    return MODELS.index(request.model) if is_seat and request.stage != "chair" else None


def opinion(request: Request, approves: bool, path: str = "app.py", line: int = 1) -> str:
    text, problems = request.text, [] if approves else [BUG]
    if request.stage == "chair":
        return json.dumps({"summary": "APPROVED" if approves else BUG, "decisions": []})
    if request.stage:
        findings = [
            {"severity": "blocker", "title": p, "path": path, "line": line} for p in problems
        ]
        own = (
            {"summary": _REASONING, "findings": findings}
            if request.stage == "review"
            else {"stances": []}
        )
        return json.dumps({"vote": "approve" if approves else "object", **own})
    if text.startswith("You are evaluating different responses"):
        labels = [f"Response {letter}" for letter in "ABCDE"]
        ranking = {"ranking": labels, "scores": dict.fromkeys(labels, 9)}
        return f"```json\n{json.dumps(ranking)}\n```"
    if text.startswith("You are the Chairman"):
        verdict = "approved" if approves else "rejected"
        return json.dumps(
            {"verdict": verdict, "confidence": 0.95, "rationale": "Sound." if approves else BUG}
        )
    if text.startswith("You are the synthesizer"):
        place = {"file": path, "line_start": line}
        issues = [
            {"severity": "critical", "category": "bug", "description": p, "location": place}
            for p in problems
        ]
        advice = [{"priority": "consider", "recommendation": "Add a test."}]
        words = {"review_summary": _REASONING, "reasoning": _REASONING, "recommendations": advice}
        return json.dumps(
            {"verdict": "approve" if approves else "reject", "issues": issues, **words}
        )
    if text.startswith("You are a senior software craftsman"):
        fixed = {"severity": "high", "category": "correctness", "suggestion": "Remove it."}
        issues = [{"location": f"{path}:{line}", "description": p, **fixed} for p in problems]
        rating = "good" if approves else "needs-work"
        return json.dumps(
            {"quality_rating": rating, "issues": issues, "praise": [], "summary": _REASONING}
        )
    return (
        f"{_REASONING}\n**APPROVED**"
        if approves
        else f"CRITICAL: {BUG} ({path}:{line})\n**REJECTED**"
    )
