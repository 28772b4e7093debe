"""Settles where things go for "put it back", "undo" and "swap"."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from robomem.planning.rules.arranging import Destination, present_place, remembered_place
from robomem.planning.rules.beliefs import Beliefs
from robomem.planning.rules.commands import Command
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.spots import lies_on, put_at
from robomem.records import Entity
from robomem.records.past import PastPlace

_BACK, _FIRST = "back where it was", "back where it first was"


def former_places(
    command: Command,
    things: list[Entity],
    moved: Collection[Entity],
    older: Collection[Entity],
    start: Beliefs,
) -> dict[Entity, Destination]:
    """Return where the things go back to.

    The task began with the beliefs `start`, and has `moved` some. "Them" takes in the `older` things,
    which tasks before the last one moved.
    """
    history, ids = start.history, [thing.entity_id for thing in things]
    if any(thing in moved and thing != start.held for thing in things):
        return with_covers({thing: present_place(thing, _BACK, start) for thing in things}, start)
    is_all = any(p.plural and not (p.pronoun or p.pointed or p.history or p.count) for p in command.things)
    is_everything = is_all and any(phrase.is_thing and not phrase.color for phrase in command.things)
    last = set(history.moved_in_last_task())
    were_together = len(set(ids) & last) > is_all
    if is_all and any(history.previous_place(name) for name in set(ids) - last):
        were_together = False
    if "origin" in command.particles or is_everything or (is_all and not were_together):
        return _remembered({thing: history.first_place(thing.entity_id) for thing in things}, _FIRST, start)
    if len(things) > 1 and were_together and (is_all or any(phrase.pronoun for phrase in command.things)):
        before = {thing.entity_id: history.previous_place(thing.entity_id) for thing in older}
        before |= history.places_before_last_task()
        return _remembered({t: before[t.entity_id] for t in things if t.entity_id in before}, _BACK, start)
    return _remembered({thing: history.previous_place(thing.entity_id) for thing in things}, _BACK, start)


def undone_places(start: Beliefs) -> dict[Entity, Destination]:
    """Return where the things were that the arm moved in the last task."""
    if not (before := start.history.places_before_last_task()):
        raise CannotError("I moved nothing in the last task, so there is nothing to undo.")
    places = {thing: place for name, place in before.items() if (thing := start.by_id(name))}
    if len(places) < len(before):
        raise CannotError("I no longer see all that I moved in the last task; say what to put back.")
    return _remembered(places, _BACK, start)


def swapped_places(things: list[Entity], text: str, beliefs: Beliefs) -> dict[Entity, Destination]:
    if len(things) != 2:
        raise CannotError(f'"{text}" needs two things, and I find {len(things)}.')
    first, second = things
    if beliefs.held in things or any(
        beliefs.holder(a) == b and b.is_container for a, b in (things, things[::-1])
    ):
        raise CannotError(f"I cannot swap the {first.label} and the {second.label} as they are now.")
    if (holder := beliefs.holder(first)) == beliefs.holder(second) and holder.is_container:
        raise CannotError(f"Both are in the {holder.label}, where I cannot choose a spot.")
    places = {}
    for thing, other in (things, things[::-1]):
        to = present_place(other, f"where the {other.label} was", beliefs)
        places[thing] = replace(to, holder=other) if to.holder == thing else to
    return places


def _remembered(
    places: Mapping[Entity, PastPlace | None], where: str, beliefs: Beliefs
) -> dict[Entity, Destination]:
    wanted = {thing: remembered_place(thing, place, where, beliefs) for thing, place in places.items()}
    return with_covers(wanted, beliefs)


def with_covers(wanted: dict[Entity, Destination], beliefs: Beliefs) -> dict[Entity, Destination]:
    """Change the destinations so that a cover goes back over what it hid, if that is to be at its spot."""
    covering = {}
    for cover, to in wanted.items():
        hidden_ids = beliefs.history.hidden_ids(cover.entity_id)
        for thing in (e for e in beliefs.entities if e.entity_id in hidden_ids or beliefs.cover(e) == cover):
            position = wanted[thing].position if thing in wanted else thing.position
            if position and to.position and lies_on(position, put_at(cover, to.position)):
                covering[cover] = Destination(thing, None, to.where, covers=True)
    return wanted | covering
