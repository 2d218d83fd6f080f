"""The branch on which a loop commits. Nothing here pushes."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from council.errors import CouncilError
from council.system.git import GitError, git, git_text
from council.system.tree_watch import TreeState, tree_state

RUN_TRAILER = "Council-Run"
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "commit.gpgSign=false")
_NEVER_COMMITTED = {".council", "__pycache__", ".pytest_cache"}
_DEFAULT_AUTHOR = ("-c", "user.name=council", "-c", "user.email=council@localhost")
_GITLINK = "160000"
_STAGED = re.compile(r"1 .\. ")


def uncommitted_paths(folder: Path, leftovers: TreeState = frozenset()) -> list[str]:
    """`leftovers` are changes that are no part of the work. Each stays out until it is touched."""
    entries = tree_state(folder) - leftovers
    kept = (
        path
        for path, mark in entries
        if not mark.startswith("#")
        and not (mark.startswith("?") and _NEVER_COMMITTED & set(Path(path).parts))
    )
    return sorted(set(kept))


def current_branch(folder: Path) -> str | None:
    return git_text("branch", "--show-current", cwd=folder) or None


def is_ancestor(commit: str, descendant: str, folder: Path) -> bool:
    """A commit is its own ancestor. One that git does not have is nobody's."""
    try:
        git("merge-base", "--is-ancestor", "--end-of-options", commit, descendant, cwd=folder)
    except GitError:
        return False
    return True


@dataclass(frozen=True)
class Branch:
    name: str
    start: str
    repository: Path
    folder: Path
    """The repository's own work tree, or a separate one."""

    def enter(self) -> None:
        """Make it or go back to it, whichever is needed."""
        exists = bool(git("branch", "--list", self.name, cwd=self.repository))
        if not self.folder.exists():
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            (self.folder.parent / ".gitignore").write_text("*\n")
            target = [self.name] if exists else ["-b", self.name, self.start]
            add = ("worktree", "add", "--force", str(self.folder))
            git(*_NO_HOOKS, *add, *target, cwd=self.repository)
        elif not self.is_current:
            if exists and uncommitted_paths(self.folder):
                raise CouncilError(
                    f"this run works on {self.name}. Commit or stash your changes first"
                )
            target = [self.name] if exists else ["--create", self.name, self.start]
            self._git("switch", *target)

    @property
    def is_current(self) -> bool:
        return current_branch(self.folder) == self.name

    @property
    def head(self) -> str:
        return self._git("rev-parse", "HEAD")

    def tree_of(self, commit: str) -> str:
        return self._git("rev-parse", f"{commit}^{{tree}}")

    def subjects(self) -> list[str]:
        return self._git("log", "--no-show-signature", "--format=%s", f"{self.start}..").split("\n")

    def keep_history(self, tip: str) -> None:
        """If commits up to `tip` were rewritten, put them back. The files stay as they are."""
        if self.is_current and not is_ancestor(tip, "HEAD", self.folder):
            self._git("reset", "--soft", tip)

    def commit(self, message: str, leftovers: TreeState = frozenset()) -> str:
        """Commit whatever has changed, and give the branch's tip."""
        if not self.is_current:
            raise CouncilError(f"the work tree has left {self.name}. Switch back to it")
        # git does not look inside a folder that was once a repository, until its pointer is gone.
        self._update_index(filter(self._is_plain_folder, self._new_pointers()), "--force-remove")
        if uncommitted_paths(self.folder, leftovers):
            # What is staged already stays so, or `git rm --cached` would be undone.
            staged = {entry for entry in tree_state(self.folder) if _STAGED.match(entry[1])}
            paths = uncommitted_paths(self.folder, leftovers | staged)
            # git lists another repository with a slash. Only a pointer to it could be committed.
            files = (path for path in paths if not path.endswith("/"))
            self._update_index(files, "--add", "--remove", "--replace")
            self.commit_staged(message)
        return self.head

    def commit_staged(self, message: str) -> None:
        flags = ("--cached", "--ita-invisible-in-index", "--ignore-submodules=none")
        if self._git("diff-index", *flags, "HEAD", "--"):
            commit = ("commit", "--quiet", "--cleanup=whitespace", "--file=-")
            self._git(*self._author, *commit, stdin=message.encode(errors="replace"))

    def nested_repositories(self, leftovers: TreeState) -> list[str]:
        """Folders whose new files no clone of this branch would get."""
        left = uncommitted_paths(self.folder, leftovers)
        pointers = [path for path in self._new_pointers() if not self._is_published_submodule(path)]
        folders = [path.rstrip("/") for path in left if (self.folder / path / ".git").exists()]
        return sorted({*pointers, *folders})

    def ignored_paths(self) -> list[str]:
        """An ignored folder is listed as one path."""
        listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path for path in self._git(*listing).split("\0") if path]

    def _update_index(self, paths: Iterable[str], *flags: str) -> None:
        if names := b"\0".join(map(os.fsencode, paths)):
            self._git("update-index", *flags, "-z", "--stdin", stdin=names)

    def _new_pointers(self) -> list[str]:
        """Where the index names a commit of another repository, and the start did not."""
        compare = ("diff-index", "--cached", "--ignore-submodules=none", "-z", self.start, "--")
        changed = self._git(*compare).split("\0")
        entries = zip(changed[::2], changed[1::2], strict=False)
        return [path for modes, path in entries if modes.split()[1] == _GITLINK]

    def _is_plain_folder(self, path: str) -> bool:
        """A submodule that is not checked out is an empty folder."""
        names = {entry.name for entry in (self.folder / path).glob("*")}
        return bool(names) and ".git" not in names

    def _is_published_submodule(self, path: str) -> bool:
        """Whether a clone could fetch the commit that the branch names at `path`."""
        try:
            declared = self._git("config", "--blob", "HEAD:.gitmodules", "--get-regexp", r"\.path$")
            commit = self._git("rev-parse", f"HEAD:{path}")
            unpushed = git("rev-list", "-1", commit, "--not", "--remotes", cwd=self.folder / path)
        except GitError:
            return False
        return not unpushed and any(line.endswith(f" {path}") for line in declared.split("\n"))

    @property
    def _author(self) -> tuple[str, ...]:
        try:
            self._git("var", "GIT_AUTHOR_IDENT")
            self._git("var", "GIT_COMMITTER_IDENT")
        except GitError:
            return _DEFAULT_AUTHOR
        return ()

    def _git(self, *arguments: str, stdin: bytes = b"") -> str:
        said = git(*_NO_HOOKS, *arguments, cwd=self.folder, stdin=stdin)
        return os.fsdecode(said).removesuffix("\n")
