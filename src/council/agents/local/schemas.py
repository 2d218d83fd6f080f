"""The shapes that decoding is held to. All is bounded, since small models repeat themselves."""

from collections.abc import Sequence
from typing import Any

from council.agents.protocol import Request

Schema = dict[str, Any]

# A quote is chosen from the artifact's own lines, so that it cannot be invented.
_MOST_QUOTABLE_LINES = 400


def schema_for(request: Request) -> Schema | None:
    """None for the stages that answer in prose."""
    known = request.vocabulary
    vote = {"vote": _one_of(["approve", "object"])}
    if known.choices:
        vote["choice"] = _one_of(known.choices)
    ids = _one_of(known.findings or ["F1"])
    most = min(len(known.findings), 4)
    if request.stage == "review":
        quotable = 0 < len(known.lines) <= _MOST_QUOTABLE_LINES
        finding = _object(
            title=_text(200, shortest=40),
            quote=_one_of(known.lines) if quotable else _text(120),
            severity=_one_of(["blocker", "major", "minor"]),
        )
        return _object(findings=_list(finding, 2), summary=_text(160), **vote)
    if request.stage == "cross":
        stance = _object(finding=ids, reason=_text(160), stance=_one_of(["agree", "dispute"]))
        return _object(stances=_list(stance, most), because=_list(ids, most), **vote)
    if request.stage == "chair":
        decision = _object(question=_text(160), recommendation=_text(200), owner=_text(30))
        return _object(summary=_text(400), decisions=_list(decision, 2))
    if request.stage == "stories":
        story = _object(title=_text(100), acceptance=_list(_text(160), 3))
        return _object(stories=_list(story, 4))
    return None


def _object(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _list(items: Schema, most: int) -> Schema:
    return {"type": "array", "items": items, "maxItems": most}


def _one_of(words: Sequence[str]) -> Schema:
    return {"enum": list(words)}


def _text(longest: int, shortest: int = 2) -> Schema:
    return {"type": "string", "pattern": f'^[A-Za-z][^"\\\\\\x00-\\x1f]{{{shortest},{longest}}}$'}
