"""Finds the things that a description fits, by the names and nouns that instructions use."""

import re
from collections.abc import Iterable

from robomem.language.nouns import called
from robomem.language.spelling import split_words
from robomem.language.vocabulary import COLOR_WORDS, FORMS, lexicon
from robomem.memory.questions.vocabulary import ANYTHING, DETERMINERS
from robomem.memory.schema import places
from robomem.memory.world_model import MOVED, WorldModel
from robomem.records import TABLE, Entity

_QUALIFIED = re.compile(r"(.+?) (?:in|on|under) (.+)")
_BY_ORDER = re.compile(
    r"(?:(first|last) )?(.+?) (?:that )?you (?:(first|last|just) )?(?:moved|touched)(?: (first|last))?"
)


def is_anything(description: str) -> bool:
    """Whether the description fits every thing, as "something" and "the objects" do."""
    return " ".join(word for word in split_words(description) if word not in DETERMINERS) in ANYTHING


def fitting(description: str, world: WorldModel) -> list[str]:
    """Return the ids of the things that fit all words of a description."""
    return [description] if description in world.things else _fitting(split_words(description), world)


def _fitting(words: list[str], world: WorldModel) -> list[str]:
    things = list(world.things.values())
    while not (whole := _called(words, things)) and words and words[0] in DETERMINERS:
        words = words[1:]
    if whole:  # a name may have any word in it
        return whole
    phrase = " ".join(words)
    if lexicon().get(tuple(words)) == TABLE:
        return [TABLE]
    if phrase == "it":
        return _moved(world.things, "last", world, by_robot=False)
    if match := _BY_ORDER.fullmatch(phrase):
        order = match[1] or match[3] or match[4] or ""
        return _moved(fitting(match[2], world), order, world, by_robot=True)
    if match := _QUALIFIED.fullmatch(phrase):
        holders = fitting(match[2], world)
        there = {name for name, row in world.present.items() if row.object_id in holders}
        return [name for name in fitting(match[1], world) if name in there]
    if "and" in words[1:-1]:
        first, rest = words[: words.index("and")], words[words.index("and") + 1 :]
        shares_noun = first[-1] in COLOR_WORDS and rest[-1] not in COLOR_WORDS  # "the red and blue blocks"
        parts = [_fitting(first + rest[-1:] if shares_noun else first, world), _fitting(rest, world)]
        return list(dict.fromkeys(parts[0] + parts[1])) if all(parts) else []
    if words and (form := FORMS.get(lexicon().get((words[0],), ""))) and not form.degree:
        return only if len(only := _fitting(words[1:], world)) == 1 else []  # "the little blue cube"
    if words and (colour := lexicon().get((words[0],))) in COLOR_WORDS:
        things, words = [t for t in things if colour in (t.color, *split_words(t.name))], words[1:]
    return [thing.entity_id for thing in things] if " ".join(words) in ANYTHING else _called(words, things)


def _called(words: list[str], things: list[Entity]) -> list[str]:
    if (noun := " ".join(words)) in ANYTHING:
        return []
    found = called(noun, things, one=True) or called(noun, things, is_plural=True)
    return [thing.entity_id for thing in found]


def _moved(among: Iterable[str], order: str, world: WorldModel, *, by_robot: bool) -> list[str]:
    only = [MOVED, places.c.actor == "robot"] if by_robot else [MOVED]
    rows = world.rows(among, only=only, limit=1 if order else None, earliest=order == "first")
    return list(dict.fromkeys(row.entity_id for row in rows))
