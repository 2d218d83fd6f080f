"""`ralph`'s steps on the branch: the executor's work, and the checks."""

from collections.abc import Sequence

from council.calls.caller import NoAnswer
from council.core.events import Note
from council.core.findings import Measurement
from council.core.loop_result import Story
from council.core.record import Record
from council.core.text import one_line
from council.findings.checks import check_all
from council.loops.branch import Branch, uncommitted_paths
from council.loops.loop import Loop
from council.prompts.render import render
from council.system.tree_watch import TreeState, tree_state

_LOG_ENTRIES = 20


class _Worked(Record):
    said: str = ""
    crash: str | None = None


class Checked(Record):
    commit: str
    checks: list[Measurement]
    leftovers: TreeState


class WorkBranch:
    def __init__(self, loop: Loop) -> None:
        spec = loop.spec
        separate = spec.root / ".council" / "worktrees" / spec.run_id
        folder = separate if spec.in_worktree else spec.root
        self.branch = Branch(spec.branch, spec.base, spec.root, folder)
        self.checked = Checked(commit=spec.base, checks=[], leftovers=frozenset())
        self._loop = loop
        self._log: list[str] = []

    async def work(self, key: str, story: Story | None, remarks: Sequence[str]) -> str | None:
        """One call with a fresh context, committed even if it failed. Gives the failure."""
        loop, spec = self._loop, self._loop.spec
        title = one_line(story.title, 68) if story else "Address the checks and the review"

        async def call() -> _Worked:
            record = loop.record
            loop.pool.listener(Note(f"Working on: {title}"))
            task = render(
                "loop/implement",
                record=record,
                story=story,
                log=self._log[-_LOG_ENTRIES:],
                remarks=remarks,
            )
            executor = spec.executor or spec.planner
            said = await loop.ask(
                executor, "implement", f"implement.{key}", task, str, self.branch.folder
            )
            message = f"Unfinished: {title}" if isinstance(said, NoAnswer) else title
            self.branch.commit(f"{message}\n\nCouncil-Run: {loop.run.id}", self.checked.leftovers)
            return (
                _Worked(crash=said.reason)
                if isinstance(said, NoAnswer)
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
        loop, branch, settings = self._loop, self.branch, self._loop.spec.settings

        async def measure() -> Checked:
            kept = "Keep changes made between steps"
            commit = branch.commit(kept, self.checked.leftovers) if commit_first else branch.head
            checks = await check_all(
                settings.check, branch.folder, settings.check_seconds, loop.pool.listener
            )
            return Checked(commit=commit, checks=checks, leftovers=tree_state(branch.folder))

        self.checked = await loop.run.once(f"checks-{key}", Checked, measure)
        loop.update(checks=self.checked.checks)

    @property
    def is_as_checked(self) -> bool:
        unmoved = self.branch.is_current and self.branch.head == self.checked.commit
        return unmoved and not uncommitted_paths(self.branch.folder, self.checked.leftovers)
