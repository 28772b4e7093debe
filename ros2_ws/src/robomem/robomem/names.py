"""Checks the name that an operator gives a thing, and shows names beside ids."""

import re
from collections.abc import Mapping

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


def with_names(text: str, labels: Mapping[str, str]) -> str:
    """Return the text with each id's label after it: `on(block_1 "red block", table)`."""

    def named(word: re.Match[str]) -> str:
        label = labels.get(word[0], word[0])
        return word[0] if label == word[0] else f'{word[0]} "{label}"'

    return re.sub(r"[\w-]+", named, text)
