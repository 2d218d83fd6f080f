"""Draw the README's pictures from a finished run: .venv/bin/python scripts/pictures.py RUN_FOLDER

The run that they show is the first review in docs/first-steps.md.
"""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

PICTURES = Path(__file__).resolve().parents[1] / "docs/pictures"
COLUMNS = 100
FRAME = (
    '<body style="margin:0;padding:8px 24px;color:{foreground};background:{background}">'
    "<pre>{code}</pre>"
)


def shown(run: Path, form: str) -> str:
    """With paths from the top of the run's repository."""
    colour = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": str(COLUMNS)}
    command = [sys.executable, "-m", "council", "show", str(run), "--format", form]
    ran = subprocess.run(command, env=os.environ | colour, capture_output=True, text=True)
    return ran.stdout.replace(f"{run.parents[2]}/", "")


def terminal(run: Path) -> str:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi("$ council review --base main\n" + shown(run, "text")))
    return console.export_html(theme=MONOKAI, inline_styles=True, code_format=FRAME)


def main(run: Path) -> None:
    pages = {"terminal": (terminal(run), 840, 100), "report": (shown(run, "html"), 1000, 790)}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, (html, width, height) in pages.items():
            size = {"width": width, "height": height}
            page = browser.new_page(viewport=size, device_scale_factor=1.5)
            page.set_content(html)
            page.screenshot(path=PICTURES / f"{name}.png", full_page=name == "terminal")


main(Path(sys.argv[1]).resolve())
