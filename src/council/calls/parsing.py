"""Reading a model's reply: generous about its form, and strict about what approves."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import ValidationError

from council.calls import prose
from council.calls.final_answer import ReplyText, split_reply, without_thinking
from council.calls.loose_json import Fields, JsonObject, objects_in
from council.core.choices import NO_OPTION, letters, option_named
from council.core.replies import Cross, LookRequest, ModelReply, Review, WrittenFinding
from council.core.reply_fields import (
    as_list,
    as_lookups,
    as_text,
    written_findings,
    written_vote,
)
from council.core.reply_words import Vote, vote_named, withholds_approval
from council.core.text import one_line, printable

Shape = TypeVar("Shape", bound=ModelReply)

_ANSWER_KEYS = ("vote", "final_vote", "verdict", "findings", "stances", "because", "look")
_REVIEW_KEYS = ("summary", "findings", "answer", "reason", "issues")
_MALFORMED = "its JSON was cut off or malformed"
_ECHOED = "it only repeated the artifact or the prompt"
_LONGEST_TITLE, _LONGEST_DETAIL = 160, 4000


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


def parse_review(text: str, options: Sequence[str], given: Sequence[str] = ()) -> Review:
    """`given` holds the texts that the model was sent. What it repeats of them is not its vote."""
    review = Review.model_validate(_VoteReader(text, Review, given).read())
    declined = (review.choice or "").strip().lower() == NO_OPTION
    if options and not declined and option_named(review.choice, options) is None:
        objects = review.vote == "object"
        raise UnfitReplyError(
            f'"choice" must be one of {", ".join(letters(options))} or "{NO_OPTION}"',
            objection=review.copy_with(choice=None) if objects else None,
            is_clear=objects,
            is_attempt=True,
        )
    return review


def parse_cross(text: str, given: Sequence[str] = ()) -> Cross:
    return Cross.model_validate(_VoteReader(text, Cross, given).read())


def parse_look(text: str, given: Sequence[str] = ()) -> LookRequest | None:
    """The request to see more of the tree, if that is the reply's final answer."""
    reply = split_reply(text, Review, _ANSWER_KEYS, given)
    if not reply.answers or not (final := reply.answers[-1]).is_whole:
        return None
    if _vote(final) == "object" or prose.plain_objection(reply.text[final.end :]):
        return None
    lookups = as_lookups(final.fields.get("look"))
    return LookRequest.model_validate({"look": lookups}) if lookups else None


def parse_reply(text: str, shape: type[Shape], given: Sequence[str] = ()) -> Shape:
    """The final answer of a reply that carries no vote, such as the chair's."""
    keys = [name for name, field in shape.model_fields.items() if field.is_required()]
    reply = split_reply(text, shape, keys, given)
    if not reply.answers:
        raise UnfitReplyError(_why_no_answer(reply))
    if not reply.answers[-1].is_whole:
        raise UnfitReplyError(_MALFORMED)
    try:
        return shape.model_validate(reply.answers[-1].fields)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
        raise UnfitReplyError(f"its JSON did not fit ({'; '.join(faults)})") from error


def prose_of(text: str) -> str:
    """What a reply says before its final object."""
    text = without_thinking(text)
    objects = [found for found in objects_in(text) if found.is_whole]
    before = text[: objects[-1].start] if objects else text
    return before.rstrip().removesuffix("```json").strip()


