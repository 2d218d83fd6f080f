"""Quotes and cited places, checked against the tree under review."""

import shutil

import pytest

from council.artifacts.sources import Source, read_artifact
from council.core.artifact import Artifact, Excerpt
from council.findings.quotes import QuoteFinder
from support.claims import claim
from support.replies import APP, EMPTY_LIST, SEATS, objects

REPORT = """\
from app import average


def mean_price(orders):
    prices = [order.price for order in orders]

    return average(prices)
"""
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def quotes(machine):
    """For a commit that changes app.py, and that is no longer the one checked out."""
    machine.commit({"app.py": "", "shop/report.py": REPORT, ".gitignore": "private.txt\n"})
    machine.write("private.txt", "the combination of the safe\n")
    (machine.repo / "link.txt").symlink_to("private.txt")
    machine.commit({"keys.py": f'TOKEN = "{TOKEN}"\n'})
    reviewed = machine.commit({"app.py": APP})
    machine.commit({"shop/report.py": "written_after_the_commit = True\n"})
    return QuoteFinder(read_artifact(Source(commit=reviewed), machine.repo), [], machine.repo)


def check(quotes, **fields):
    return quotes.check_all([claim("a", "A defect", **fields)])[0]


def cited(quotes, path, line):
    return check(quotes, see=[Excerpt(path=path, line=line, text="")]).see


def test_a_quote_is_found_however_it_was_copied(quotes):
    copies = [
        "prices = [order.price for order in orders]",
        "  5     prices = [order.price for order in orders]\n  6\n  7     return average(prices)",
        "5: prices = [order.price for order in orders]\n6:\n7: return average(prices)",
        "5\t    prices = [order.price for order in orders]",
        "shop/report.py:5:    prices = [order.price for order in orders]",
        "```python\nprices = [order.price for order in orders]\n```",
        "prices = [order.price ... return average(prices)",
    ]
    paths = [
        "shop/report.py",
        "report.py",
        "b/shop/report.py",
        "/tmp/x/shop/report.py",
        "no.py",
        None,
    ]
    claims = [claim("a", "A defect", quote=quote, path=path) for quote in copies for path in paths]

    checked = quotes.check_all(claims)

    assert {(c.evidence, c.path, c.line) for c in checked} == {("quoted", "shop/report.py", 5)}


def test_a_quote_from_the_diff_keeps_its_number_and_marker(quotes):
    checked = check(quotes, quote="   2 +    total = sum(numbers)\n   3 +    return total", line=9)

    assert checked.evidence == "quoted"
    assert checked.line == 2


@pytest.mark.parametrize(
    ("path", "quote"),
    [
        ("shop/report.py", "written_after_the_commit = True"),
        ("private.txt", "the combination of the safe"),
        ("keys.py", TOKEN),
    ],
)
def test_what_seats_could_not_have_read_is_not_found(quotes, path, quote):
    assert check(quotes, path=path, quote=quote).evidence == "not_found"


def test_many_quotes_cost_one_search(quotes, machine):
    real, log = shutil.which("git"), machine.root / "git.log"
    machine.program("git", f'echo "$*" >> {log}; exec {(machine.bin / real).resolve()} "$@"')
    claims = [claim("a", "A defect", quote=f"nowhere_to_be_found({n})") for n in range(50)]

    checked = quotes.check_all(claims)

    assert {c.evidence for c in checked} == {"not_found"}
    assert log.read_text().count(" grep ") == 1


def test_a_cited_place_becomes_the_lines_around_it(quotes):
    (excerpt,) = cited(quotes, "./shop/report.py", 7)

    assert excerpt.path == "shop/report.py"
    assert (excerpt.line, excerpt.lines_before) == (7, 3)
    assert excerpt.text.split("\n") == REPORT.splitlines()[3:]


def test_a_cited_credential_is_masked(quotes):
    (excerpt,) = cited(quotes, "keys.py", 1)

    assert excerpt.text.startswith("TOKEN = ")
    assert TOKEN not in excerpt.text


def test_nothing_outside_the_tree_can_be_cited(quotes, machine):
    paths = ["private.txt", "link.txt", ".git/config", "../home/.gitconfig", "shop", ""]
    paths.append(str(machine.home / ".gitconfig"))

    assert [path for path in paths if cited(quotes, path, 1)] == []
    assert cited(quotes, "shop/report.py", 8) == []


def test_outside_git_a_file_confirms_a_quote_but_is_never_shown(machine):
    (folder := machine.root / "plain").mkdir()
    (folder / "app.py").write_text(APP)
    quotes = QuoteFinder(Artifact(kind="file", name="plan", text="A plan."), [], folder)

    assert check(quotes, path="app.py", quote="total = sum(numbers)").line == 2
    assert check(quotes, path="../home/.gitconfig", quote="name = Test").evidence == "not_found"
    assert cited(quotes, "app.py", 2) == []


def test_cited_code_is_in_the_result(project):
    project.commit({"report.py": REPORT})
    project.script(objects(SEATS[0], {**EMPTY_LIST, "see": [{"path": "report.py", "line": 7}]}))

    result = project.council("review", "app.py", "--json", "--rounds", 1).json

    assert "return average(prices)" in result["findings"][0]["see"][0]["text"]
