"""Make the README's pictures: PYTHONPATH=tests .venv/bin/python scripts/pictures.py

The command and its output are real. The reviews are scripted below, and come from no model.
"""

import io
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from support.machine import PROJECT, Machine

PICTURES = PROJECT / "docs/pictures"
COLUMNS = 100
DOUBLE_CHARGE = {
    "severity": "blocker",
    "title": "Each retry makes a new idempotency key, so a slow charge is taken twice",
    "detail": "A timeout does not mean that the charge failed. The gateway sees a second order.",
    "quote": "key = uuid.uuid4().hex",
    "path": "billing/charge.py",
    "fix": "Make the key once, before the loop.",
}
SILENT = {
    "severity": "major",
    "title": "After the last timeout, charge returns None instead of raising",
    "detail": "A caller that relied on the exception will ship the order unpaid.",
    "quote": "return None",
}
SLEEPS = {
    "severity": "minor",
    "title": "The back-off sleeps in the request's own worker",
    "quote": "time.sleep(2**attempt)",
}
BLIND = {
    "contrarian": ("object", "A retry can charge a card twice.", [DOUBLE_CHARGE]),
    "first-principles": ("object", "Retrying is safe only with one key.", [DOUBLE_CHARGE, SILENT]),
    "expansionist": ("approve", "It holds at this scale.", [SLEEPS]),
    "outsider": ("approve", "The intent is clear.", []),
    "executor": ("approve", "Small, and easy to roll back.", []),
}
CHAIR = {
    "summary": "Move the key out of the loop before this ships: contrarian and first-principles "
    "found that blind, and outsider changed its vote over it.",
    "decisions": [
        {
            "question": "Should a charge that keeps timing out raise, or be queued?",
            "recommendation": "Raise for now. A queue needs reconciliation that does not exist.",
            "owner": "payments lead",
            "findings": ["F2"],
        }
    ],
}


def rules():
    for seat, (vote, summary, findings) in BLIND.items():
        yield {
            "stage": "review",
            "seat": seat,
            "reply": {"vote": vote, "summary": summary, "findings": findings},
        }
        stances = [{"finding": "F1", "stance": "agree", "reason": "The key is inside the loop."}]
        if seat == "executor":
            stances.append(
                {"finding": "F2", "stance": "dispute", "reason": "The caller checks it."}
            )
        final = "object" if seat == "outsider" else vote
        yield {
            "stage": "cross",
            "seat": seat,
            "reply": {"vote": final, "because": ["F1"], "stances": stances},
        }
    yield {"stage": "chair", "reply": CHAIR}


def main():
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        machine.write("retry.diff", (PROJECT / "examples/retry.diff").read_text())
        machine.seat_agents(*rules(), agents=("script-a", "script-b", "script-c"))
        colour = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": str(COLUMNS)}
        screen = machine.council("review", "retry.diff", env=colour).stdout
        report = machine.council("show", "--format", "html").stdout
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(
        Text.from_ansi("$ council review retry.diff\n" + screen.replace(f"{machine.repo}/", ""))
    )
    frame = '<body style="margin:0;padding:8px 24px;color:{foreground};background:{background}">'
    frame += "<pre>{code}</pre>"
    terminal = console.export_html(theme=MONOKAI, inline_styles=True, code_format=frame)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, html, width, height in (
            ("terminal", terminal, 840, 100),
            ("report", report, 1000, 790),
        ):
            page = browser.new_page(
                viewport={"width": width, "height": height}, device_scale_factor=1.5
            )
            page.set_content(html)
            page.screenshot(path=PICTURES / f"{name}.png", full_page=name == "terminal")


main()
