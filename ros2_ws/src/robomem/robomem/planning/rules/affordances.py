"""Tells from a thing's measurements what it can do. This rules out the hopeless; grounding finds the rest."""

from collections.abc import Sequence

from robomem.drawers import is_open
from robomem.language.nouns import FIXTURES, kind_of, shape_word
from robomem.records import TABLE, Entity

_FINGER_M = 0.01  # a container is carried by its rim, so a finger must fit beside it
_OVERHANG = 1.5  # a thing may be this many times as long as its container, like a banana in a bowl
_COVER_RATIO = 1.1
_GRIP_M = 0.005  # fingers find no hold on anything lower
_SHEET_M = 0.01  # a thing this low is covered by whatever lies on it


def length_m(thing: Entity) -> float:
    return max(thing.size[:2])


def width_m(thing: Entity) -> float:
    return min(thing.size[:2])


def is_fixture(thing: Entity) -> bool:
    """Whether "everything" leaves a thing out: the table, a drawer, or an unnamed tray or the like."""
    return thing.shape == TABLE or bool(thing.drawer) or (thing.shape in FIXTURES and not thing.name)


def is_shut(thing: Entity) -> bool:
    """Whether it is a drawer that is not open, so that it may hold things that have never been seen."""
    return bool(thing.drawer) and not is_open(thing)


def is_too_flat(thing: Entity) -> bool:
    return length_m(thing) > 0 and thing.size[2] < _GRIP_M


def is_receptacle(thing: Entity) -> bool:
    """Whether it is made to take several things, which then move with it."""
    return thing.is_container or thing.shape == "tray"


def is_surface(thing: Entity) -> bool:
    """Whether it is a place to lay things out, for which "in" means "on"."""
    return thing.shape in ("tray", "target", TABLE)


def is_upturned(thing: Entity) -> bool:
    """Whether it is a cup or a bowl with its opening down."""
    return shape_word(kind_of(thing)) in ("cup", "bowl") and not thing.is_container


def fits_in(thing: Entity, container: Entity) -> bool:
    is_narrow = width_m(thing) + _FINGER_M * thing.is_container <= width_m(container)
    return is_narrow and length_m(thing) <= _OVERHANG * length_m(container)


def has_room(place: Entity, things: Sequence[Entity]) -> bool:
    """Whether the things can stand side by side in or on the place."""
    if len(things) < 2 or place.is_container or is_surface(place):
        return True
    return sum(thing.size[0] * thing.size[1] for thing in things) < place.size[0] * place.size[1]


def can_cover(cover: Entity, thing: Entity) -> bool:
    """Whether `cover` is large enough to hide the thing, and does not open upwards."""
    if cover == thing or thing.shape == TABLE:
        return False
    is_wider = all(side(cover) >= _COVER_RATIO * side(thing) for side in (length_m, width_m))
    is_higher = cover.size[2] >= thing.size[2] and not cover.is_container
    return is_wider and (is_higher or 0 < thing.size[2] < _SHEET_M)
