"""The time from a call of the stop service to the braking command, beside a bare service call.

The executor has its own process, in a ROS domain that no real driver is in. This process plays the driver.
"""

import itertools
import random
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.action import ActionClient
from sensor_msgs.msg import JointState
from std_msgs.msg import Header, UInt64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from robomem.config import Config, load_config
from robomem.errors import RobomemError
from robomem.records import SECOND_NS, Attempt, Skill, SkillError, new_id
from robomem.robot.transforms import pointing_down
from robomem_bringup import config_dir
from robomem_eval.benchmarks.driver import DriverNode
from robomem_eval.benchmarks.result import BenchmarkResult
from robomem_internal_interfaces.action import RunSkill
from robomem_ros.conversions.records import from_time, to_message, to_time
from robomem_ros.launching import graph
from robomem_ros.launching.network import private_domain
from robomem_ros.launching.processes import Processes
from robomem_ros.names import RELIABLE, world_topics
from robomem_sim.controller import Controller

_LIMIT_MS = 100.0
_STOPS = 30
_JOINT_STATES_HZ = 30  # as slow as a driver comes: the executor wakes with each
_LONGEST_BRAKE_NS = SECOND_NS // 4  # a segment in mid-motion is far longer
_PATIENCE_S = 60.0


def run(stops: int = _STOPS) -> list[BenchmarkResult]:
    config = load_config(config_dir() / "panda_sim.yaml")
    config = config.but(robot=config.robot.but(approach_speed_m_s=0.05, stale_after_s=_PATIENCE_S))
    with TemporaryDirectory(prefix="robomem-bench-") as scratch, private_domain() as domain:
        executor = [
            process for process in graph.describe(config, Path(scratch)) if process.name == "executor"
        ]
        with Processes(executor, Path(scratch), domain=domain):
            driver = _ArmDriver(config, domain)
            try:
                sides = itertools.islice(itertools.cycle((0.4, -0.4)), stops)
                brake_ms, call_ms = zip(*map(driver.stop_a_move, sides), strict=True)
            finally:
                driver.close()
    return [
        BenchmarkResult(
            name=f"stop to braking command, {name} of {stops}",
            value=pick(brake_ms),
            unit="ms",
            baseline_name="a bare service call",
            baseline=pick(call_ms),
            max_ratio=round(_LIMIT_MS / pick(call_ms) - 0.05, 1),
        )
        for name, pick in (("median", median), ("slowest", max))
    ]


class _ArmDriver(DriverNode):
    def __init__(self, config: Config, domain: int) -> None:
        super().__init__(config, domain)
        robot = config.robot
        self._controller = Controller(dict(zip(robot.joints, robot.home, strict=True)))
        self._commands: list[tuple[float, int]] = []  # when each came, and how long it lasts
        self._chance = random.Random(0)
        arm, gripper = map(self.driver_topic, world_topics(robot))
        self.create_subscription(JointTrajectory, arm, self._on_command, RELIABLE)
        self.create_subscription(JointTrajectory, gripper, lambda _: None, RELIABLE)
        self._states = self.create_publisher(
            JointState, self.driver_topic(robot.joint_states_topic), RELIABLE
        )
        self._epoch = self.create_publisher(UInt64, self.internal("epoch"), RELIABLE)
        self._seen = self.create_publisher(Time, self.internal("seen"), RELIABLE)
        self.create_timer(1 / _JOINT_STATES_HZ, self._publish_joints)
        self.create_timer(0.1, self._publish_heartbeats)
        self._stop, self._release = (
            self.create_client(Trigger, n) for n in ("stop", self.internal("release"))
        )
        self._skills = ActionClient(self, RunSkill, self.internal("run_skill"))

    def stop_a_move(self, y_m: float) -> tuple[float, float]:
        """Start a move and stop it. Return the ms from the stop to the braking, and those of a bare call."""
        outcome = self._start_moving(y_m)
        self._spin_for(self._chance.uniform(0.05, 0.2))
        called_s = time.perf_counter()
        self._until(self._release.call_async(Trigger.Request()).done)
        call_s = time.perf_counter() - called_s
        self._spin_for(self._chance.uniform(0.05, 0.2))  # at any point of the executor's cycle
        stopped_s = time.perf_counter()
        self._stop.call_async(Trigger.Request())
        self._until(outcome.done)
        self._until(lambda: self._commands[-1][1] < _LONGEST_BRAKE_NS)
        braked_s = self._commands[-1][0]
        if outcome.result().result.error_code != SkillError.STOPPED or braked_s < stopped_s:
            raise RobomemError(
                f"the move ended otherwise than by the stop: {outcome.result().result.message}"
            )
        self._until(self._release.call_async(Trigger.Request()).done)
        return (braked_s - stopped_s) * 1000, call_s * 1000

    def close(self) -> None:
        self._skills.destroy()
        super().close()

    def _start_moving(self, y_m: float) -> Any:
        """Send a move until the executor has found this driver and takes it. Return its result's future."""
        self._until(lambda: self._skills.server_is_ready() and self._stop.service_is_ready())
        self._commands.clear()
        skill = Skill(kind="move", waypoints=(pointing_down((0.4, y_m, 0.4), 0.0),))
        for _ in range(round(_PATIENCE_S)):
            attempt = Attempt(attempt_id=new_id("a"), skill=skill)
            self._until(
                (sent := self._skills.send_goal_async(to_message(RunSkill.Goal, attempt=attempt))).done
            )
            outcome = sent.result().get_result_async()
            while not (outcome.done() or self._commands):
                self._spin_for(0.01)
            if self._commands:
                return outcome
            self._spin_for(0.5)
        raise RobomemError(f"the executor does not move: {outcome.result().result.message}")

    def _on_command(self, trajectory: JointTrajectory) -> None:
        self._commands.append((time.perf_counter(), from_time(trajectory.points[-1].time_from_start)))
        self._controller.accept(trajectory, time.monotonic(), 0)

    def _publish_joints(self) -> None:
        now_ns, gripper = time.monotonic_ns(), self.config.robot.gripper
        joints = self._controller.at(now_ns / SECOND_NS) | {gripper.joint: gripper.open_position}
        header = Header(stamp=to_time(now_ns))
        self._states.publish(JointState(header=header, name=list(joints), position=list(joints.values())))

    def _publish_heartbeats(self) -> None:
        self._epoch.publish(UInt64())
        self._seen.publish(to_time(time.monotonic_ns()))

    def _until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            if time.monotonic() > deadline:
                raise RobomemError("the benchmark's executor does not answer; is the machine overloaded?")
            self._spinner.spin_once(timeout_sec=0.01)
