"""Finds a place by a thing's past: "the second tray it was put on", "before the button was pressed"."""

from collections.abc import Sequence

from robomem.planning.rules.commands import Phrase
from robomem.planning.rules.errors import CannotError
from robomem.records import Entity, Proposition
from robomem.records.predicates import SUPPORTS


def visited(phrase: Phrase, thing: Entity, places: Sequence[Entity], story: Sequence[Proposition]) -> Entity:
    """Return which of the places a phrase picks out by the thing's past.

    `story` is all that has become true, oldest first.
    """
    if not phrase.visited:
        raise CannotError(
            f'I cannot tell in which order "{phrase.text}" is counted; give a colour or a side.'
        )
    presses = [index for index, relation in enumerate(story) if relation.predicate == "pressed"]
    stays, nth = _stays(thing, places, story), phrase.nth
    if phrase.visited in ("before", "after"):
        if len(presses) != 1:
            raise CannotError(f'"{phrase.text}" needs one press, and I have seen {len(presses)}.')
        before = phrase.visited == "before"
        stays = [(index, place) for index, place in stays if (index < presses[0]) == before]
        nth = nth or (-1 if before else 1)
    if not nth and len({place.entity_id for _, place in stays}) > 1:
        raise CannotError(f'"{phrase.text}" is ambiguous: the {thing.label} has been in {len(stays)} places.')
    if not stays or nth > len(stays):
        raise CannotError(f'For "{phrase.text}" I have seen the {thing.label} put there {len(stays)} times.')
    return stays[nth - 1 if nth > 0 else -1][1]


def _stays(thing: Entity, places: Sequence[Entity], story: Sequence[Proposition]) -> list[tuple[int, Entity]]:
    """Where in the story the thing came to each of the places."""
    by_id = {place.entity_id: place for place in places}
    return [
        (index, by_id[relation.object or ""])
        for index, relation in enumerate(story)
        if relation.subject == thing.entity_id and relation.predicate in SUPPORTS and relation.object in by_id
    ]
