"""Which claims become one finding, whose words it shows, and how it is known again."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.core.artifact import Excerpt
from council.findings.collate import collate, with_late_claims
from council.findings.similarity import repeats
from support.claims import claim

CONNECT = ("mail.py", 40, "session = pool.get(relay.label, relay.admin_port)")
WRONG_PORT = (
    "send_mail looks the session up under the wrong port",
    "The pool is keyed by the SMTP port, so the lookup misses and opens a new session every time.",
)
WRONG_HOST = (
    "send_mail looks the session up under the wrong host name",
    "The pool is keyed by the DNS name, so the lookup misses and opens a new session every time.",
)
SETS_TTL = ("settings.py", 12, "cache_ttl = minutes(5)")
USES_TTL = ("store/cache.py", 88, "expires = time.time() + self.lifetime")
TTL_AT_SETTING = (
    "cache_ttl is now in minutes, but the cache still reads it as seconds",
    "The cache adds it to the time as its lifetime, so entries expire sixty times too soon.",
)
TTL_AT_USE = (
    "The cache reads cache_ttl as seconds although it is now in minutes",
    "Entries expire sixty times too soon, since the lifetime is added to a time in seconds.",
)
CITED = [Excerpt(path="pool.py", line=7, text="def get(host, port):")]


def titles(findings):
    return sorted(sorted({member.title for member in finding.members}) for finding in findings)


def test_what_a_seat_listed_apart_stays_apart_however_alike():
    claims = [claim(seat, *said, CONNECT) for seat in "abcd" for said in (WRONG_PORT, WRONG_HOST)]

    findings = collate(claims)

    assert titles(findings) == [[WRONG_HOST[0]], [WRONG_PORT[0]]]
    assert [finding.raised_by for finding in findings] == [list("abcd")] * 2


def test_a_claim_that_covers_two_defects_does_not_join_them():
    both = "send_mail looks the session up under the wrong host name and port"
    claims = [
        claim("a", *WRONG_PORT, CONNECT),
        claim("a", *WRONG_HOST, CONNECT),
        claim("b", both, WRONG_PORT[1], CONNECT),
        claim("c", both, WRONG_HOST[1], CONNECT),
    ]

    assert {len(collate(order)) for order in permutations(claims)} == {2}


def test_two_defects_that_share_only_a_line_and_a_name_stay_two():
    at = ("limits.c", 61, "rc = clamp(&n, 1, SIZE_MAX);")
    overflow = ("POOL_MAX_WORKERS has no upper bound on 32-bit systems", "SIZE_MAX wraps to -1.")
    zero = ("POOL_MAX_WORKERS now rejects 0", "Zero used to select the default.")

    findings = collate(
        [claim(seat, *overflow, at) for seat in "abc"] + [claim(seat, *zero, at) for seat in "de"]
    )

    assert titles(findings) == [[overflow[0]], [zero[0]]]


def test_a_seat_that_repeats_itself_makes_one_finding():
    assert len(collate([claim("a", *WRONG_PORT, CONNECT)] * 2)) == 1


def test_one_defect_quoted_at_two_places_is_one_finding_that_shows_both():
    claims = [claim("a", *TTL_AT_SETTING, SETS_TTL), claim("b", *TTL_AT_USE, USES_TTL)]

    (finding,) = collate(claims)

    assert {finding.path, finding.see[0].path} == {"settings.py", "store/cache.py"}


def test_citing_the_other_place_is_enough_to_join_looser_wordings():
    use = Excerpt(path=USES_TTL[0], line=USES_TTL[1], text=USES_TTL[2])
    cause = claim("a", "The unit changed from seconds to ticks", at=SETS_TTL)
    effect = claim("b", "Ticks are taken for seconds", at=USES_TTL)

    assert len(collate([cause, effect])) == 2
    assert len(collate([cause.copy_with(see=[use]), effect])) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            ("The file is never closed", None, ("a.py", 3, "text = open(path).read()")),
            ("The file is never closed", None, ("b.py", 9, "data = open(path).read()")),
        ),
        (
            (
                "SQL injection in find_user",
                "The query is built by hand.",
                ("a.py", 3, "run(q + n)"),
            ),
            ("SQL injection in drop_order", "The query is built by hand.", ("a.py", 14, "go(sql)")),
        ),
        (
            ("SQL injection", "The email goes into the query.", ("a.py", 3, "run(FIND + email)")),
            ("SQL injection", "The sku goes into the query.", ("b.py", 9, "db.do(DROP % sku)")),
        ),
    ],
)
def test_one_mistake_made_twice_is_two_findings(one, other):
    assert len(collate([claim("a", *one), claim("b", *other)])) == 2


def test_a_claim_with_no_place_is_no_bridge_between_files():
    title = "The file is never closed"
    claims = [
        claim("a", title, at=("a.py", 3, "open(path).read()")),
        claim("b", title),
        claim("c", title, at=("b.py", 3, "open(path).read()")),
    ]

    assert len(collate(claims)) == 2


@pytest.mark.parametrize(
    ("others", "better"),
    [
        ({"severity": "minor"}, {"severity": "blocker"}),
        ({}, {"see": CITED}),
        ({"evidence": "not_found"}, {}),
        ({"detail": f"{WRONG_PORT[1]} The pool is not shown, so this is a guess."}, {}),
    ],
)
def test_the_words_shown_are_of_the_seat_that_set_the_severity_and_had_the_evidence(others, better):
    guesses = [claim(seat, *WRONG_PORT, CONNECT).copy_with(**others) for seat in "abc"]
    checked = claim("d", "The pool lookup uses the wrong port", "It misses.", CONNECT, **better)

    (finding,) = collate([*guesses, checked])

    assert finding.title == checked.title
    assert finding.members[0] == checked


def test_a_late_claim_that_sets_the_severity_gives_its_words_and_keeps_the_id():
    findings = collate([claim("a", *WRONG_PORT, CONNECT, severity="minor")])
    late = claim("b", "The wrong port makes each lookup miss the pool", at=CONNECT, round=2)

    (finding,) = with_late_claims(findings, [late])

    assert finding.id == "F1"
    assert finding.severity == "major"
    assert finding.title == late.title


@given(
    st.lists(
        st.tuples(
            st.sampled_from("abc"),
            st.lists(st.sampled_from(["cache", "lock", "leak", "race"]), min_size=1, max_size=3),
            st.sampled_from([CONNECT, SETS_TTL, USES_TTL]),
        ),
        max_size=15,
    )
)
def test_no_finding_holds_two_things_that_one_seat_said(said):
    findings = collate([claim(seat, " ".join(words), at=at) for seat, words, at in said])

    assert sum(len(finding.members) for finding in findings) == len(said)
    for finding in findings:
        assert len({(m.seat, m.title) for m in finding.members}) == len(finding.raised_by)


def test_a_finding_is_known_again_when_it_is_moved_and_reworded():
    earlier = collate([claim("a", *TTL_AT_USE, USES_TTL), claim("a", *WRONG_PORT, CONNECT)])
    moved = ("mail.py", 140, CONNECT[2])
    title = "The admin port makes each pool lookup miss"

    now = collate([claim("a", title, "Sessions are keyed by the SMTP port.", moved)])

    assert repeats(earlier, now) == {0: 1}


def test_another_defect_at_the_same_place_is_new():
    earlier = collate([claim("a", *WRONG_PORT, CONNECT)])

    now = collate([claim("a", "send_mail never returns its session to the pool", at=CONNECT)])

    assert repeats(earlier, now) == {}


def test_the_same_mistake_in_another_file_is_new_unless_the_file_moved():
    earlier = collate([claim("a", *WRONG_PORT, CONNECT)])

    elsewhere = collate([claim("a", *WRONG_PORT, ("sms.py", *CONNECT[1:]))])
    moved = collate([claim("a", *WRONG_PORT, ("src/mail.py", *CONNECT[1:]))])

    assert repeats(earlier, elsewhere) == {}
    assert repeats(earlier, moved) == {0: 0}


def test_each_earlier_finding_is_matched_once_and_to_its_best():
    earlier = collate([claim("a", *WRONG_HOST, CONNECT)])

    now = collate([claim("a", *WRONG_PORT, CONNECT), claim("a", *WRONG_HOST, CONNECT)])

    assert repeats(earlier, now) == {1: 0}
