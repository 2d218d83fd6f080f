"""The report, in Chromium."""

import hashlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.machine import OUTER_PATH
from support.replies import EMPTY_LIST, OPEN_FILE, SEATS, chair, objects, stance

pytestmark = pytest.mark.real


@pytest.fixture
def visit(project):
    """Opens the latest run's page. It must ask for nothing but itself, and must fit a phone."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium", path=OUTER_PATH),
            env={**project.env, "PATH": "/usr/bin:/bin"},
            args=["--proxy-server=127.0.0.1:9"],
        )
        page, requests = browser.new_page(viewport={"width": 375, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))

        def open_report():
            project.council("show", "--open")
            page.goto(next(project.repo.glob(".council/runs/*/report.html")).as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
            return page

        yield open_report
        assert len(requests) == 1


def test_a_lead_can_click_from_a_decision_to_its_line(project, visit):
    decision = {
        "question": "Guard or raise?",
        "recommendation": "Guard",
        "owner": "lead",
        "findings": ["F1"],
    }
    project.script(
        objects("contrarian", EMPTY_LIST, OPEN_FILE),
        stance("outsider", "F1", "agree", "object", ["F1"]),
        stance("executor", "F1", "dispute"),
        chair(decisions=[decision]),
    )
    project.council("review", "app.py")

    page = visit()

    expect(page.locator("h1")).to_have_text("ITERATE")
    roles = (
        page.locator(".grid tbody tr")
        .first.locator("td span")
        .evaluate_all("all => all.map(cell => cell.ariaLabel)")
    )
    assert roles == ["raised", "no stance", "no stance", "agreed", "disputed"]

    page.locator("#decisions a").click()
    page.locator("#F1").get_by_text("app.py:3").click()

    expect(page.locator(".line:has(+ #at-F1)")).to_contain_text("return total")
    expect(page.locator("#at-F1")).to_be_in_viewport()
    expect(page.locator("#votes")).to_contain_text("→ object")
    expect(page.locator(".timeline tbody tr")).to_have_count(11)


def test_the_page_works_by_keyboard_in_the_dark_and_on_paper(project, visit):
    project.council("review", "app.py")
    page = visit()
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.locator("#reviews summary").first.focus()
    page.keyboard.press("Enter")
    page.emulate_media(color_scheme="dark")

    expect(page.locator(".prose").first).to_be_visible()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light

    page.emulate_media(media="print")

    assert page.locator(".prose").last.evaluate("review => review.checkVisibility()")


def test_other_wordings_open_from_a_fold(project, visit):
    reworded = {**EMPTY_LIST, "detail": "With no numbers, ZeroDivisionError is raised."}
    project.script(objects(SEATS[:4]), objects(SEATS[4:], reworded))
    project.council("review", "app.py")

    card = visit().locator("#F1")

    expect(card.locator("p:visible", has_text="ZeroDivisionError")).to_have_count(1)

    card.get_by_text("In the other seats' words").click()

    expect(card.get_by_text("With no numbers")).to_be_visible()


def test_hostile_text_stays_text(project, visit):
    evil = '"><script>document.title="owned"</script>'
    evil += "<img src=x.png>![a](y.png)[b](javascript:1)</style>"
    name = project.write('<img src=n.png onerror="1">.md', evil)
    finding = {
        "severity": "blocker",
        **dict.fromkeys(("title", "detail", "quote", "fix", "path"), evil),
    }
    project.script(
        {"seat": "executor", "exit": 1, "stderr": evil},
        objects(SEATS, finding),
        chair(
            summary=evil, decisions=[dict.fromkeys(("question", "recommendation", "owner"), evil)]
        ),
    )
    project.council("review", name, "--check", f"cat '{name}'; exit 1")

    page = visit()

    assert page.locator("script, img, a:not([href^='#'])").count() == 0
    expect(page.locator(".summary")).to_contain_text(evil)


def test_two_hundred_findings(project, visit):
    titles = [
        hashlib.sha256(bytes(number))
        .hexdigest()
        .translate(str.maketrans("0123456789", "ghijklmnop"))
        for number in range(200)
    ]
    project.script(
        objects("contrarian", *({"severity": "major", "title": title} for title in titles))
    )
    project.council("review", "app.py")

    page = visit()

    expect(page.locator(".finding > summary:visible")).to_have_count(12)

    page.get_by_text("188 more").click()
    page.get_by_role("link", name="F200", exact=True).click()

    expect(page.locator("#F200")).to_be_in_viewport()


def test_a_loop_shows_what_each_iteration_opened_and_closed(project, visit):
    project.script(
        *({"stage": "plan", "reply": f"# Plan {n}", "times": 1} for n in (1, 2)),
        objects("critic", times=1),
    )

    project.council("ralplan", "a task")

    expect(visit().locator("#iterations .tag")).to_have_text(["opened", "closed"])
