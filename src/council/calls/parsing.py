"""Finding the one JSON object that counts in a model's reply."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from pydantic import ValidationError

from council.core.choices import NO_OPTION, letters, option_named
from council.core.replies import Cross, LookRequest, ModelReply, Review
from council.core.text import one_line

Shape = TypeVar("Shape", bound=ModelReply)

_OPENING = re.compile(r'\{\s*"[^"\n]{1,80}"\s*:')
_DECODER = json.JSONDecoder(strict=False)  # Models put real line breaks in strings.
# The decoder's errors cost time in proportion to their offset, so it is given a slice.
_WINDOWS = (4096, 65536, 1024 * 1024)


class UnfitReplyError(Exception):
    """The reply is no answer. The message says why, to the model and to the person."""

    def __init__(
        self,
        reason: str,
        *,
        objection: Review | Cross | None = None,
        is_clear: bool = False,
        is_attempt: bool = False,
    ) -> None:
        super().__init__(reason)
        self.objection = objection
        """What stands if the reply is not repaired."""
        self.is_clear = is_clear
        """It plainly objected, so a repair may improve the objection but cannot withdraw it."""
        self.is_attempt = is_attempt
        """It began a real review whose vote cannot be told, so no other agent may vote instead."""


@dataclass(frozen=True)
class _Candidate:
    start: int
    fields: object | None
    """None when the object is broken or cut off."""


def parse_reply(text: str, shape: type[Shape], given: Sequence[str] = ()) -> Shape:
    """The last object of that shape which is not an echo of a text that the model was `given`."""
    if not text.strip():
        raise UnfitReplyError("the reply was empty")
    problems = []
    for candidate in reversed(list(_candidates(text))):
        if candidate.fields is None:
            if _is_abandoned_answer(text[candidate.start :], shape, given):
                # An earlier object would be a draft, not the answer.
                raise UnfitReplyError("its JSON was cut off or malformed")
            continue
        try:
            reply = _validate(candidate.fields, shape)
        except ValidationError as error:
            problems.append(_describe(error))
            continue
        if not any(_essence(reply) in _planted(source, shape) for source in given):
            return reply
        problems.insert(0, "it only repeated the artifact or the prompt")
    raise UnfitReplyError(problems[0] if problems else f"no JSON object in: {one_line(text, 120)}")


def parse_review(text: str, options: Sequence[str], given: Sequence[str] = ()) -> Review:
    review = parse_reply(text, Review, given)
    declined = (review.choice or "").strip().lower() == NO_OPTION
    if options and not declined and option_named(review.choice, options) is None:
        allowed = ", ".join(letters(options))
        raise UnfitReplyError(f'"choice" must be one of {allowed} or "{NO_OPTION}"')
    return review


def parse_cross(text: str, given: Sequence[str] = ()) -> Cross:
    return parse_reply(text, Cross, given)


def parse_look(text: str, given: Sequence[str] = ()) -> LookRequest | None:
    """The request to see more of the tree, if that is the reply's final answer."""
    objects = list(_candidates(text))
    try:
        return parse_reply(text[objects[-1].start :], LookRequest, given) if objects else None
    except UnfitReplyError:
        return None


def prose_of(text: str) -> str:
    """What a reply says before its final object."""
    objects = [found for found in _candidates(text) if found.fields is not None]
    before = text[: objects[-1].start] if objects else text
    return before.rstrip().removesuffix("```json").strip()


def _candidates(text: str) -> Iterator[_Candidate]:
    position = 0
    while opening := _OPENING.search(text, position):
        fields, length = _decode(text, opening.start())
        yield _Candidate(opening.start(), fields)
        position = opening.start() + length


def _decode(text: str, start: int) -> tuple[object | None, int]:
    """The object at `start` and its length; or None, and how far the text was sound."""
    sound = 1
    for window in _WINDOWS:
        try:
            return _DECODER.raw_decode(text[start : start + window])
        except json.JSONDecodeError as error:
            sound = max(error.pos, 1)
            ran_out = error.msg.startswith("Unterminated") or error.pos > window - 10
            if not ran_out or start + window >= len(text):
                break
        except (RecursionError, ValueError):
            return None, window
    return None, sound


def _is_abandoned_answer(rest: str, shape: type[ModelReply], given: Sequence[str]) -> bool:
    opening = rest[:200]
    key = opening.split('"')[1].lower()
    first_line = opening.splitlines()[0].strip()
    quoted = len(first_line) > 20 and any(first_line in source for source in given)
    return key in shape.model_fields and not quoted


def _validate(fields: object, shape: type[Shape]) -> Shape:
    # Through UTF-8, which replaces the half surrogate pairs that JSON escapes can spell.
    encoded = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
    return shape.model_validate_json(encoded)


def _essence(reply: ModelReply) -> str:
    return "".join(reply.model_dump_json().casefold().split())


@lru_cache(maxsize=16)
def _planted(source: str, shape: type[ModelReply]) -> frozenset[str]:
    """Every object in `source`, at any depth, that would pass for a reply."""
    required = {name for name, field in shape.model_fields.items() if field.is_required()}
    lowered = source.lower()
    if not all(f'"{name}"' in lowered for name in required):
        return frozenset()
    planted = set()
    for opening in _OPENING.finditer(source):
        fields, _ = _decode(source, opening.start())
        try:
            planted.add(_essence(_validate(fields, shape)))
        except ValidationError:
            continue
    return frozenset(planted)


def _describe(error: ValidationError) -> str:
    problems = [
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:3]
    ]
    return f"its JSON did not fit ({'; '.join(problems)})"
