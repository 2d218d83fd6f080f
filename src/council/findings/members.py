"""What a finding takes from the claims that were merged into it."""

import re
from collections.abc import Iterable, Sequence

from council.core.artifact import Excerpt
from council.core.findings import MOST_EXCERPTS, Claim, Finding
from council.core.replies import SEVERITIES, Severity
from council.findings.quote_search import bare
from council.findings.similarity import are_far_apart

EVIDENCE_ORDER = ("quoted", "none", "not_found")

_ADMITS_A_GUESS = re.compile(
    r"\b(?:not (?:shown|visible)|un(?:confirmed|verified)|presumably|I (?:assume|guess|suspect)"
    r"|(?:can|could|did) ?(?:not|n?\Wt) (?:see|check|confirm|verify))\b",
    re.IGNORECASE,
)


def new_finding(claims: Sequence[Claim], name: str = "") -> Finding:
    severity = worst(claim.severity for claim in claims)
    return Finding.model_validate({"id": name, "severity": severity, **_fields(claims)})


def with_members(finding: Finding, added: Sequence[Claim], severity: Severity) -> Finding:
    return finding.copy_with(severity=severity, **_fields([*finding.members, *added]))


def worst(severities: Iterable[Severity]) -> Severity:
    return min(severities, key=SEVERITIES.index)


def _fields(claims: Sequence[Claim]) -> dict[str, object]:
    """Of claims that are equally fit to be shown, the first is."""
    members = sorted(claims, key=_unfitness)
    # The shown wording may lack the place or the quote that another member gave.
    anchor = min(members, key=lambda claim: (claim.evidence != "quoted", claim.path is None))
    return {
        **members[0].model_dump(include={"title", "detail", "fix"}),
        **anchor.model_dump(include={"path", "line", "quote", "evidence"}),
        "see": _other_code(members, anchor),
        "raised_by": list(dict.fromkeys(claim.seat for claim in claims)),
        "members": members,
    }


def _unfitness(claim: Claim) -> tuple[int, bool, bool, int, bool]:
    """The words shown are those that set the severity, from a seat that looked at the code."""
    return (
        SEVERITIES.index(claim.severity),
        claim.evidence == "not_found",
        not claim.see,
        EVIDENCE_ORDER.index(claim.evidence),
        bool(_ADMITS_A_GUESS.search(claim.detail or "")),
    )


def _other_code(members: Sequence[Claim], anchor: Claim) -> list[Excerpt]:
    """What the members cite, then the other places that they quote, so that none is hidden."""
    cited = [excerpt for claim in members for excerpt in claim.see]
    quoted = [
        Excerpt(path=claim.path, line=claim.line, text=bare(claim.quote), reason="also quoted")
        for claim in members
        if claim.evidence == "quoted" and claim.path and claim.line and claim.quote
        if are_far_apart(claim, anchor)
    ]
    excerpts: list[Excerpt] = []
    for excerpt in [*cited, *quoted]:
        if not any(kept.holds(excerpt.path, excerpt.line) for kept in excerpts):
            excerpts.append(excerpt)
    return excerpts[:MOST_EXCERPTS]
