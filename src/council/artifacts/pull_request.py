"""A GitHub pull request. Its commits are fetched as git objects, and nothing in them is run."""

import re
from pathlib import Path

from pydantic import Field, ValidationError

from council.artifacts.changes import between, outside_note
from council.artifacts.diff import parse_diff
from council.artifacts.files import from_bytes, with_working_tree
from council.artifacts.revisions import find_commit, head
from council.artifacts.scope import OUTSIDE, Scope
from council.core.artifact import Artifact, LeftOut
from council.core.record import Record
from council.core.secrets import mask
from council.core.text import one_line
from council.errors import CouncilError
from council.system.gh import gh
from council.system.git import GitError, git, git_or_none, git_text

_NUMBER = re.compile(r"#?([1-9][0-9]{0,9})")
_URL = re.compile(r"(https?://[^/\s]+/[\w.-]+/[\w.-]+)/pull/([1-9][0-9]{0,9})(?:[/?#]\S*)?")
_FIELDS = "title,body,url,headRefOid,baseRefName"
_COMMIT = r"^[0-9a-f]{40,64}$"
_FETCH = (
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
)
_DEEPER = ("--deepen=100", "--deepen=2000", "--unshallow")


class _Details(Record):
    title: str = ""
    body: str | None = None
    url: str = ""
    head: str = Field(alias="headRefOid", pattern=_COMMIT)
    target: str | None = Field(None, alias="baseRefOid", pattern=_COMMIT)
    target_branch: str = Field("", alias="baseRefName")

    @property
    def repository(self) -> str:
        """Its URL."""
        return self.url.rpartition("/pull/")[0]


def read_pull_request(given: int | str, folder: Path, root: Path | None, scope: Scope) -> Artifact:
    number, repository = _parsed(str(given).strip())
    reference = f"{repository}/pull/{number}" if repository else str(number)
    name = f"pull request {number}"
    is_foreign = repository and not (root and _remotes_of(root, repository))
    intent, last = "", None
    try:
        details = _details(reference, folder, name)
        intent, last = f"{details.title}\n\n{details.body or ''}".strip(), details.head
        if root is None:
            raise GitError("this folder is not a git repository")
        target, base = _fetch(root, details)
    except CouncilError as error:
        artifact = _from_gh(reference, folder, root, name, scope, why=str(error))
    else:
        artifact = between(root, base, details.head, name, scope).copy_with(target=target)
    return artifact.copy_with(
        pull_request=number,
        head=last,
        series=scope.series(f"pull request {reference}" if is_foreign else name),
        intent=intent.replace("\r\n", "\n") or artifact.intent,
    )


def _parsed(given: str) -> tuple[int, str | None]:
    """The number, and the repository's URL if one was given."""
    if found := _NUMBER.fullmatch(given):
        return int(found[1]), None
    if found := _URL.fullmatch(given):
        return int(found[2]), found[1]
    raise CouncilError(
        f"'{one_line(given, 100)}' is no pull request. Give --pr a number, or a URL such as "
        "https://github.com/OWNER/REPO/pull/7"
    )


def _details(reference: str, folder: Path, name: str) -> _Details:
    def view(fields: str) -> bytes:
        return gh("pr", "view", reference, "--json", fields, cwd=folder, purpose=f"read {name}")

    try:
        answer = view(f"{_FIELDS},baseRefOid")
    except CouncilError as error:
        if "baseRefOid" not in str(error):
            raise
        answer = view(_FIELDS)  # Older releases of gh do not have that field.
    try:
        return _Details.model_validate_json(answer)
    except ValidationError as error:
        raise CouncilError(f"gh did not name the commits of {name}") from error


def _fetch(root: Path, details: _Details) -> tuple[str, str]:
    """The commit that the pull request targets, and the one that it forked from."""
    remotes = git_text("remote", cwd=root).split()
    origin = [name for name in remotes if name == "origin"]
    remote = [*_remotes_of(root, details.repository), *origin, *remotes, details.repository][0]
    target = details.target or _tip(root, remote, details.target_branch)
    commits = (details.head, target)
    if missing := [commit for commit in commits if not find_commit(root, commit)]:
        # An empty repository, as in CI, needs only the recent history.
        depth = () if head(root) else ("--depth=50",)
        _git_with_login(root, "fetch", *_FETCH, *depth, "--", remote, *missing)
    for deeper in (*_DEEPER, None):
        if base := git_or_none("merge-base", *commits, cwd=root):
            return target, base
        if not deeper or git_text("rev-parse", "--is-shallow-repository", cwd=root) != "true":
            break
        _git_with_login(root, "fetch", *_FETCH, deeper, "--", remote, *commits)
    raise GitError("it shares no history with its base")


def _tip(root: Path, remote: str, branch: str) -> str:
    if found := _git_with_login(root, "ls-remote", "--", remote, f"refs/heads/{branch}").split():
        return found[0].decode()
    raise GitError(f"its base, {branch}, no longer exists")


def _git_with_login(root: Path, *arguments: str) -> bytes:
    """With gh's login if git has none of its own, and never waiting at a prompt."""
    settings = ("-c", "credential.helper=!gh auth git-credential")
    return git(*settings, *arguments, cwd=root, env={"GIT_TERMINAL_PROMPT": "0"})


def _remotes_of(root: Path, repository: str) -> list[str]:
    """By owner and name alone, since ssh and mirrors spell the host in their own ways."""
    wanted = repository.casefold().split("/")[-2:]
    urls = git_or_none("config", "--get-regexp", r"^remote\..*\.url$", cwd=root) or ""
    return [
        key.removeprefix("remote.").removesuffix(".url")
        for key, _, url in (line.partition(" ") for line in urls.splitlines())
        if re.split("[:/]", url.casefold().rstrip("/").removesuffix(".git"))[-2:] == wanted
    ]


def _from_gh(
    reference: str, folder: Path, root: Path | None, name: str, scope: Scope, why: str
) -> Artifact:
    """From the diff alone, when the commits cannot be had."""
    patch = gh("pr", "diff", reference, "--color=never", cwd=folder, purpose=f"fetch {name}")
    artifact = with_working_tree(from_bytes(patch, name), root)
    if artifact.tree_before:
        sight = "Seats see it applied to the files checked out here"
    else:
        artifact, sight = artifact.copy_with(tree=None), "Seats see no other code"
    warning = (
        f"the commits of {name} could not be fetched ({one_line(mask(why)[0], 200)}), so its diff "
        f"is from `gh pr diff`. {sight}"
    )
    files = parse_diff(artifact.text)
    outside = [file.path for file in files if not scope.covers(file.path)]
    if len(outside) == len(files):
        raise CouncilError(
            f"{scope.name(f'{name} changes no file')}, so there is nothing to review"
        )
    return artifact.copy_with(
        name=scope.name(name),
        text=outside_note(outside)
        + "".join(file.text for file in files if scope.covers(file.path)),
        paths=scope.paths,
        left_out=[LeftOut(path=path, reason=OUTSIDE) for path in outside],
        warnings=(*artifact.warnings, warning),
    )
