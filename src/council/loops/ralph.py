"""Implement until approved: the loop of `ralph`, and of `fix`, which begins from findings."""

import shlex
from functools import partial
from pathlib import Path

from council.artifacts.changes import between
from council.artifacts.diff import parse_diff, stub
from council.artifacts.paths import LOCK_FILES, matcher
from council.artifacts.scope import Scope
from council.artifacts.sources import Source, read_artifact
from council.calls.parsing import parse_reply
from council.calls.question import NoAnswer
from council.core.artifact import Artifact, Document
from council.core.loop_result import Iteration, Story
from council.core.record import Record
from council.core.replies import Stories, WrittenStory
from council.core.result import Result
from council.core.text import count, one_line
from council.loops.convergence import failure_signature
from council.loops.loop import Loop, LoopEnded, Submission
from council.loops.weakening import weakened_tests
from council.loops.work_branch import WorkBranch
from council.prompts.render import render
from council.system.git import git_text


class _TreeUnchanged(Record):
    """Whether the tree that was approved was still the tree on the branch."""

    holds: bool


async def ralph(loop: Loop) -> None:
    await _Ralph(loop).run()


class _Ralph:
    def __init__(self, loop: Loop) -> None:
        self._loop, self._work_branch = loop, WorkBranch(loop)
        self._branch = self._work_branch.branch
        self._reviewed_tree = loop.spec.fix.tree if loop.spec.fix else None
        self._remarks: list[str] = []
        """What the executor must hear beyond the findings and the checks."""

    async def run(self) -> None:
        loop, last = self._loop, self._loop.spec.settings.max_iterations
        await self._prepare()
        idle, failure = 0, tuple[str, ...]()
        for number in range(1, last + 1):
            loop.begin(number, last)
            before, failed_last_time = self._tree, failure
            crash = await self._implement(number)
            failure = failure_signature(loop.record.checks, crash)
            idle = idle + 1 if self._tree == before else 0
            stalled = idle == 2 or (bool(failure) and failure == failed_last_time)
            # In a loop that was extended, an iteration before the last may once have been the last.
            is_final = stalled or number == last or loop.has_reviewed(number)
            if obstacle := self._obstacle(crash, is_final):
                loop.log(Iteration(number=number, outcome=obstacle, commit=self._commit))
                self._remarks.append(f"Last time, {obstacle}.")
            else:
                await self._submit(number)
            if stalled:
                cause = "nothing changed" if idle == 2 else "the same failure came"
                raise LoopEnded("stalled", f"{cause} twice running. {self._standing}")
        raise LoopEnded(
            "exhausted", f"not approved in {count(last, 'iteration')}. {self._standing}"
        )

    async def _prepare(self) -> None:
        loop, spec = self._loop, self._loop.spec
        await self._work_branch.enter()
        loop.update(
            branch=self._branch.name,
            worktree=str(self._branch.folder) if spec.in_worktree else None,
            failed_before=[check.command for check in loop.record.checks if not check.passed],
        )
        for command in loop.record.failed_before:
            loop.warn(f"the check `{one_line(command, 80)}` already failed before any work")
        if spec.fix:
            return loop.update(open_findings=spec.fix.findings)
        task = render("loop/stories", checks=spec.settings.check)
        parse = partial(parse_reply, shape=Stories, given=[task])
        said = await loop.ask(spec.planner, "stories", "stories", task, parse, self._branch.folder)
        if isinstance(said, NoAnswer):
            raise LoopEnded("blocked", f"the task was not turned into stories: {said.reason}")
        return loop.update(stories=[self._story(written) for written in said.reply.stories])

    def _story(self, written: WrittenStory) -> Story:
        covered = written.checked if self._loop.spec.settings.check else []
        numbered = enumerate(written.acceptance, 1)
        unchecked = [criterion for number, criterion in numbered if str(number) not in covered]
        return Story(title=written.title, acceptance=written.acceptance, unchecked=unchecked)

    async def _implement(self, number: int) -> str | None:
        """The stories that are left, or else one round of fixes. Gives the executor's failure."""
        loop, stories, remarks = self._loop, list(self._loop.record.stories), self._remarks[-6:]
        if all(story.done for story in stories):
            return await self._work_branch.work(str(number), None, remarks)
        for index, story in enumerate(stories):
            if story.done:
                continue
            if crash := await self._work_branch.work(f"{number}-{index + 1}", story, remarks):
                return crash
            stories[index] = story.copy_with(done=True)
            loop.update(stories=list(stories))
        return None

    def _obstacle(self, crash: str | None, is_final: bool) -> str | None:
        """Why the work is not ready for review."""
        record, checked = self._loop.record, self._work_branch.checked
        if not all(story.done for story in record.stories):
            return f"the executor failed: {crash}"
        if checked.nested:
            return (
                f"{one_line(checked.nested[0])} is a git repository of its own, so its files are "
                "not on the branch. They must be ordinary files of this repository"
            )
        if self._tree in (self._branch.tree_of(self._loop.spec.base), self._reviewed_tree):
            nothing = "changed only ignored files" if checked.ignored else "changed nothing"
            return f"the executor failed: {crash}" if crash else f"the executor {nothing}"
        # A check shows whether the branch works without it. With none, nothing does.
        if checked.ignored_source and not record.checks:
            return (
                f"git ignores {checked.ignored_source[0]}, so that code is not on the branch. "
                "Move it or change .gitignore, or delete it if the work does not need it"
            )
        failing = [check for check in record.checks if not check.passed]
        # What failed from the start must not cost the person a review of the work that was done.
        is_excused = is_final and all(check.command in record.failed_before for check in failing)
        if failing and not is_excused:
            return f"the check `{one_line(failing[0].command, 80)}` {failing[0].ending}"
        return None

    async def _submit(self, number: int) -> None:
        loop = self._loop
        for sign in weakened_tests(self._work())[:5]:
            loop.warn(f"a test may have been weakened: {sign}")
        if ignored := self._work_branch.checked.ignored:
            names = one_line(", ".join(ignored), 200)
            loop.warn(f"the executor wrote files that git ignores, which are left out: {names}")
        result, iteration = await loop.review(number, self._submission, loop.record.checks)
        loop.log(iteration.copy_with(commit=self._commit))
        self._reviewed_tree = self._tree
        self._remarks = [
            f"{seat.name} objects: {seat.grounds}" for seat in result.seats if seat.vote == "object"
        ]
        if result.verdict == "APPROVE":
            await self._conclude(number, result)
        elif not self._remarks:
            self._remarks = [f"No reviewer objects, yet the verdict is: {result.reason}."]
        elif result.dismissed_grounds and all(check.passed for check in result.checks):
            raise LoopEnded("stalled", f"{result.reason}. That leaves the executor nothing to mend")

    async def _conclude(self, number: int, result: Result) -> None:
        loop, spec = self._loop, self._loop.spec

        async def look() -> _TreeUnchanged:
            return _TreeUnchanged(holds=self._work_branch.is_as_checked)

        if not (await loop.run.once(f"unmoved-{number}", _TreeUnchanged, look)).holds:
            loop.warn(f"the tree changed during review {number}, so its approval does not count")
            return
        change = git_text("diff", "--shortstat", spec.base, "HEAD", "--", cwd=self._branch.folder)
        stories = "; ".join(story.title for story in loop.record.stories)
        loop.remember(f"{stories} ({change.strip()})" if stories else "")
        loop.update(merge=self._merge_command)
        raise LoopEnded(
            "approved", result.reason + (", and the checks pass" if result.checks else "")
        )

    def _submission(self) -> Submission:
        stories, documents = self._loop.record.stories, []
        if stories:
            criteria = render("loop/criteria", stories=stories, with_coverage=True)
            documents.append(Document(name="the acceptance criteria", text=criteria))
        for name, lines in (
            ("tests that were deleted or weakened", weakened_tests(self._work())),
            ("ignored files, written but not committed", self._work_branch.checked.ignored),
        ):
            if lines:
                documents.append(Document(name=name, text="\n".join(lines[:40])))
        if elsewhere := self._work_elsewhere():
            documents.append(Document(name="the agent's changes to other files", text=elsewhere))
        return Submission(self._artifact(), documents)

    def _artifact(self) -> Artifact:
        """`fix` reads what `council review` would, so that its approval stands for that review."""
        spec = self._loop.spec
        if fix := spec.fix:
            source = Source(paths=tuple(map(Path, fix.paths)), base=fix.since)
            return read_artifact(source, spec.root)
        return between(spec.root, spec.base, self._commit, f"the branch {self._branch.name}")

    def _work(self) -> str:
        """The diff of all that the executor has done."""
        start = self._work_branch.first_commit
        if self._branch.tree_of(start) == self._tree:
            return ""
        return between(self._branch.folder, start, self._commit, "the work").text

    def _work_elsewhere(self) -> str:
        """Where files are reviewed whole, the rest of the work would otherwise pass unseen."""
        fix = self._loop.spec.fix
        if not (fix and fix.paths) or "." in fix.paths:
            return ""
        scope, is_lock_file = Scope(fix.paths), matcher(LOCK_FILES)
        others = (file for file in parse_diff(self._work()) if not scope.covers(file.path))
        return "".join(
            stub(file.path, "a lock file") if is_lock_file(file.path) else file.text
            for file in others
            if file.path
        )

    @property
    def _merge_command(self) -> str | None:
        spec = self._loop.spec
        if spec.fix:
            return None
        merge = shlex.join(["git", "merge", self._branch.name])
        if spec.merge_into and not spec.in_worktree:
            return f"{shlex.join(['git', 'switch', spec.merge_into])} && {merge}"
        return merge

    @property
    def _commit(self) -> str:
        return self._work_branch.checked.commit

    @property
    def _tree(self) -> str:
        return self._branch.tree_of(self._commit)

    @property
    def _standing(self) -> str:
        record = self._loop.record
        last = f"Last: {record.history[-1].outcome}"
        for check in record.checks:
            if not check.passed and check.command in record.failed_before:
                advice = "failed before any work: mend it, or leave it out of --check"
                return f"{last}. `{one_line(check.command, 80)}` {advice}"
        return last
