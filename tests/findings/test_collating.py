"""Merging claims into findings, ranking them, and checking their figures."""

from hypothesis import given
from hypothesis import strategies as st

from council.core.findings import Claim
from council.findings.collate import collate
from council.findings.figures import unbacked

titles = st.lists(
    st.sampled_from(["cache", "lock", "null", "leak", "race", "retry", "token", "parse"]),
    min_size=1,
    max_size=4,
)


@given(st.lists(st.tuples(st.sampled_from("abc"), titles), max_size=20))
def test_merging_keeps_every_claim_and_shows_one_of_them(said):
    claims = [Claim(seat=seat, title=" ".join(words)) for seat, words in said]

    findings = collate(claims)

    kept = [(claim.seat, claim.title) for finding in findings for claim in finding.members]
    assert sorted(kept) == sorted((claim.seat, claim.title) for claim in claims)
    for finding in findings:
        assert finding.title in [member.title for member in finding.members]
        assert len(finding.raised_by) == len(set(finding.raised_by))


def test_two_defects_on_one_line_stay_two():
    place = {
        "path": "db.py",
        "line": 4,
        "quote": 'db.execute(f"SELECT * FROM t WHERE id={id}")',
        "evidence": "quoted",
    }
    claims = [
        Claim(seat="a", title="SQL injection through the interpolated id", **place),
        Claim(seat="b", title="Selecting every column wastes bandwidth", **place),
    ]

    assert len(collate(claims)) == 2


def test_families_outrank_seats_and_seats_outrank_repetition():
    def claims(title, *who):
        return [Claim(seat=seat, family=family, title=title) for seat, family in who]

    findings = collate(
        claims("socket timeout missing", ("a", "x"), ("a", "x"), ("a", "x"))
        + claims("cache never evicted", ("a", "x"), ("b", "x"))
        + claims("password logged plainly", ("a", "x"), ("c", "y"))
    )

    assert [finding.title.split()[0] for finding in findings] == ["password", "cache", "socket"]


def test_a_figure_is_backed_whatever_its_spelling():
    assert unbacked(["30 seconds, $5 and 40% on line 12"], ["timeout = 30s"]) == ["$5", "40%"]
