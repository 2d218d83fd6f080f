"""Separating what a model answered from what it thought, and from what it only repeated."""

import json
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from pydantic import ValidationError

from council.calls.loose_json import Fields, JsonObject, objects_in
from council.core.replies import ModelReply

_THINKING = r"(?:\w{1,10}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)"
_THINKING_TAG = re.compile(
    rf"(?<![`'\"])(?:(?P<opens><{_THINKING}>|\[THINK\]|◁think▷|<\|channel\|>analysis)"
    rf"|</{_THINKING}>|\[/THINK\]|◁/think▷|<\|channel\|>final(?:<\|message\|>)?)(?!`[^`])",
    re.IGNORECASE,
)
_SENTENCE_GOES_ON = re.compile(r" [a-z]|[.,;:)]")
_SHORTEST_QUOTED_LINE = 25
_SHORTEST_ECHOED_PROMPT = 500


@dataclass(frozen=True)
class ReplyText:
    text: str
    """Without its thinking."""
    answers: Sequence[JsonObject]
    """The model's own objects that have a key of the expected shape. The last is the final one."""
    echoes: Sequence[JsonObject]
    """Objects of that shape that it was given, in the artifact or the prompt."""
    others: Sequence[JsonObject]
    prose: str
    """What it says around those objects, less the lines that it was given."""
    had_thinking: bool
    is_echo: bool
    """Nearly all of it is lines that it was given."""


def split_reply(
    reply: str, shape: type[ModelReply], keys: Collection[str], given: Sequence[str]
) -> ReplyText:
    """`keys` are those that mark an object as an answer."""
    text = without_thinking(reply)
    answers, echoes, others = list[JsonObject](), list[JsonObject](), list[JsonObject]()
    planted = [_planted(source, shape, frozenset(keys)) for source in given]
    for found in objects_in(text):
        found = _unwrapped(found, keys)
        if found.fields.keys().isdisjoint(keys):
            others.append(found)
            continue
        essence = _essence(found.fields, shape)
        (echoes if any(essence in known for known in planted) else answers).append(found)
    if answers and answers[-1].is_whole:
        # This also finds an object that the source holds inside a string, or nested very deep.
        final = _squeezed(text[answers[-1].start : answers[-1].end])
        if any(final in _squeezed_source(source) for source in given):
            echoes.append(answers.pop())
    given_lines = [_lines(source) for source in given]

    def is_given(line: str) -> bool:
        return any(line.strip() in lines for lines in given_lines)

    spans = sorted((found.start, found.end) for found in (*answers, *echoes))
    own_lines = [
        line
        for line in _without(text, spans).split("\n")
        if len(line.strip()) < _SHORTEST_QUOTED_LINE or not is_given(line)
    ]
    repeated = sum(len(line) + 1 for line in text.split("\n") if is_given(line))
    return ReplyText(
        text=text,
        answers=answers,
        echoes=echoes,
        others=others,
        prose="\n".join(own_lines),
        had_thinking=text != reply,
        is_echo=repeated > max(_SHORTEST_ECHOED_PROMPT, 0.8 * len(text)),
    )


def without_thinking(reply: str) -> str:
    """Thinking that is never closed runs to the end. Some servers leave out the opening tag."""
    tags = list(_THINKING_TAG.finditer(reply))
    objects = [found for found in objects_in(reply) if found.is_whole] if tags else []
    starts = [found.start for found in objects]
    spans: list[tuple[int, int]] = []
    opened_at: int | None = None
    for tag in tags:
        before = bisect_right(starts, tag.start())
        if before and tag.start() < objects[before - 1].end:
            continue
        if opened_at is not None:
            if not tag["opens"]:
                spans.append((opened_at, tag.end()))
                opened_at = None
        elif _is_mention(tag):
            continue
        elif tag["opens"]:
            opened_at = tag.start()
        elif not spans:
            spans.append((0, tag.end()))
    return _without(reply, spans if opened_at is None else [*spans, (opened_at, len(reply))])


def _is_mention(tag: re.Match[str]) -> bool:
    """As in a review of code that handles <think> tags."""
    follows_a_word = re.search(r"[\w,] \(?\Z", tag.string[max(tag.start() - 3, 0) : tag.start()])
    return bool(follows_a_word and _SENTENCE_GOES_ON.match(tag.string, tag.end()))


def _without(text: str, spans: Sequence[tuple[int, int]]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return "\n".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _unwrapped(found: JsonObject, keys: Collection[str]) -> JsonObject:
    """The answer in {"review": {...}}."""
    if len(found.fields) == 1 and found.fields.keys().isdisjoint(keys):
        (inner,) = found.fields.values()
        if isinstance(inner, dict) and not inner.keys().isdisjoint(keys):
            return replace(found, fields=inner)
    return found


def _essence(fields: Fields, shape: type[ModelReply]) -> str:
    """The same for two objects that differ only in layout, case or fields that are not read."""
    try:
        return _squeezed(shape.model_validate(fields).model_dump_json())
    except ValidationError:
        return _squeezed(json.dumps(fields, sort_keys=True))


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


# Every reply is compared with the whole artifact, which may be large and is read only once.
@lru_cache(maxsize=16)
def _squeezed_source(source: str) -> str:
    return _squeezed(source)


@lru_cache(maxsize=16)
def _lines(source: str) -> frozenset[str]:
    return frozenset(line.strip() for line in source.split("\n"))


@lru_cache(maxsize=16)
def _planted(source: str, shape: type[ModelReply], keys: frozenset[str]) -> frozenset[str]:
    """Every object in `source`, at any depth, that would pass for an answer."""
    nested = (inner for found in objects_in(source) for inner in _nested(found.fields))
    return frozenset(_essence(fields, shape) for fields in nested if not keys.isdisjoint(fields))


def _nested(value: object) -> Iterator[Fields]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _nested(item)
