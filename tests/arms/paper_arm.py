"""An arm with no physics and no ROS, in a time of its own, and the skills that tests give it."""

import itertools
from types import SimpleNamespace

import numpy as np

from rig import panda
from robomem.config import ExecutorConfig
from robomem.execution import Executor, JointReading
from robomem.execution.trajectory import hold
from robomem.records import SECOND_NS, Attempt, Skill, Target
from robomem.robot.transforms import pointing_down

ROBOT = panda().robot.but(speed_fraction=0.25, approach_speed_m_s=0.1)
HOME = np.array(ROBOT.home)
TICK_S = 0.02
_numbers = itertools.count()


def attempt(skill):
    return Attempt(attempt_id=f"a{next(_numbers)}", skill=skill)


def move_to(*position):
    return Skill(kind="move", waypoints=(pointing_down(position, 0.0),))


def reach(kind, x, y, z=0.02, width_m=0.06):
    target, hover = Target(pose=pointing_down((x, y, z), 0.0)), pointing_down((x, y, 0.2), 0.0)
    return Skill(kind=kind, target=target, waypoints=(hover,), width_m=width_m)


class PaperArm:
    """A `Driver` with its executor. `pace` is its controller's speed, and `each_tick` a test's hook."""

    def __init__(self, robot=ROBOT, *, stepped=False, **options):
        self.robot, self.pace, self.each_tick = robot, 1.0, lambda: None
        self.now_s, self.stamp_offset_s = 0.0, 1000.0
        self.q, self.finger = np.array(robot.home), robot.gripper.open_position
        self.segments, self.grips, self.track = [], [], [self.q]
        self.supervisor_alive = self.cameras_alive = True
        self._segment, self._played_s = hold(self.q, TICK_S), 0.0
        self.executor = Executor(robot, self, stepped=stepped, clock=lambda: self.now_s, **options)

    def run(self, skill, epoch=1, **options):
        return self.executor.run(attempt(skill), epoch, **options)

    def at(self, time_s, action):
        """Calls `action` once, in the first tick after that time."""

        def hook():
            if self.now_s >= time_s:
                self.each_tick = lambda: None
                action()

        self.each_tick = hook

    def read(self):
        positions = dict(zip(self.robot.joints, self.q.tolist(), strict=True))
        stamp_ns = round((self.now_s + self.stamp_offset_s) * SECOND_NS)
        return JointReading(stamp_ns, positions | {self.robot.gripper.joint: self.finger})

    def move(self, segment, start_ns):
        self.segments.append((self.now_s, segment))
        self._segment, self._played_s = segment, 0.0

    def grip(self, position, duration_s):
        self.grips.append(position)
        self.finger = position

    def wait(self):
        self.now_s += TICK_S
        self._played_s += TICK_S * self.pace
        if self.pace:
            self.q = self._segment.at(np.array([self._played_s]))[0]
        self.track.append(self.q)
        if self.supervisor_alive:
            self.executor.hear(1)
        if self.cameras_alive:
            self.executor.see()
        self.each_tick()


def arm_with(act, robot=ROBOT):
    """An arm whose back end does nothing but call `act` with the `GuardedArm`."""
    return PaperArm(
        robot,
        config=ExecutorConfig(kind="moveit"),
        back_ends={"moveit": lambda arm: SimpleNamespace(chunks=0, run=lambda _: act(arm))},
    )
