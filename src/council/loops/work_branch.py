"""The steps of `ralph` and `fix` on their branch: the executor's work, and the checks."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from council.artifacts.paths import SOURCE_FILES, matcher
from council.calls.question import NoAnswer
from council.core.events import Note
from council.core.findings import Measurement
from council.core.loop_result import Story
from council.core.record import Record
from council.core.text import one_line
from council.errors import CouncilError
from council.findings.checks import check_commit
from council.loops.branch import Branch, uncommitted_paths
from council.loops.commit_messages import commit_message, subject_of_fixes, subject_of_paths
from council.loops.loop import Loop
from council.prompts.render import render
from council.runs.backup import backed_up
from council.runs.folder import worktree_of
from council.system.git import GitError, git
from council.system.tree_watch import TreeState, tree_state

_LOG_ENTRIES = 20
_NOT_FOUND = 127
_MISSING_PROGRAM = re.compile(r": ([^\s:]+): (?:(?:command )?not found|No such file or directory)")
_INSTALLED = {".venv", "venv", "node_modules"}
_TOOL_OUTPUT = re.compile(
    r"(^|/)(\.[^/]+|__pycache__|node_modules|venv|[^/]+\.(egg-info|pyc|log))(/|$)"
)
_BUILD_OUTPUT = re.compile(r"(^|/)(build|dist|out|target|obj|coverage|htmlcov|env|vendor)/")


class _Worked(Record):
    said: str = ""
    crash: str | None = None


class _Entered(Record):
    """The work tree before any work."""

    commit: str
    leftovers: TreeState
    ignored: list[str]


class Checked(Record):
    commit: str
    checks: list[Measurement]
    leftovers: TreeState = frozenset()
    """What checks left in the work tree, in the older runs that ran them there."""
    nested: list[str] = []
    """Repositories inside the work tree, whose files could not be committed."""
    ignored: list[str] = []
    """What the executor wrote and git ignores."""
    ignored_source: list[str] = []
    """Those of them that hold source code, and are not where builds are written."""


class WorkBranch:
    def __init__(self, loop: Loop) -> None:
        spec = loop.spec
        folder = worktree_of(spec.root, spec.run_id) if spec.in_worktree else spec.root
        self.branch = Branch(spec.branch, spec.start or spec.base, spec.root, folder)
        self.checked = Checked(commit=self.branch.start, checks=[])
        self._entered = _Entered(commit=self.branch.start, leftovers=frozenset(), ignored=[])
        self._loop = loop
        self._log: list[str] = []

    async def enter(self) -> None:
        """Run the checks on the starting commit, and go to the branch."""
        loop, branch = self._loop, self.branch

        async def look() -> _Entered:
            self._commit_persons_changes()
            leftovers = tree_state(branch.folder)
            return _Entered(commit=branch.head, leftovers=leftovers, ignored=branch.ignored_paths())

        async def measure() -> Checked:
            checks = await self._run_checks(branch.start)
            self._refuse_missing_programs(checks)
            return Checked(commit=branch.start, checks=checks)

        self.checked = await loop.run.once("checks-before", Checked, measure)
        loop.update(checks=self.checked.checks)
        branch.enter()
        self._entered = await loop.run.once("entered", _Entered, look)
        if self._entered.commit != branch.start and loop.spec.fix:
            await self._check("own-changes")

    async def work(self, key: str, story: Story | None, remarks: Sequence[str]) -> str | None:
        """One call with a fresh context, committed even if it failed. Gives the failure."""
        loop = self._loop
        title = one_line(story.title) if story else "the findings and the checks"

        async def call() -> _Worked:
            loop.pool.listener(Note(f"Working on: {title}"))
            task = render(
                "loop/implement",
                record=loop.record,
                story=story,
                log=self._log[-_LOG_ENTRIES:],
                remarks=remarks,
                ignored=self.checked.ignored,
            )
            worked = await self._ask_executor(f"implement.{key}", task)
            self.branch.commit(self._message(story, worked), self._leftovers)
            return worked

        worked = await loop.run.once(f"work-{key}", _Worked, call)
        await self._check(key)
        outcome = f"failed: {worked.crash}" if worked.crash else f"said: {_last_words(worked.said)}"
        failing = sum(not check.passed for check in self.checked.checks)
        self._log.append(one_line(f"{title} (failing checks: {failing}). The executor {outcome}"))
        loop.run.write("progress.md", "".join(f"- {entry}\n" for entry in self._log))
        return worked.crash

    @property
    def first_commit(self) -> str:
        """The last commit that is not the executor's work."""
        return self._entered.commit if self._loop.spec.fix else self.branch.start

    @property
    def is_as_checked(self) -> bool:
        unmoved = self.branch.is_current and self.branch.head == self.checked.commit
        return unmoved and not self._uncommitted

    async def _ask_executor(self, key: str, task: str) -> _Worked:
        loop, branch, tip = self._loop, self.branch, self.branch.head
        executor = loop.spec.executor or loop.spec.planner
        try:
            async with backed_up(loop.run, branch.folder):
                said = await loop.ask(executor, "implement", key, task, str, branch.folder)
        finally:
            branch.keep_history(tip)
        return (
            _Worked(crash=said.reason) if isinstance(said, NoAnswer) else _Worked(said=said.reply)
        )

    def _message(self, story: Story | None, worked: _Worked) -> str:
        record, paths = self._loop.record, self._uncommitted
        if story:
            subject = one_line(story.title)
            body = [f"- {criterion}" for criterion in story.acceptance]
        else:
            subject = subject_of_fixes(worked.said, record.open_findings, record.checks, paths)
            body = [f"In answer to {each.id}: {each.title}" for each in record.open_findings]
        if subject in self.branch.subjects():
            subject = f"{subject} (continued)"
        if worked.crash:
            body.insert(0, "The executor stopped before it had finished this.")
        return commit_message(subject, body, record.run_id)

    def _commit_persons_changes(self) -> None:
        """What is staged goes first, since the working tree may no longer hold that version."""
        fix = self._loop.spec.fix
        if fix and fix.uncommitted:
            body = ["These changes were uncommitted when `council fix` began."]
            message = commit_message(subject_of_paths(fix.uncommitted), body, run_id=None)
            self.branch.commit_staged(message)
            self.branch.commit(message)

    async def _check(self, key: str) -> None:
        loop, branch = self._loop, self.branch

        async def measure() -> Checked:
            body = ["These changes were made between two steps of the loop."]
            message = commit_message(subject_of_paths(self._uncommitted), body, loop.run.id)
            commit = branch.commit(message, self._leftovers)
            new = set(branch.ignored_paths()) - set(self._entered.ignored)
            ignored = sorted(path for path in new if not _TOOL_OUTPUT.search(path))
            return self.checked.copy_with(
                commit=commit,
                checks=await self._run_checks(commit),
                nested=branch.nested_repositories(self._leftovers),
                ignored=[one_line(path) for path in ignored],
                ignored_source=[one_line(path) for path in ignored if self._holds_source(path)],
            )

        self.checked = await loop.run.once(f"checks-{key}", Checked, measure)
        loop.update(checks=self.checked.checks)

    def _holds_source(self, name: str) -> bool:
        path, is_source = self.branch.folder / name, matcher(SOURCE_FILES)
        files = path.rglob("*") if path.is_dir() else [path]
        return not _BUILD_OUTPUT.search(name) and any(is_source(file.name) for file in files)

    async def _run_checks(self, commit: str) -> list[Measurement]:
        """In a fresh copy of the commit, so that nothing outside it can make them pass."""
        spec, listener = self._loop.spec, self._loop.pool.listener
        commands, seconds = spec.settings.check, spec.settings.check_seconds
        return await check_commit(commands, spec.root, commit, seconds, listener)

    def _refuse_missing_programs(self, checks: Sequence[Measurement]) -> None:
        for check in checks:
            missing = check.exit_code == _NOT_FOUND and _MISSING_PROGRAM.search(check.output)
            if missing and not self._could_be_committed(missing[1]):
                raise CouncilError(
                    f"the check `{one_line(check.command, 80)}` cannot run: {missing[1]} is not "
                    "found. Checks run in a fresh copy of the branch, which is lent only .venv and "
                    "node_modules. Install the program, or give its absolute path"
                )

    def _could_be_committed(self, program: str) -> bool:
        """Whether it may be a script that the executor has yet to write."""
        path = PurePath(program)
        is_script = "/" in program or bool(path.suffix.strip(".0123456789"))
        if not is_script or path.is_absolute() or _INSTALLED & set(path.parts):
            return False
        try:
            git("check-ignore", "--", program, cwd=self.branch.repository)
        except GitError:
            return True
        return False

    @property
    def _leftovers(self) -> TreeState:
        return self._entered.leftovers | self.checked.leftovers

    @property
    def _uncommitted(self) -> list[str]:
        return uncommitted_paths(self.branch.folder, self._leftovers)


def _last_words(reply: str) -> str:
    return " ".join(reply.split()[-100:])[-2000:]
