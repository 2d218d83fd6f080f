"""A council that a test chairs by hand."""

import json

from council.manual.commands import init
from council.manual.status import status_of
from council.manual.synthesize import synthesize
from council.runs.folder import open_run


class Chaired:
    """`do` and `missing` run the command. The rest stays in this process, which is quicker."""

    def __init__(self, project, seats="claude,codex,gemini"):
        run, _ = init(project.repo / "app.py", seats.split(","), {}, project.repo)
        self.project, self.id, self.dir = project, run.id, run.dir

    def marker(self, seat, number):
        return f"<!-- council:done run={self.id} seat={seat} round={number} -->"

    def answer(self, seat, number, reply="Looks fine."):
        text = reply if isinstance(reply, str) else json.dumps(reply)
        (self.dir / f"round{number}.{seat}.md").write_text(f"{text}\n{self.marker(seat, number)}\n")

    def do(self, command, *arguments):
        return self.project.council(command, "--dir", self.dir, *arguments)

    def missing(self, seat, number):
        return self.do("missing", "--round", number, "--seat", seat, "--reason", "out of quota")

    def synthesize(self):
        return synthesize(open_run(self.dir), None)

    @property
    def status(self):
        return status_of(open_run(self.dir))
