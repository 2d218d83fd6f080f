"""Reviews through the Python API, which spares a test the start of a process."""

import council


def convene(project, *rules, file="app.py", **arguments):
    """Script the seats, and review app.py."""
    project.script(*rules)
    return council.review(file, **arguments)


def seat_of(result, name):
    return next(seat for seat in result.seats if seat.name == name)


def stages(project):
    return [call["stage"] for call in project.calls()]


def last_prompt(project, **wanted):
    return project.calls(**wanted)[-1]["prompt"]
