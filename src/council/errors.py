"""The errors that end a command with a message instead of a traceback."""


class CouncilError(Exception):
    """The person must change something. The message names the cause and the fix."""


class CancelledError(CouncilError):
    """`council cancel` stopped the run. It can be resumed."""
