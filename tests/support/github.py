"""A stand-in GitHub for a machine's repository: a real bare repository, and `gh` on PATH."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from support.replies import APP

REPOSITORY = "acme/shop"
URL = f"https://github.com/{REPOSITORY}"
WORKFLOW = "github-actions[bot]"


class GitHub:
    """`origin` is URL, which git rewrites to the bare repository. `gh` has a workflow's token."""

    def __init__(self, machine):
        self._machine, self.folder = machine, machine.root / "github"
        machine.git("init", "-q", "--bare", str(self.folder / REPOSITORY))
        machine.git("config", "--global", f"url.{self.folder}/.insteadOf", "https://github.com/")
        machine.git("remote", "add", "origin", URL)
        machine.git("push", "-q", "origin", "main")
        script = Path(__file__).with_name("gh.py")
        machine.program("gh", f'exec "{sys.executable}" -IS "{script}" "{self.folder}" "$@"')
        self._file = self.folder / "state.json"
        empty = {"pulls": {}, "comments": [], "line_comments": []}
        self._file.write_text(json.dumps({"account": WORKFLOW, "read_only": False, **empty}))

    def push(self, number=7, base="main", title="A change", body=""):
        """Opens or updates a pull request with the commit that is checked out. Gives its URL."""
        self._machine.git("push", "-qf", "origin", f"HEAD:refs/pull/{number}/head")
        branch = self._machine.git("branch", "--show-current")
        with self.changing() as state:
            state["pulls"][str(number)] = {
                "base": base,
                "branch": branch,
                "title": title,
                "body": body,
            }
        return f"{URL}/pull/{number}"

    def comment_as(self, login, body, number=7, kind="comments"):
        with self.changing() as state:
            name = 1000 + len(state[kind])
            names = {"id": name, "node_id": f"IC_{name}", "user": {"login": login}}
            state[kind].append({"pull": number, "body": body, **names})

    @contextmanager
    def changing(self):
        state = json.loads(self._file.read_text())
        yield state
        self._file.write_text(json.dumps(state))

    @property
    def comments(self):
        return json.loads(self._file.read_text())["comments"]

    @property
    def line_comments(self):
        return json.loads(self._file.read_text())["line_comments"]

    @property
    def requests(self):
        """The arguments of each call of `gh`."""
        log = self.folder / "requests.jsonl"
        return list(map(json.loads, log.read_text().splitlines())) if log.exists() else []


def with_pull_request(machine):
    """Pull request 7 adds app.py, on the branch that is checked out. The seats approve."""
    machine.commit({"README.md": "A shop\n"})
    machine.seat_agents(settings='chair = "none"')
    github = GitHub(machine)
    machine.git("switch", "-qc", "topic")
    machine.commit({"app.py": APP})
    github.push()
    return github
