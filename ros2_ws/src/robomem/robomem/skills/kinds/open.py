"""`open`: pulls a drawer out by its handle."""

from collections.abc import Sequence

from robomem.drawers import EXTENSION, drawer_of, in_the_way, is_open
from robomem.records import Entity
from robomem.skills.definition import GroundingError, Verb
from robomem.skills.sliding import Slide


class Open(Slide):
    kind = predicate = "open"
    past_tense = "opened"
    verb = Verb("opening, reopen, open up, pull|slide open", "drawer")
    description = "a drawer. A pick from it or a place in it opens it by itself."

    def goal_m(self, entity: Entity, others: Sequence[Entity]) -> float:
        if obstacles := in_the_way(entity, others):
            raise GroundingError(f"the {obstacles[0].label} is in the way of the {entity.label}")
        return max(EXTENSION * entity.size[0], drawer_of(entity).out_m)

    def holds(self, entity: Entity) -> bool | None:
        return is_open(entity) if entity.drawer else None
