"""Implement until approved."""

from functools import partial

from council.artifacts.changes import between
from council.calls.caller import NoAnswer
from council.calls.parsing import parse_reply
from council.core.artifact import Document
from council.core.loop_result import Iteration, Story
from council.core.record import Record
from council.core.replies import Stories
from council.core.result import Result
from council.core.text import count, one_line
from council.errors import CouncilError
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
        self._reviewed: str | None = None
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
            obstacle = self._obstacle(crash, final=stalled or number == last)
            if obstacle:
                loop.log(
                    Iteration(
                        number=number, outcome=obstacle, commit=self._work_branch.checked.commit
                    )
                )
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
        self._branch.enter()
        loop.update(
            branch=self._branch.name,
            worktree=str(self._branch.folder) if spec.in_worktree else None,
        )
        await self._work_branch.check("before", commit_first=False)
        loop.update(
            failed_before=[check.command for check in loop.record.checks if not check.passed]
        )
        for command in loop.record.failed_before:
            loop.warn(f"the check `{one_line(command, 80)}` already failed before any work")
        task = render("loop/stories", checks=spec.settings.check)
        parse = partial(parse_reply, shape=Stories, given=[task])
        said = await loop.ask(spec.planner, "stories", "stories", task, parse, self._branch.folder)
        if isinstance(said, NoAnswer):
            raise LoopEnded("blocked", f"the task was not turned into stories: {said.reason}")
        loop.update(stories=[Story(**dict(story)) for story in said.reply.stories])

    async def _implement(self, number: int) -> str | None:
        """The stories that are left, or else one round of fixes. Gives the executor's failure."""
        loop, stories = self._loop, list(self._loop.record.stories)
        if all(story.done for story in stories):
            return await self._work_branch.work(str(number), None, self._remarks[-6:])
        for at, story in enumerate(stories):
            if story.done:
                continue
            if crash := await self._work_branch.work(
                f"{number}-{at + 1}", story, self._remarks[-6:]
            ):
                return crash
            stories[at] = story.copy_with(done=True)
            loop.update(stories=list(stories))
        return None

    def _obstacle(self, crash: str | None, final: bool) -> str | None:
        """Why the work is not ready for review."""
        record = self._loop.record
        failing = [check for check in record.checks if not check.passed]
        if not all(story.done for story in record.stories):
            return f"the executor failed: {crash}"
        unchanged = (
            self._branch.tree_of(commit) for commit in (self._branch.base, self._reviewed) if commit
        )
        if self._tree in unchanged:
            return f"the executor failed: {crash}" if crash else "the executor changed nothing"
        # What failed from the start must not cost the person a review of the work that was done.
        if failing and not (
            final and all(check.command in record.failed_before for check in failing)
        ):
            return f"the check `{one_line(failing[0].command, 80)}` {failing[0].ending}"
        return None

    async def _submit(self, number: int) -> None:
        loop, commit = self._loop, self._work_branch.checked.commit
        result, iteration = await loop.review(number, self._submission())
        loop.log(iteration.copy_with(commit=commit))
        self._reviewed = commit
        self._remarks = [
            f"{s.name} objects: {s.summary}" for s in result.seats if s.vote == "object"
        ]
        if result.verdict == "APPROVE":
            await self._conclude(number, result)

    async def _conclude(self, number: int, result: Result) -> None:
        loop = self._loop

        async def look() -> _TreeUnchanged:
            return _TreeUnchanged(holds=self._work_branch.is_as_checked)

        if not (await loop.run.once(f"unmoved-{number}", _TreeUnchanged, look)).holds:
            loop.warn(f"the tree changed during review {number}, so its approval does not count")
            return
        change = git_text("diff", "--shortstat", self._branch.base, "HEAD", cwd=self._branch.folder)
        solution = f"{'; '.join(story.title for story in loop.record.stories)} ({change.strip()})"
        loop.remember(solution)
        raise LoopEnded(
            "approved", result.reason + (", and the checks pass" if result.checks else "")
        )

    def _submission(self) -> Submission:
        loop, folder, commit = self._loop, self._branch.folder, self._work_branch.checked.commit
        try:
            artifact = between(folder, self._branch.base, commit, f"the branch {self._branch.name}")
            changes = (
                between(folder, self._reviewed, commit, "the fixes").text if self._reviewed else ""
            )
        except CouncilError as error:
            raise LoopEnded("stalled", f"the work cannot be reviewed: {error}") from error
        criteria = render("loop/criteria", stories=loop.record.stories)
        documents = [Document(name="the acceptance criteria", text=criteria)]
        if signs := weakened_tests(artifact.text):
            documents.append(
                Document(name="tests that were deleted or weakened", text="\n".join(signs[:40]))
            )
        for sign in signs[:5]:
            loop.warn(f"a test may have been weakened: {sign}")
        return Submission(artifact, documents, folder, changes, loop.record.checks)

    @property
    def _tree(self) -> str:
        return self._branch.tree_of(self._work_branch.checked.commit)

    @property
    def _standing(self) -> str:
        record = self._loop.record
        old = any(not c.passed and c.command in record.failed_before for c in record.checks)
        hint = (
            ". That check failed before any work: mend it, or leave it out of --check"
            if old
            else ""
        )
        return f"Last: {record.history[-1].outcome}{hint}"
