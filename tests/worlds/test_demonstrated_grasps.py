"""Which block the fingers have closed on, when no skill chose the grasp."""

import numpy as np
import pytest

from robomem.perception.hand import Hand
from robomem.perception.track import Track
from robomem.records import Entity, FrameSet
from robomem.robot.body import Posture


@pytest.mark.parametrize(
    ("tool_z_m", "held"),
    [(0.008, "low"), (0.016, "low"), (0.036, "low"), (0.048, "high"), (0.076, "high"), (0.09, None)],
)
def test_a_block_of_a_stack_is_held_wherever_the_fingers_close_on_it(tool_z_m, held):
    tracks = {
        name: Track(Entity(entity_id=name, shape="block", position=(0.5, 0.0, z), size=(0.04, 0.04, 0.04)))
        for name, z in (("high", 0.04), ("low", 0.0))
    }
    tool = np.array([[1, 0, 0, 0.5], [0, -1, 0, 0], [0, 0, -1, tool_z_m], [0, 0, 0, 1.0]])
    hand = Hand(fingertip_m=0.009)
    hand.update(tracks, Posture(tool, 0.037, np.zeros((0, 4, 4)), np.zeros((0, 3))), FrameSet((), {}), ())
    assert (hand.held and hand.held.id) == held
