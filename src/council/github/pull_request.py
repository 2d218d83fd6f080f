"""The requests that council makes about one pull request, through `gh api`."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import AliasPath, Field, TypeAdapter, ValidationError

from council.core.record import Record
from council.errors import CouncilError
from council.system.gh import gh

Shape = TypeVar("Shape")

_URL = re.compile(r"https?://(?:www\.)?([\w.:-]+)/([\w.-]+/[\w.-]+)/pull/(\d+)(?:[/?#].*)?")
_WORKFLOW_ACCOUNT = "github-actions[bot]"
_LAST_EDIT = """query($id: ID!) { node(id: $id) { ... on IssueComment {
  body author { __typename login } editor { __typename login } } } }"""


class Comment(Record):
    """A comment in the conversation, or at a line."""

    id: int
    node_id: str = ""
    body: str = ""
    author: str | None = Field(None, validation_alias=AliasPath("user", "login"))
    created_at: str = ""
    updated_at: str = ""


class ChangedFile(Record):
    filename: str
    patch: str = ""
    """Its hunks. GitHub gives none for a binary or very large file."""


class _Account(Record):
    login: str


class _Viewer(Record):
    login: str = Field(validation_alias=AliasPath("data", "viewer", "login"))


class _Head(Record):
    sha: str = Field(validation_alias=AliasPath("head", "sha"))


class _LastEdit(Record):
    body: str = Field(validation_alias=AliasPath("data", "node", "body"))
    author: dict[str, str] | None = Field(validation_alias=AliasPath("data", "node", "author"))
    editor: dict[str, str] | None = Field(validation_alias=AliasPath("data", "node", "editor"))


class PullRequest:
    def __init__(self, reference: int | str, folder: Path) -> None:
        """`reference` is a URL, or a number in the repository that `gh` finds from `folder`."""
        self._folder = folder
        if url := _URL.fullmatch(str(reference)):
            self._host, self._repository = ["--hostname", url[1]], f"repos/{url[2]}"
            self.number = int(url[3])
        elif re.fullmatch(r"#?[1-9][0-9]*", str(reference)):
            self._host, self._repository = [], "repos/{owner}/{repo}"
            self.number = int(str(reference).removeprefix("#"))
        else:
            raise CouncilError(f"--pr takes a pull request's number or URL, not '{reference}'")

    def own_comments(self) -> list[Comment]:
        return self._own(f"issues/{self.number}/comments")

    def own_line_comments(self) -> list[Comment]:
        return self._own(f"pulls/{self.number}/comments")

    def head(self) -> str:
        return self._ask(_Head, f"{self._repository}/pulls/{self.number}").sha

    def files(self) -> list[ChangedFile]:
        pages = self._ask(list[list[ChangedFile]], *self._every_page(f"pulls/{self.number}/files"))
        return [file for page in pages for file in page]

    def body_unless_altered(self, comment: Comment) -> str | None:
        """Anyone with write access can edit another's comment, and only GraphQL says who did."""
        if comment.updated_at == comment.created_at:
            return comment.body
        query = ("-f", f"query={_LAST_EDIT}", "-f", f"id={comment.node_id}")
        last = self._ask(_LastEdit, "graphql", *query)
        # A deleted account is no editor at all, so a missing editor proves nothing.
        return last.body if last.editor and last.editor == last.author else None

    def send(self, method: str, path: str, fields: Mapping[str, object]) -> None:
        request = ("--method", method, f"{self._repository}/{path}", "--input", "-")
        self._api(*request, action="comment on", stdin=json.dumps(fields).encode())

    @cached_property
    def _account(self) -> str:
        """Whom council posts as. The token of a workflow or an app is refused at /user."""
        with suppress(CouncilError):
            return self._ask(_Account, "user").login
        with suppress(CouncilError):
            return self._ask(_Viewer, "graphql", "-f", "query={ viewer { login } }").login
        return _WORKFLOW_ACCOUNT

    def _own(self, path: str) -> list[Comment]:
        """Anyone can copy council's marks, so only the author makes a comment council's."""
        pages = self._ask(list[list[Comment]], *self._every_page(path))
        return [comment for page in pages for comment in page if comment.author == self._account]

    def _every_page(self, path: str) -> list[str]:
        return ["--paginate", "--slurp", f"{self._repository}/{path}"]

    def _ask(self, shape: type[Shape], *request: str) -> Shape:
        try:
            return TypeAdapter(shape).validate_json(self._api(*request, action="read"))
        except ValidationError as error:
            raise CouncilError(
                f"gh could not read pull request {self.number}: its answer has an unknown form"
            ) from error

    def _api(self, *request: str, action: str, stdin: bytes = b"") -> bytes:
        purpose = f"{action} pull request {self.number}"
        return gh("api", *request, *self._host, cwd=self._folder, purpose=purpose, stdin=stdin)
