"""A MuJoCo world as the hardware behind topic_based_ros2_control. Run it with --config.

It is the controllers' clock, and waits for their command at each step, so a busy host only slows it.
"""

import argparse
import threading
import time
from functools import partial

import numpy as np
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

from robomem_ros.conversions.records import to_time
from robomem_ros.launching.runner import run
from robomem_sim.catalog import prepare
from robomem_sim.node import WorldNode
from robomem_sim.worlds.mujoco import MujocoWorld

STATES, COMMANDS = "/hardware/states", "/hardware/commands"
STEP_S = 0.02  # the controllers' update_rate
_STEPS_A_FRAME = 5
_LAG_S = 0.04  # MuJoCo's drives have next to none, and an arm's have some
_FINGER_M_S = 0.1
_PATIENCE_S = 0.05


class HardwareWorld(WorldNode):
    def __init__(self, config, scenario):
        super().__init__(config, partial(MujocoWorld, scenario), has_show=False, tasks=scenario.tasks)
        robot = config.robot
        self._names = [*robot.joints, robot.gripper.joint]
        self._command = self._drive = np.array([*robot.home, robot.gripper.open_position])
        self._commanded = threading.Event()
        self._time = self.create_publisher(Clock, "/clock", 1)
        self._states = self.create_publisher(JointState, STATES, 1)
        self.create_subscription(JointState, COMMANDS, self._on_target, 1)

    def _on_target(self, message):
        self._command = np.array([message.position[message.name.index(name)] for name in self._names])
        self._commanded.set()

    def _pace(self, world):
        due_s, before, step = time.monotonic(), self._drive, 0
        while not self.closing.is_set():
            stamp_ns, joints = self._stamp_ns(world.time_s), world.joints()
            q = np.array([joints[name] for name in self._names])
            speeds, before = (q - before) / STEP_S, q
            self._commanded.clear()
            self._states.publish(JointState(name=self._names, position=q.tolist(), velocity=speeds.tolist()))
            self._time.publish(Clock(clock=to_time(stamp_ns)))
            if step % _STEPS_A_FRAME == 0:
                self._sensors.publish_views(stamp_ns, world.render())
                self._judge(world)
            self._commanded.wait(_PATIENCE_S)
            due_s, step = max(due_s + STEP_S, time.monotonic()), step + 1
            self.closing.wait(due_s - time.monotonic())
            self._follow_command(world)

    def _follow_command(self, world):
        start_s, start, gap = world.time_s, self._drive, self._command - self._drive
        rate = np.append(gap[:-1] / _LAG_S, np.clip(gap[-1] / STEP_S, -_FINGER_M_S, _FINGER_M_S))
        world.advance(
            STEP_S, lambda at_s: dict(zip(self._names, start + rate * (at_s - start_s), strict=True))
        )
        self._drive = start + rate * STEP_S


def _build(arguments, config):
    return [HardwareWorld(config, prepare(config.simulation))]


if __name__ == "__main__":
    run(argparse.ArgumentParser(), _build)
