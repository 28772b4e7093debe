"""What the model's targets stand for: an entity, a position, or both."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from robomem.config import Box
from robomem.errors import PeerLostError, RobomemError
from robomem.files import suggest
from robomem.models import BadReplyError
from robomem.planning.rules.beliefs import THE_TABLE
from robomem.planning.vlm.beliefs import top_of
from robomem.planning.vlm.views import Views
from robomem.records import ARM, TABLE, Entity, Frame, Vector
from robomem.robot.transforms import vector
from robomem.skills.parameters import Aim, Pixel
from robomem.volumes import on_material

Pointer = Callable[[Vector, str], Entity]  # the entity at a position, tracked from then on if it is new

_ON_TABLE_M = 0.02  # of depth noise, about the workspace's floor
_RAY_STEP_M = 0.002


@dataclass(frozen=True)
class AimResolver:
    """Turns the ids and points in a model's reply into entities and positions, or raises `BadReplyError`."""

    entities: dict[str, Entity]
    views: Views
    pointer: Pointer
    workspace: Box
    by_id: bool  # whether the model has been told the ids

    def thing(self, aim: Aim) -> Entity:
        """Return the entity that an aim names or points at, which may not be the table."""
        if isinstance(aim, str):
            entity = self._named(aim)
            if entity is THE_TABLE:
                raise BadReplyError("the table can only be a destination")
            return entity
        position = self.reachable(self._surface_at(aim))
        try:
            entity = self.pointer(position, " ".join(aim.label.split()))
        except PeerLostError:
            raise
        except RobomemError as error:
            raise BadReplyError(f"the point {aim.x:g}, {aim.y:g}: {error}") from error
        self.entities[entity.entity_id] = entity
        return entity

    def destination(self, aim: Aim) -> Entity:
        if isinstance(aim, str):
            return self._named(aim)
        height_m = self.reachable(self._surface_at(aim))[2] - self.workspace.min[2]
        try:
            return self.thing(aim)
        except BadReplyError:
            if height_m > _ON_TABLE_M:
                raise
            return THE_TABLE

    def position(self, aim: Aim) -> Vector:
        if isinstance(aim, Pixel):
            return self._surface_at(aim)
        if aim == TABLE:
            raise BadReplyError('"table" is no single place; give a point on it')
        return top_of(self._named(aim))

    def reachable(self, position: Vector) -> Vector:
        low, high = self.workspace.min, self.workspace.max
        margins = (0.0, 0.0, _ON_TABLE_M)
        if not all(low[n] - margins[n] <= position[n] <= high[n] for n in range(3)):
            where = " ".join(f"{value:.2f}" for value in position)
            raise BadReplyError(f"the position {where} m is outside the arm's workspace")
        return position

    def is_blind(self, point: Pixel) -> bool:
        """Whether the point is in a view without depth, and on none of the known things."""
        frame = self.views.without_depth(point)
        return frame is not None and self._first_hit(frame, self.views.position_of(point)) is None

    def _surface_at(self, point: Pixel) -> Vector:
        """Return what shows at the point. Without depth, that is the first known thing on its ray."""
        position, frame = self.views.position_of(point), self.views.without_depth(point)
        return (frame and self._first_hit(frame, position)) or position

    def _first_hit(self, frame: Frame, position: Vector) -> Vector | None:
        """Return where the ray from a camera to a position first meets a visible thing."""
        camera = frame.camera_to_base[:3, 3]
        ray = np.linspace(camera, position, round(math.dist(camera, position) / _RAY_STEP_M)).T
        things = (
            e for e in self.entities.values() if e.state == "visible" and e.entity_id not in (TABLE, ARM)
        )
        hits = np.flatnonzero(np.any([on_material(thing, ray, _RAY_STEP_M) for thing in things], axis=0))
        return vector(ray[:, hits[0]]) if len(hits) else None

    def _named(self, entity_id: str) -> Entity:
        if entity_id == TABLE:
            return THE_TABLE
        known = [name for name, e in self.entities.items() if e.state != "gone" and name not in (TABLE, ARM)]
        if not self.by_id or entity_id not in known:
            mend = suggest(entity_id, known) if self.by_id and known else "give a point"
            raise BadReplyError(f"there is no thing '{entity_id:.40}'; {mend}")
        return self.entities[entity_id]
