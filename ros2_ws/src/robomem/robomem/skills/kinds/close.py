"""`close`: pushes a drawer in by its handle."""

from collections.abc import Sequence

from robomem.drawers import is_closed, overlaps, tray_of
from robomem.records import Entity
from robomem.skills.definition import GroundingError, Verb
from robomem.skills.sliding import Slide

_TOP_M = 0.009  # contents must stay this far below the cabinet's top


class Close(Slide):
    kind = "close"
    past_tense = predicate = "closed"
    verb = Verb("closing, shut|shutting, reclose, close|shut up, push|slide shut|closed", "drawer")
    description = "a drawer."

    def goal_m(self, entity: Entity, others: Sequence[Entity]) -> float:
        tray = tray_of(entity, exposed=True)
        tray = tray.but(size=(*tray.size[:2], entity.size[2]))
        for other in others:
            if other.top_m > entity.top_m - _TOP_M and overlaps(other, tray):
                raise GroundingError(f"the {other.label} sticks out of the {entity.label}")
        return 0.0

    def holds(self, entity: Entity) -> bool | None:
        return is_closed(entity) if entity.drawer else None
