"""The base of every stored or parsed record."""

import json
from pathlib import PurePath
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python


class Record(BaseModel):
    # Validators are built on first use: most commands need only a few of them.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def copy_with(self, **changes: object) -> Self:
        """A changed copy. Unlike `model_copy`, it refuses an unknown field or a wrong type."""
        return self.model_validate({**vars(self), **changes}, extra="forbid")


def json_text(value: object, indent: int | None = 2) -> str:
    """As ASCII. pydantic's own writer refuses a path that is not UTF-8, and `json` escapes it."""
    return json.dumps(value, indent=indent, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if isinstance(value, set | frozenset):
        return list(value)
    return str(value) if isinstance(value, PurePath) else to_jsonable_python(value)


def first_fault(error: ValidationError) -> str:
    """Where a file does not fit its record, and how."""
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or 'the file'}: {problem['msg']}"