class _VoteReader:
    """An objection counts if it is the final answer. An approval must also be beyond doubt."""

    def __init__(self, text: str, shape: type[Review | Cross], given: Sequence[str]) -> None:
        self._shape = shape
        self._reply = split_reply(text, shape, _ANSWER_KEYS, given)
        self._objecting = [found for found in self._reply.answers if _vote(found) == "object"]

    def read(self) -> Fields:
        if not self._reply.answers:
            raise self._unfit(_why_no_answer(self._reply))
        final = self._reply.answers[-1]
        if final.is_whole and _vote(final) == "object":
            return self._fullest_objection()
        if doubt := self._doubt_about_form(final) or self._doubt_about_approval(final):
            raise self._unfit(doubt)
        return final.fields

    def _doubt_about_form(self, final: JsonObject) -> str | None:
        if not final.is_whole:
            return _MALFORMED
        if final.fields.get("look"):
            return "it asked to see more, where a vote was due"
        if _vote(final) is None:
            written = one_line(as_text(as_list(written_vote(final.fields))), 60)
            found = f'not "{written}"' if written else "and it gave none"
            return f'"vote" must be "approve" or "object", {found}'
        if self._shape is Review and final.fields.keys().isdisjoint(_REVIEW_KEYS):
            return 'it approved with no "summary" and no "findings"'
        return None

    def _doubt_about_approval(self, final: JsonObject) -> str | None:
        reply = self._reply
        if "blocker" in _severities(final.fields):
            return "it approved, yet raised a blocker. A blocker calls for an objection"
        if any(_may_object(found) for found in reply.answers[:-1]):
            return "it gave more than one answer, and they differ"
        if prose.plain_objection(self._own_words()) or "blocker" in _severities(self._strays()):
            return "it objected in its text, yet approved in its JSON"
        if not prose.is_closing_remark(reply.text[final.end :]):
            return "it went on after its approval. The JSON object must end the reply"
        if prose.introduces_a_draft(reply.text[: final.start]):
            return "it gave its approval only as a draft or an example"
        return None

    def _unfit(self, reason: str) -> UnfitReplyError:
        reply = self._reply
        if reply.is_echo and not reply.answers:
            return UnfitReplyError(reason)
        fields = self._objection_fields()
        if fields is None:
            began = reply.answers or reply.had_thinking or not prose.is_junk(reply.prose)
            return UnfitReplyError(reason, is_attempt=bool(began))
        objection = self._objection_from(fields)
        return UnfitReplyError(
            reason, objection=objection, is_clear=self._ends_objecting(), is_attempt=True
        )

    def _objection_fields(self) -> Fields | None:
        """What the reply's JSON holds of an objection. None if nothing in the reply objects."""
        reply = self._reply
        if self._objecting:
            return self._fullest_objection()
        for found in reversed(reply.answers):
            severities = _severities(found.fields)
            is_heavy = "blocker" in severities or ("major" in severities and not _vote(found))
            if is_heavy or withholds_approval(written_vote(found.fields)):
                return found.fields
        last_vote = _vote(reply.answers[-1]) if reply.answers else None
        unsettled = reply.text[reply.answers[-1].end :] if last_vote else reply.prose
        if (
            prose.plain_objection(self._own_words())
            or prose.likely_objection(unsettled)
            or _severities(self._strays()) - {"minor"}
        ):
            return {"findings": written_findings(reply.answers[-1].fields)} if reply.answers else {}
        # The artifact may happen to hold the very objection that the seat means.
        last = max([*reply.answers, *reply.echoes], key=lambda found: found.start, default=None)
        return last.fields if last and _vote(last) == "object" else None

    def _objection_from(self, fields: Fields) -> Review | Cross:
        findings = written_findings(fields) + written_findings(self._strays())
        readable = {key: fields[key] for key in self._shape.model_fields if key in fields}
        readable |= {"vote": "object", "findings": findings}
        objection = self._shape.model_validate(readable)
        names_a_reason = isinstance(objection, Cross) and (objection.because or objection.stances)
        if not names_a_reason and all(found.severity == "minor" for found in objection.findings):
            objection = objection.copy_with(
                findings=[self._as_finding(fields), *objection.findings]
            )
        if isinstance(objection, Review) and not objection.summary:
            return objection.copy_with(summary=objection.findings[0].title)
        return objection

    def _as_finding(self, fields: Fields) -> WrittenFinding:
        """The seat's own text, so that the person sees why it objected."""
        words, text = self._own_words(), printable(self._reply.text).strip()
        headline = (
            fields.get("summary") or prose.plain_objection(words) or prose.likely_objection(words)
        )
        return WrittenFinding(
            severity="major",
            title=one_line(as_text(headline or text), _LONGEST_TITLE) or "The seat objected",
            detail=text if len(text) <= _LONGEST_DETAIL else f"…{text[-_LONGEST_DETAIL:]}",
        )

    def _ends_objecting(self) -> bool:
        reply = self._reply
        if reply.answers and _vote(reply.answers[-1]) == "object":
            return True
        approvals = [found for found in reply.answers if _vote(found) == "approve"]
        last_words = reply.text[approvals[-1].end :] if approvals else reply.prose
        return bool(prose.plain_objection(last_words))

    def _fullest_objection(self) -> Fields:
        """The last one, unless that only repeats the vote of one that has the findings."""
        with_findings = [found for found in self._objecting if written_findings(found.fields)]
        last = self._objecting[-1].fields
        if not with_findings or (self._objecting[-1].is_whole and "findings" in last):
            return last
        return {**last, **with_findings[-1].fields}

    def _own_words(self) -> str:
        reply = self._reply
        summaries = [found.fields.get("summary") for found in reply.answers[-1:]]
        broken = [
            reply.text[found.start : found.end] for found in reply.answers if not found.is_whole
        ]
        return as_text([reply.prose, *summaries, *broken])

    def _strays(self) -> Fields:
        """The findings that stand on their own, as they do after a fault in the JSON."""
        others = (found.fields for found in self._reply.others)
        return {"findings": [f for f in others if "severity" in f and "title" in f]}


def _vote(found: JsonObject) -> Vote | None:
    return vote_named(written_vote(found.fields))


def _may_object(found: JsonObject) -> bool:
    if _vote(found) is not None:
        return _vote(found) == "object"
    has_grounds = _severities(found.fields) - {"minor"} or found.fields.get("because")
    return bool("vote" in found.fields or has_grounds)


def _severities(fields: Fields) -> set[str]:
    return {finding["severity"] for finding in written_findings(fields)}


def _why_no_answer(reply: ReplyText) -> str:
    if reply.echoes or reply.is_echo:
        return _ECHOED
    if not reply.text.strip():
        return "it thought, but gave no answer" if reply.had_thinking else "the reply was empty"
    if reply.others and not reply.others[-1].is_whole:
        return _MALFORMED
    return f"no JSON answer in: {one_line(reply.text, 120)}"
