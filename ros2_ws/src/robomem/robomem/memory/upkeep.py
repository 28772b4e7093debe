"""Finds things that have turned out to be one, and things that have been gone for long."""

from collections.abc import Iterator

from robomem.memory.world_model import WorldModel
from robomem.records import SECOND_NS, Entity, Event
from robomem.records.past import THING_RETIRED, THINGS_MERGED

RETIRE_AFTER_DAYS = 7


def upkeep_events(world: WorldModel, rollout_id: str, wall_ns: int) -> Iterator[Event]:
    """Yield an event for each gone thing that is to be merged into another, or retired."""
    tracked = [thing for name, thing in world.things.items() if name not in world.retired]
    needed = {row.object_id for row in world.present.values()}
    for thing in world.things.values():
        if thing.state != "gone" or thing.entity_id in needed:
            continue
        seen_ns = world.seen_ns.get(thing.entity_id)
        successors = [other for other in tracked if _succeeds(other, thing, world)]
        if len(successors) == 1:
            summary = f"The {thing.label} is back: {successors[0].entity_id} is the former {thing.entity_id}"
            yield _event(rollout_id, THINGS_MERGED, summary, thing, successors[0])
        elif thing in tracked and seen_ns and wall_ns - seen_ns > RETIRE_AFTER_DAYS * 86_400 * SECOND_NS:
            summary = f"The {thing.label} has been gone for over {RETIRE_AFTER_DAYS} days"
            yield _event(rollout_id, THING_RETIRED, summary, thing)


def _succeeds(new: Entity, old: Entity, world: WorldModel) -> bool:
    """Whether `new` is the gone thing come back: it has its name, and the two were never seen at one time."""
    if new.state == "gone" or not old.name or new.name.casefold() != old.name.casefold():
        return False
    first = world.rows([new.entity_id], limit=1, earliest=True)
    seen_ns = world.seen_ns.get(old.entity_id)
    return bool(first and seen_ns and seen_ns < (first[0].wall_ns or 0))


def _event(rollout_id: str, event_type: str, summary: str, *things: Entity) -> Event:
    ids = tuple(thing.entity_id for thing in things)
    return Event.new(rollout_id, event_type, summary, actor="memory", source="memory", entity_ids=ids)
