"""How a ManiSkill world passes from its demonstration to the task."""

import numpy as np
import pytest

from robomem.config import load_config
from robomem_bringup import config_dir
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.maniskill.messages import SimObservation, TaskBriefing, TaskSpec, TaskVerdict
from robomem_sim.worlds.maniskill.world import ManiSkillWorld

ROBOT = load_config(config_dir() / "panda_maniskill.yaml").robot
FRAMES = 3
RESET = ROBOT.home
SHOWN = tuple(np.add(RESET, 0.3))


class RecordingLink:
    """Stands for a simulator whose demonstration ends far from where the task begins."""

    def __init__(self):
        self.actions = []

    def call(self, request):
        if isinstance(request, TaskSpec):
            return TaskBriefing("Retrace it.", FRAMES)
        name, argument = request
        if name == "observation":
            return SimObservation(SHOWN if argument < FRAMES else RESET, None, None)
        self.actions += argument
        return SimObservation(RESET, None, None), TaskVerdict(steps=len(self.actions))


def holding(q):
    return lambda _: {**dict(zip(ROBOT.joints, q, strict=True)), ROBOT.gripper.joint: 0.04}


@pytest.mark.parametrize("frames_watched", [0, FRAMES - 1, FRAMES, FRAMES + 2])
def test_a_hold_of_the_demonstrations_pose_never_reaches_the_reset_arm(frames_watched):
    link = RecordingLink()
    world = ManiSkillWorld(link, TaskSpec("robomme", "PatternLock", 0), RobotSpec.of(ROBOT))
    for _ in range(frames_watched):
        world.advance(0.1, holding(SHOWN))
    world.end_show()
    world.advance(0.1, holding(SHOWN))
    assert link.actions == []
    assert [world.joints()[name] for name in ROBOT.joints] == list(RESET)
    world.advance(0.1, holding(RESET))
    assert [tuple(action[:7]) for action in link.actions] == [RESET, RESET]


def test_no_step_is_spent_before_go():
    link = RecordingLink()
    world = ManiSkillWorld(link, TaskSpec("robomme", "PatternLock", 0), RobotSpec.of(ROBOT))
    for _ in range(FRAMES + 2):
        world.advance(0.1, holding(RESET))
    assert world.score().show_over
    assert link.actions == []
