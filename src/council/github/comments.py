"""One comment on a pull request, which each later run rewrites."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from council.core.loop_result import LoopResult
from council.core.record import Record
from council.core.result import Result
from council.errors import CouncilError
from council.reports.github import COMMENT_MARK, comment
from council.system.gh import gh

_ISSUES = "repos/{owner}/{repo}/issues"
# A workflow's token may not ask who it is.
_WORKFLOW_AUTHOR = "github-actions[bot]"


class _User(Record):
    login: str


class _Comment(Record):
    id: int
    body: str = ""
    user: _User | None = None


def post_comment(outcome: Result | LoopResult, number: int, folder: Path) -> str:
    purpose = f"comment on pull request {number}"
    body = json.dumps({"body": comment(outcome)}).encode()
    earlier = _own_comment(number, folder, purpose)
    method, path = (
        ("PATCH", f"comments/{earlier.id}") if earlier else ("POST", f"{number}/comments")
    )
    gh(
        "api",
        "--method",
        method,
        f"{_ISSUES}/{path}",
        "--input",
        "-",
        cwd=folder,
        purpose=purpose,
        stdin=body,
    )
    return f"{'Updated the' if earlier else 'Posted a'} comment on pull request {number}."


def _own_comment(number: int, folder: Path, purpose: str) -> _Comment | None:
    """Anyone can copy the mark, so the author must match too."""
    author = _WORKFLOW_AUTHOR
    with suppress(CouncilError, ValidationError):
        author = _User.model_validate_json(gh("api", "user", cwd=folder, purpose=purpose)).login
    listed = gh(
        "api", "--paginate", "--slurp", f"{_ISSUES}/{number}/comments", cwd=folder, purpose=purpose
    )
    try:
        pages = TypeAdapter(list[list[_Comment]]).validate_json(listed)
    except ValidationError as error:
        raise CouncilError(
            f"gh could not {purpose}: its list of comments has an unknown form"
        ) from error
    marked = (found for page in pages for found in page if found.body.startswith(COMMENT_MARK))
    return next((found for found in marked if found.user and found.user.login == author), None)
