"""The base of every stored or parsed record."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Validators are built on first use: most commands need only a few of them.
    model_config = ConfigDict(frozen=True, defer_build=True)
