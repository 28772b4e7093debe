"""The errors with which planning ends without a plan, and the limits on an instruction's size."""

from robomem.records import Entity

MAX_CHARACTERS = 2000
MAX_SUBGOALS = 100
HOW_TO_NAME = "If it is on the table, name it with `robomem name`."


class CannotError(Exception):
    """The instruction cannot be read or followed. The message is a sentence for the user."""


class MissingError(CannotError):
    """The scene lacks what the instruction names. It may yet appear."""


class ClosedDrawerError(MissingError):
    """What the instruction names may be in a drawer that is not open."""

    def __init__(self, message: str, drawer: Entity) -> None:
        super().__init__(message)
        self.drawer = drawer


class UnsureError(Exception):
    """Planning needs something that an operator can supply. The message says what, and how."""


def check_length(subgoals: int) -> None:
    if subgoals > MAX_SUBGOALS:
        raise CannotError(f"That takes more than {MAX_SUBGOALS} steps; split it into smaller tasks.")
