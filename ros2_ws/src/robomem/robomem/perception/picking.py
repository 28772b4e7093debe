"""Chooses the grasp from above that leaves the fingers the most room."""

import numpy as np

from robomem.perception.geometry import turned
from robomem.perception.stage import ROOMY_M, TIGHTEST_M, GroundingError, Reach, Stage, bearing, yaws
from robomem.records import Entity

_SQUARE_M = 0.005  # sides that differ by less are gripped alike


def pick(stage: Stage, entity: Entity) -> Reach:
    if entity.state != "visible":
        raise GroundingError(f"the {entity.label} is out of sight")
    grasp, centre = stage.grasp(entity), np.array(entity.position[:2])
    z = entity.position[2] + grasp.height_m
    others = [other for other in stage.standing if other is not entity]
    square = not entity.pointed or entity.size[0] - entity.size[1] < _SQUARE_M
    options = []
    for yaw in yaws(centre, 0.0, 18) if entity.is_round else yaws(centre, entity.yaw, 2 if square else 1):
        tools = centre + turned(np.array([[0.0, grasp.offset_m], [0.0, -grasp.offset_m]]), yaw)
        clearance = stage.hand_clearance(tools, yaw, z, grasp.opening_m, others)
        # A rim is taken on its side, where the hand hides least from the front, and the near side first.
        scores = (
            clearance.clip(None, ROOMY_M) - 0.001 * abs(yaw - bearing(centre)) - 0.005 * np.hypot(*tools.T)
        )
        best = int(scores.argmax())
        options.append((scores[best], clearance[best], tools[best].tolist(), yaw))
    _, room_m, (x, y), yaw = max(options)
    if room_m < 2 * TIGHTEST_M:
        raise GroundingError(f"there is no room for the fingers around the {entity.label}")
    return Reach([x, y, z], yaw, grasp.opening_m)
