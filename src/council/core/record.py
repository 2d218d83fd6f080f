"""The base of every stored or parsed record."""

from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    # Validators are built on first use: most commands need only a few of them.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def copy_with(self, **changes: object) -> Self:
        """A changed copy. Unlike `model_copy`, it refuses an unknown field or a wrong type."""
        return self.model_validate({**vars(self), **changes}, extra="forbid")


def first_fault(error: ValidationError) -> str:
    """Where a file does not fit its record, and how."""
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or 'the file'}: {problem['msg']}"
