"""Goals about a thing's measured position: at a given spot, or at a bearing from another thing."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from robomem.language.vocabulary import BEARINGS
from robomem.planning.rules import spots
from robomem.planning.rules.affordances import is_surface
from robomem.planning.rules.arranging import Destination, arrange
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs
from robomem.planning.rules.errors import CannotError
from robomem.planning.rules.steps import Step, move
from robomem.records import Entity, Record, Vector


class SpotGoal(Record):
    thing_id: str
    where: str  # in words
    holder_id: str = ""  # empty if any will do
    position: Vector | None = None  # or else the two below
    link: str = ""
    anchor_id: str = ""

    @classmethod
    def at(cls, thing: Entity, to: Destination) -> "SpotGoal":
        return cls(
            thing_id=thing.entity_id, where=to.where, holder_id=to.holder.entity_id, position=to.position
        )

    @classmethod
    def beside(cls, thing: Entity, link: str, anchor: Entity, holder: Entity | None) -> "SpotGoal":
        return cls(
            thing_id=thing.entity_id,
            where=f"{BEARINGS[link].wording} the {anchor.label}",
            holder_id=holder.entity_id if holder else "",
            link=link,
            anchor_id=anchor.entity_id,
        )

    def is_about(self, entity_ids: Collection[str]) -> bool:
        """Whether an order to move one of these things ends this goal."""
        return any(name in entity_ids for name in (self.thing_id, self.holder_id, self.anchor_id))


def steps_beside(goal: SpotGoal, beliefs: Beliefs, *, near: bool) -> list[Step]:
    """Return the move that puts a thing at its bearing, or none if it is there.

    With `near`, it must be close.
    """
    thing, anchor, holder = (
        _find(goal.thing_id, beliefs),
        _find(goal.anchor_id, beliefs),
        beliefs.by_id(goal.holder_id),
    )
    if thing == anchor or anchor == THE_TABLE or thing in beliefs.below(anchor):
        raise CannotError(f"I cannot put the {thing.label} {goal.where}.")
    is_held = holder in (None, beliefs.holder(thing)) and not beliefs.holder(thing).is_container
    if is_held and spots.is_beside(thing, goal.link, anchor, beliefs, near=near):
        return []
    if container := next((bearer for bearer in beliefs.below(anchor) if bearer.is_container), None):
        raise CannotError(f"The {anchor.label} is in the {container.label}; say in that, or next to that.")
    if holder and not is_surface(holder):
        raise CannotError(f"I cannot put the {thing.label} {goal.where} on the {holder.label}.")
    spot = spots.spot_beside(thing, goal.link, anchor, holder, beliefs)
    return [replace(move(thing, "on", spot.holder, beliefs), spot=spot.position, where=goal.where)]


def steps_left(goals: Sequence[SpotGoal], beliefs: Beliefs) -> list[Step]:
    """Return the moves that the goals still call for."""
    wanted = {
        _find(goal.thing_id, beliefs): Destination(_find(goal.holder_id, beliefs), goal.position, goal.where)
        for goal in goals
        if not goal.link
    }
    steps = arrange(wanted, beliefs)
    for step in steps:
        step.take(beliefs)
    for goal in (goal for goal in goals if goal.link):
        for step in steps_beside(goal, beliefs, near=False):
            step.take(beliefs)
            steps.append(step)
    for step in steps:
        beliefs.check_identity(step.thing)
    return steps


def _find(entity_id: str, beliefs: Beliefs) -> Entity:
    if not (entity := beliefs.by_id(entity_id)):
        raise CannotError(f"I no longer see {entity_id}, so I cannot tell whether all is in its place.")
    return entity
