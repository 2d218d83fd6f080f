"""Taking authors' names out of what round 2 shows."""

import re
from collections.abc import Collection

from council.core.findings import Claim, Finding

_MODEL_NAMES = ("Claude", "Anthropic", "ChatGPT", "GPT", "OpenAI", "Codex", "Gemini", "DeepSeek")
_STAND_IN = "[a reviewer]"
_SHORTEST_TELLING_NAME = 4


class Anonymiser:
    """Seats are told not to say who they are. This is for those that do.

    A `telling` name is removed wherever it stands, unless the material under review uses the same
    word: a finding about an `executor` must still make sense. That name, and any `ordinary` word
    such as a perspective called "security", goes only where it introduces a speaker.
    """

    def __init__(self, telling: Collection[str], ordinary: Collection[str], material: str) -> None:
        lowered = material.lower()
        names = {*telling, *_MODEL_NAMES}
        always = {
            name
            for name in names
            if len(name) >= _SHORTEST_TELLING_NAME and name.lower() not in lowered
        }
        anyone = _any_of({name for name in (*names, *ordinary) if len(name) > 2})
        self._names = re.compile(
            rf"(?<![A-Za-z0-9])(?:{_any_of(always)})(?![A-Za-z0-9])"
            rf"|\b(?:as|I am|I'm) (?:the |an? )?(?:{anyone})(?=[,.:;]| I\b)"
            rf"|\b(?:{anyone})(?:'s)? (?:seat|perspective|reviewer|review|lens|here)\b",
            re.IGNORECASE,
        )

    def text(self, text: str) -> str:
        return self._names.sub(_STAND_IN, text)

    def finding(self, finding: Finding) -> Finding:
        members = [claim.copy_with(**self._wording(claim)) for claim in finding.members]
        return finding.copy_with(**self._wording(finding), members=members)

    def _wording(self, source: Claim | Finding) -> dict[str, str]:
        fields = {"title": source.title, "detail": source.detail, "fix": source.fix}
        if source.evidence != "quoted":
            fields["quote"] = source.quote
        return {name: self.text(text) for name, text in fields.items() if text}


def _any_of(names: Collection[str]) -> str:
    longest_first = sorted(names, key=lambda name: (-len(name), name))
    return "|".join(re.escape(name).replace(r"\-", "[- ]") for name in longest_first) or "(?!)"
