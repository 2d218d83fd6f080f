"""Where council keeps what belongs to the person and not to a repository."""

from pathlib import Path

from platformdirs import user_data_path, user_state_path


def data_folder() -> Path:
    return user_data_path("council")


def desks_folder() -> Path:
    """Seats that answer in files work here, out of each other's way and the repository's."""
    return user_state_path("council") / "desks"
