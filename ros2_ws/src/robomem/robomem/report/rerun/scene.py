"""Works out when each thing is to be drawn, where, and with what words."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from robomem.records import Entity, Fact, Vector
from robomem.report.rollouts import Rollout

_TRAIL_SAMPLES = 30


@dataclass(frozen=True)
class Drawing:
    entity: Entity
    label: str
    trail: tuple[Vector, ...]  # where its middle was last seen, oldest first


def span_of(rollout: Rollout) -> tuple[int, int]:
    """Return the rollout's first and last stamp. A sample at 0 is how a thing stood at its start."""
    stamps_ns = [event.timestamp_ns for event in rollout.history.events]
    stamps_ns += [rejection.stamp_ns for rejection in rollout.history.rejections]
    stamps_ns += [stamp_ns for stamp_ns, _ in rollout.tracks if stamp_ns]
    return min(stamps_ns), max(stamps_ns)


def drawings(rollout: Rollout) -> Iterator[tuple[int, str, Drawing | None]]:
    """Yield a stamp, a thing's id and its drawing whenever that changes. None takes the thing away.

    A covered thing goes wherever its cover does, so it is named on the cover and not drawn.
    """
    names = {entity.entity_id: name for entity, name in rollout.things()}
    entities, covers = dict[str, Entity](), dict[str, tuple[str, ...]]()
    trails = defaultdict[str, deque[Vector]](lambda: deque(maxlen=_TRAIL_SAMPLES))
    shown = dict[str, Drawing | None]()

    def drawing_of(entity: Entity) -> Drawing | None:
        own_id, state = entity.entity_id, entity.state
        if state == "gone" or (state != "visible" and any(thing == own_id for thing, _ in covers.values())):
            return None
        words = [names.get(own_id, own_id), *([] if state == "visible" else [state])]
        words += [f"over {names.get(thing, thing)}" for thing, cover in covers.values() if cover == own_id]
        return Drawing(entity, ", ".join(words), tuple(trails[own_id]))

    for stamp_ns, changes in groupby(sorted(_changes(rollout), key=itemgetter(0)), key=itemgetter(0)):
        changed = set[str]()
        for _, change in changes:
            if isinstance(change, Entity):
                entities[change.entity_id] = change
                changed.add(change.entity_id)
                if change.state == "visible":
                    trails[change.entity_id].append(middle_of(change))
            else:
                changed.update(change.proposition.arguments)
                if not covers.pop(change.fact_id, None):
                    covers[change.fact_id] = change.proposition.arguments
        for entity_id in sorted(changed & entities.keys()):
            if (drawing := drawing_of(entities[entity_id])) != shown.get(entity_id):
                shown[entity_id] = drawing
                yield stamp_ns, entity_id, drawing


def middle_of(entity: Entity) -> Vector:
    x, y, z = entity.position
    return x, y, z + entity.size[2] / 2


def _changes(rollout: Rollout) -> Iterator[tuple[int, Entity | Fact]]:
    """Yield the tracks' samples, and each belief that a thing is covered: as it begins, and as it ends."""
    (start_ns, _), events = span_of(rollout), rollout.history.events
    yield from ((max(stamp_ns, start_ns), entity) for stamp_ns, entity in rollout.tracks)
    for fact, *steps in rollout.history.lives:
        is_cover = fact.predicate == "covered_by" and len(fact.proposition.arguments) == 2
        if is_cover and fact.is_direct and fact.value == "true":
            for step in steps:
                if step is not None:
                    yield (start_ns if step < 0 else events[step].timestamp_ns), fact
