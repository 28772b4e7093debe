"""Checks the name that an operator gives a thing."""

from robomem.errors import RobomemError
from robomem.records import TABLE

MAX_NAME_CHARACTERS = 60


def checked_name(name: str) -> str:
    """Return the name with single spaces and no leading "the", or raise if no instruction could use it."""
    words = name.split()
    name = " ".join(words[1:] if len(words) > 1 and words[0].casefold() == "the" else words)
    if len(name) > MAX_NAME_CHARACTERS:
        raise RobomemError(f"the name has {len(name):,} characters; the limit is {MAX_NAME_CHARACTERS}")
    if not (name.isprintable() and any(map(str.isalpha, name))):
        raise RobomemError(f"{name!r} is not a name; give a word or a few, such as 'cereal box'")
    if name.casefold() == TABLE:
        raise RobomemError(f"'{name}' means the table itself; choose another name")
    return name
