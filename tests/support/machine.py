"""A scratch HOME, PATH and git repository in which the real command is run."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
SCRIPTED_AGENT = Path(__file__).with_name("scripted_agent.py")
OUTER_PATH = os.environ["PATH"]
# What package and model downloads need. Only the tests of real components pass these on.
DOWNLOAD_SETTINGS = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("HF_HUB_", "SSL_CERT_", "PIP_")) or name.endswith("_CA_BUNDLE")
}
HERDR_SETTINGS = {name: value for name, value in os.environ.items() if name.startswith("HERDR_")}
REAL_HERDR = os.environ.get("TEST_REAL_HERDR")
_UTILITIES = """awk basename bash cat chmod cp cut dirname env false find git grep head ln ls mkdir
mktemp mv printf readlink rm sed setsid sh sleep sort tail tee test touch tr true uname wc yes"""
_TOOLS = {name: found for name in _UTILITIES.split() if (found := shutil.which(name))}


class Machine:
    def __init__(self, root):
        self.root = root.resolve()
        self.home, self.bin, self.repo = (self.root / name for name in ("home", "bin", "repo"))
        self.config = self.home / ".config" / "council" / "config.toml"
        self._script = self.root / "script"
        self._started = []
        for folder in (self.config.parent, self.bin, self.repo, self.root / "tmp", self._script):
            folder.mkdir(parents=True)
        for name, found in _TOOLS.items():
            (self.bin / name).symlink_to(found)
        for name in ("python", "python3"):
            self.program(name, f'exec "{sys.executable}" "$@"')
        self.program("council", f'exec "{sys.executable}" -P -m council "$@"')
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(self.root / "tmp"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "COUNCIL_DEBUG": "1",
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self.git("init", "-q")

    def program(self, name, shell_script):
        """Put a shell script on PATH."""
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(f"#!/bin/sh\n{shell_script}\n")
        path.chmod(0o755)
        return path

    def allow(self, *tools):
        """Put system programs, such as bwrap or tmux, on PATH."""
        for tool in tools:
            found = shutil.which(tool, path=OUTER_PATH)
            assert found, f"{tool} is not installed"
            (self.bin / tool).symlink_to(found)

    def write(self, name, content):
        path = self.repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def git(self, *arguments):
        options = {"cwd": self.repo, "env": self.env, "capture_output": True, "text": True}
        return subprocess.run(["git", *arguments], check=True, **options).stdout.strip()

    def commit(self, files=None, message="Change"):
        for name, content in (files or {}).items():
            self.write(name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def seat_agents(self, *rules, agents=("alpha", "bravo"), settings="", agent_settings=""):
        """Seat scripted command agents, each of its own family. See scripted_agent.py."""
        self.script(*rules)
        lines = [f"seats = {json.dumps(list(agents))}", settings]
        for name in agents:
            command = [sys.executable, "-IS", str(SCRIPTED_AGENT), str(self._script), name]
            lines += [f"[agents.{name}]", f"command = {json.dumps(command)}"]
            lines += [f'family = "{name}-labs"', agent_settings]
        self.config.write_text("\n".join(lines) + "\n")

    def script(self, *rules):
        """Replace what the scripted agents do."""
        (self._script / "rules.json").write_text(json.dumps(rules))

    def calls(self, **wanted):
        """What the scripted agents were asked, in order: agent, seat, stage, run, prompt, cwd."""
        logged = sorted(self._script.glob("call-*.json"))
        calls = [json.loads(path.read_text()) for path in logged]
        return [call for call in calls if wanted.items() <= call.items()]

    def start(self, *arguments, cwd=None, env=None, stdin=subprocess.DEVNULL, program="council"):
        process = subprocess.Popen(
            [self.bin / program, *map(str, arguments)],
            cwd=cwd or self.repo,
            env={**self.env, **(env or {})},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._started.append(process)
        return process

    def council(self, *arguments, stdin=None, **options):
        """Run the command to its end. A traceback fails any test."""
        pipe = subprocess.DEVNULL if stdin is None else subprocess.PIPE
        process = self.start(*arguments, stdin=pipe, **options)
        return finish(process, stdin.encode() if isinstance(stdin, str) else stdin)

    def stop(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.communicate()


class Ran:
    def __init__(self, code, stdout, stderr):
        self.code, self.stdout, self.stderr = code, stdout, stderr

    @property
    def json(self):
        assert self.stdout, self
        return json.loads(self.stdout)

    def __repr__(self):
        return f"exit {self.code}\n{self.stdout}\n{self.stderr}"


def finish(process, stdin=None):
    stdout, stderr = process.communicate(stdin)
    ran = Ran(process.returncode, stdout.decode(), stderr.decode())
    assert "Traceback" not in ran.stderr, ran
    return ran


def wait_until(condition, seconds=60, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(pause)
    return outcome
