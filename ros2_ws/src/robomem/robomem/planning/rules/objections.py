"""The two ways in which planning ends without a plan, and the limits that bound it."""

MAX_CHARACTERS = 2000
MAX_SUBGOALS = 100
HOW_TO_NAME = "If it is on the table, name it with `robomem name`."


class CannotError(Exception):
    """The instruction cannot be read or followed. The message is a sentence for the user."""


class MissingError(CannotError):
    """The scene lacks what the instruction names. It may yet appear."""


class UnsureError(Exception):
    """An operator can supply what is missing. The message says what, and how."""


def check_length(subgoals: int) -> None:
    if subgoals > MAX_SUBGOALS:
        raise CannotError(f"That takes more than {MAX_SUBGOALS} steps; split it into smaller tasks.")
