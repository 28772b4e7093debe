"""What the fingers have closed on, whoever chose the grasp."""

import numpy as np
import pytest

from rig import panda
from robomem.perception.relations.hand import RobotHand
from robomem.perception.tracking.track import Track
from robomem.records import Entity, FrameSet
from robomem.robot.body import Posture

CUBE = (0.04, 0.04, 0.04)
BOWL = Entity(entity_id="bowl", shape="bowl", position=(0.5, -0.048, 0), size=(0.15, 0.15, 0.04))


def block(name, z=0.0):
    return Entity(entity_id=name, shape="block", position=(0.5, 0.0, z), size=CUBE)


def held_after_closing(entities, tool_z_m, width_m, from_m=0.06):
    tool = np.array([[1, 0, 0, 0.5], [0, -1, 0, 0], [0, 0, -1, tool_z_m], [0, 0, 0, 1.0]])
    hand, tracks = RobotHand(panda().robot.gripper), [Track(entity) for entity in entities]
    for each_m in (from_m, width_m, width_m):
        posture = Posture(tool, each_m, np.zeros((0, 4, 4)), np.zeros((0, 3)))
        hand.update(tracks, posture, FrameSet((Stamped(),), {}), ())
    return [track.id for track in sorted(tracks, key=lambda t: t is not hand.held) if hand.carries(track)]


class Stamped:
    stamp_ns = 0


@pytest.mark.parametrize(
    ("tool_z_m", "held"),
    [(0.008, "low"), (0.016, "low"), (0.036, "low"), (0.048, "high"), (0.076, "high"), (0.09, None)],
)
def test_a_block_of_a_stack_is_held_wherever_the_fingers_close_on_it(tool_z_m, held):
    assert held_after_closing([block("high", 0.04), block("low")], tool_z_m, 0.037) == [held] * bool(held)


@pytest.mark.parametrize("width_m", [0.001, 0.02, 0.062])
def test_a_width_that_does_not_fit_the_thing_is_no_grasp_of_it(width_m):
    assert held_after_closing([block("red")], 0.02, width_m, from_m=0.08) == []


@pytest.mark.parametrize(("width_m", "carried"), [(0.039, ["red"]), (0.045, ["bowl", "red"])])
def test_a_block_that_is_gripped_together_with_the_rim_takes_the_bowl_along(width_m, carried):
    assert held_after_closing([block("red", 0.005), BOWL], 0.03, width_m) == carried
