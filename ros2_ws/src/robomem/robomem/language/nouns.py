"""Matches nouns to entities: by id, by a given name or a part of one, and last by the guessed shape."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from robomem.language.spelling import plural, split_words
from robomem.language.vocabulary import COLOR_WORDS, NOUNS, VERBS, lexicon
from robomem.records import OBJECT, Entity

Words = tuple[str, ...]

# These shapes say what a thing is for, which its form alone cannot tell. So a name overrules them.
FIXTURES = frozenset({"tray", "bin", "target", "button", "card", "drawer"})
_SMALLEST_BOX_M = 0.05  # along its longest side; anything smaller is a block


class MatchQuality(IntEnum):
    """How well a noun fits an entity, best first."""

    EXACT = 0  # its id or its whole name
    KIND = 1  # "box" for "cereal box", or "block" for an unnamed block
    PART = 2  # "cereal" for "cereal box"
    SYNONYM = 3  # "mug" for an unnamed cup
    GUESS = 4  # "block" for the "sugar box" that looks like one
    NONE = 5


class Mention(NamedTuple):
    """A run of words that is an id, a name or a part of a name."""

    length: int
    is_whole: bool
    is_plural: bool


class Names:
    """The ids and names that an instruction may use."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        entities = list(entities)
        self._names = {words_of(entity.name) for entity in entities} - {()}
        self._names |= {(entity.entity_id,) for entity in entities if "_" in entity.entity_id}
        self.words = {word for name in self._names for word in name}
        self._usable = {*self.words, *map(plural, self.words), "of"}
        self._longest = max(map(len, self._names), default=0) + 1  # "soup can" may be said "can of soup"

    def mention(self, pieces: Sequence[str], at: int) -> Mention | None:
        """Return the longest mention that starts at this word."""
        end = at
        while end < min(len(pieces), at + self._longest) and pieces[end] in self._usable:
            end += 1
        for length in range(end - at, 0, -1):
            said = _head_last(pieces[at : at + length])
            # "The red mugs" are all the mugs that are red, even if one is called "red mug".
            for is_plural in (False,) if said[0] in COLOR_WORDS and length > 1 else (False, True):
                fit = min(
                    (_name_fit(said, name, is_plural) for name in self._names), default=MatchQuality.NONE
                )
                if fit == MatchQuality.EXACT or (fit != MatchQuality.NONE and _is_telling(said, fit)):
                    return Mention(length, fit == MatchQuality.EXACT, is_plural)
        return None


def called(
    noun: str, entities: Sequence[Entity], *, is_plural: bool = False, one: bool = False
) -> list[Entity]:
    """Return the entities that the noun fits best. A "mug" outranks "Anna's mug" only if `one` is meant."""
    said = _head_last(noun.split())
    fits = [
        max(_fit(said, entity, is_plural), MatchQuality.EXACT if one else MatchQuality.KIND)
        for entity in entities
    ]
    best = min([*fits, MatchQuality.GUESS])
    return [entity for entity, fit in zip(entities, fits, strict=True) if fit == best]


def kind_of(entity: Entity) -> str:
    """Return the noun for its kind: "box" for a cereal box, and the shape for a thing with no name."""
    return (words_of(entity.name) or (entity.shape,))[-1]


def shape_word(noun: str) -> str:
    """Return the built-in noun that this one is read as, such as "cup" for "mugs", or an empty string."""
    return NOUNS.get(lexicon().get(tuple(noun.split()), ""), ("", False))[0]


@lru_cache(maxsize=1024)
def words_of(name: str) -> Words:
    """Return a name's words, with the one for its kind last."""
    words = " ".join(split_words(name)).strip("., ").removeprefix("the ").split()
    return _head_last(words)


def _head_last(words: Sequence[str]) -> Words:
    """Turn "can of soup" into "soup can"."""
    if "of" in words[1:-1]:
        at = words.index("of", 1)
        return (*words[at + 1 :], *words[:at])
    return tuple(words)


def _name_fit(said: Words, name: Words, is_plural: bool) -> MatchQuality:
    if not name:
        return MatchQuality.NONE
    name = (*name[:-1], plural(name[-1])) if is_plural else name
    rest = iter(name)
    if not all(word in rest for word in said):  # each in turn, so their order counts
        return MatchQuality.NONE
    return (
        MatchQuality.EXACT
        if said == name
        else MatchQuality.KIND
        if said[-1] == name[-1]
        else MatchQuality.PART
    )


def _is_telling(part: Words, fit: MatchQuality) -> bool:
    """Whether a part of a name can stand for it: "stick" for a glue stick, but not "cup" for a cup holder."""
    meanings = [lexicon().get((word,)) for word in part]
    if fit == MatchQuality.PART and meanings[-1] is not None and len(part) == 1:
        return False
    nouns = NOUNS.keys() - {"thing", "things", "table"}
    return not part[0].isdigit() and all(
        meaning is None or meaning in ("", *VERBS, *nouns) or (meaning in COLOR_WORDS and len(part) == 1)
        for meaning in meanings
    )


def _fit(said: Words, entity: Entity, is_plural: bool) -> MatchQuality:
    if said == (entity.entity_id,) and "_" in entity.entity_id:
        return MatchQuality.EXACT
    name = words_of(entity.name)
    fit = min(_name_fit(said, name, False), _name_fit(said, name, is_plural))
    if fit == MatchQuality.EXACT or (fit != MatchQuality.NONE and _is_telling(said, fit)):
        return fit
    shape = shape_word(" ".join(said))
    is_own_word = said in ((shape,), (plural(shape),))
    if shape == "container":
        return MatchQuality.KIND if entity.is_container else MatchQuality.NONE
    if shape == "drawer":
        return MatchQuality.KIND if entity.drawer else MatchQuality.NONE
    if name:
        is_alike = shape == shape_word(name[-1]) or (is_own_word and shape == entity.shape)
        return MatchQuality.GUESS if shape and is_alike and shape not in FIXTURES else MatchQuality.NONE
    if shape == "box":
        is_box = not entity.is_round and entity.shape not in FIXTURES - {"bin"}
        return MatchQuality.SYNONYM if is_box and max(entity.size) > _SMALLEST_BOX_M else MatchQuality.NONE
    if shape == "block" and entity.shape == OBJECT and not entity.is_round:  # the hand may hide a part of it
        return MatchQuality.GUESS if _SMALLEST_BOX_M >= max(entity.size) > 0 else MatchQuality.NONE
    return (
        MatchQuality.NONE
        if shape != entity.shape
        else MatchQuality.KIND
        if is_own_word
        else MatchQuality.SYNONYM
    )
