"""`ralph`'s steps on the branch: the executor's work, and the checks."""

from collections.abc import Sequence

from council.flows.caller import Absence
from council.flows.checks import check_all
from council.flows.loops.loop import Loop
from council.prompts.render import render
from council.rules.events import Note
from council.rules.findings import Measurement
from council.rules.loop import Story
from council.rules.record import Record
from council.rules.text import one_line
from council.system.branch import Branch, uncommitted_paths
from council.system.tree import TreeState, tree_state

_LOG_ENTRIES = 20


class _Worked(Record):
    said: str = ""
    crash: str | None = None


class Checked(Record):
    commit: str
    checks: list[Measurement]
    litter: TreeState


class Workshop:
    def __init__(self, loop: Loop) -> None:
        charter = loop.charter
        separate = charter.root / ".council" / "worktrees" / charter.run_id
        folder = separate if charter.in_worktree else charter.root
        self.branch = Branch(charter.branch, charter.base, charter.root, folder)
        self.checked = Checked(commit=charter.base, checks=[], litter=frozenset())
        self._loop = loop
        self._log: list[str] = []

    async def work(self, key: str, story: Story | None, remarks: Sequence[str]) -> str | None:
        """One call with a fresh context, committed even if it failed. Gives the failure."""
        loop, charter = self._loop, self._loop.charter
        title = one_line(story.title, 68) if story else "Address the checks and the review"

        async def call() -> _Worked:
            record = loop.record
            loop.bench.listener(Note(f"Working on: {title}"))
            task = render(
                "loop/implement",
                record=record,
                story=story,
                log=self._log[-_LOG_ENTRIES:],
                remarks=remarks,
            )
            executor = charter.executor or charter.planner
            said = await loop.ask(
                executor, "implement", f"implement.{key}", task, str, self.branch.folder
            )
            message = f"Unfinished: {title}" if isinstance(said, Absence) else title
            self.branch.commit(f"{message}\n\nCouncil-Run: {loop.run.id}", self.checked.litter)
            return (
                _Worked(crash=said.reason)
                if isinstance(said, Absence)
                else _Worked(said=said.reply)
            )

        worked = await loop.run.once(f"work-{key}", _Worked, call)
        await self.check(key)
        outcome = f"failed: {worked.crash}" if worked.crash else f"said: {worked.said[-600:]}"
        failing = sum(not check.passed for check in self.checked.checks)
        self._log.append(one_line(f"{title} (failing checks: {failing}). The executor {outcome}"))
        loop.run.write("progress.md", "".join(f"- {entry}\n" for entry in self._log))
        return worked.crash

    async def check(self, key: str, commit_first: bool = True) -> None:
        """What is checked is a commit, so that nothing uncommitted can make the checks pass."""
        loop, branch, council = self._loop, self.branch, self._loop.charter.council

        async def measure() -> Checked:
            kept = "Keep changes made between steps"
            commit = branch.commit(kept, self.checked.litter) if commit_first else branch.head
            checks = await check_all(
                council.checks, branch.folder, council.check_timeout, loop.bench.listener
            )
            return Checked(commit=commit, checks=checks, litter=tree_state(branch.folder))

        self.checked = await loop.run.once(f"checks-{key}", Checked, measure)
        loop.update(checks=self.checked.checks)

    @property
    def is_as_checked(self) -> bool:
        unmoved = self.branch.is_current and self.branch.head == self.checked.commit
        return unmoved and not uncommitted_paths(self.branch.folder, self.checked.litter)
