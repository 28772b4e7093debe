"""Checks the robot's description, its joint states, its controllers and MoveIt."""

import math
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

import numpy as np

from robomem.config import GripperConfig, RobotConfig
from robomem.errors import RobomemError
from robomem.execution.joint_monitor import JointMonitor
from robomem.robot.body import Body
from robomem.robot.kinematics import Kinematics
from robomem.robot.self_collision import SelfCollision
from robomem_ros.doctor.checks import Check, failing
from robomem_ros.doctor.controller import smoothness_check
from robomem_ros.doctor.reach import check_fingers
from robomem_ros.doctor.topics import (
    explain_missing_controller,
    publishers_of,
    refuse_state_topic,
    require_publisher,
)
from robomem_ros.drivers.arms.channel import Channel
from robomem_ros.drivers.arms.driver import arm_channel, gripper_channel
from robomem_ros.drivers.arms.joint_states import JointStates
from robomem_ros.launching.moveit_parameters import check_parameters
from robomem_ros.names import move_group
from robomem_ros.nodes.base import StackNode

_JOINT_STATE = ["sensor_msgs/msg/JointState"]
_PAST_TRAVEL = 0.15  # of the fingers' own
_COMPARE_S = 1.5  # for which several publishers are listened to, as one of them may be slow


def check_description(robot: RobotConfig) -> str:
    """Check the URDF, the fingers and the home pose against the config."""
    kinematics = Kinematics(robot)
    check_fingers(robot, Body(robot))
    SelfCollision(robot, kinematics)  # checks allowed_collisions
    home, workspace = kinematics.home, robot.workspace
    if (beyond := (home < kinematics.lower) | (home > kinematics.upper)).any():
        raise RobomemError(
            f"robot.home is past the limit of {robot.joints[beyond.argmax()]}; is it in radians?"
        )
    tool = kinematics.tool_pose(home)[:3, 3]
    if ((tool < workspace.min) | (tool > workspace.max)).any():
        raise RobomemError(
            "robot.home puts the tool at ({:.2f}, {:.2f}, {:.2f}), ".format(*tool)
            + "outside robot.workspace; change one of them"
        )
    return f"{len(robot.joints)} joints lead from '{kinematics.urdf.root_link}' to '{robot.tool_link}'"


class ArmChecks:
    """Listens to the arm's drivers. Run its `checks` once `heard_all` is true, or the time is up."""

    def __init__(self, node: StackNode) -> None:
        self._node, self._robot = node, node.config.robot
        self._stamps_ns: set[int] = set()
        self._positions: dict[str, float] = {}
        self._monitor: JointMonitor | None = None
        if self._robot.urdf:
            with suppress(RobomemError):  # the URDF's own check says what is wrong with it
                self._monitor = JointMonitor(
                    self._robot, Kinematics(self._robot), stepped=node.config.stepped
                )
        self._implausible, self._first_heard_s = "", math.inf
        self._states = JointStates(node, self._on_joints, self._monitor)
        self._channels: list[Channel] = []
        self.checks: dict[str, Check] = {"joint states": self._check_joint_states}
        self._add("arm controller", arm_channel, "robot", self._robot)
        if not node.config.simulation and (
            name := self._robot.trajectory_action or self._robot.trajectory_topic
        ):
            self.checks["smooth motion"] = smoothness_check(node, name)
        self._add("gripper", gripper_channel, "robot.gripper", self._robot.gripper)
        if "moveit" in node.config.executor.back_ends and self._robot.urdf:
            self._add_moveit()
        if "moveit_py" in node.config.executor.back_ends:
            self.checks["moveit_py"] = self._check_moveit_py

    @property
    def heard_all(self) -> bool:
        several = any(len(nodes) > 1 for nodes in self._publishers().values())
        return (
            len(self._stamps_ns) >= self._stamps_needed
            and all(channel.ready for channel in self._channels)
            and (not several or time.monotonic() - self._first_heard_s > _COMPARE_S)
        )

    @property
    def _stamps_needed(self) -> int:
        return 1 if self._node.config.stepped else 2

    def _add(
        self,
        subject: str,
        make: Callable[[StackNode], Channel],
        path: str,
        section: RobotConfig | GripperConfig,
    ) -> None:
        keys = ("trajectory_action", "action", "target_topic", "trajectory_topic")
        key = "trajectory_topic" if self._node.config.simulation else next(filter(vars(section).get, keys))
        try:
            self._channels.append(make(self._node))
            self.checks[subject] = partial(self._check_channel, self._channels[-1], f"{path}.{key}")
        except RobomemError as error:
            self.checks[subject] = failing(error)

    def _add_moveit(self) -> None:
        try:
            from robomem_ros.moveit.move_group import MoveGroupClient

            client = MoveGroupClient(self._node, move_group(self._node.config, "moveit"), lambda: None)
        except RobomemError as error:
            self.checks["MoveIt"] = failing(error)
            return

        def check() -> str:
            q = np.array(
                [
                    self._positions.get(*pair)
                    for pair in zip(self._robot.joints, self._robot.home, strict=True)
                ]
            )
            client.plan_to_joints(q, q)
            return f"it plans for the group '{self._node.config.executor.moveit.group}'"

        self.checks["MoveIt"] = check

    def _on_joints(self, stamp_ns: int, positions: dict[str, float]) -> None:
        self._stamps_ns.add(stamp_ns)
        self._positions = positions
        self._first_heard_s = min(self._first_heard_s, time.monotonic())
        self._note_fault()

    def _note_fault(self) -> None:
        """Remember the joint monitor's fault, which the monitor itself soon forgets."""
        if self._monitor and (fault := self._monitor.fault):
            self._implausible = fault

    def _publishers(self) -> dict[str, list[str]]:
        """Return the nodes that publish each topic of joint states."""
        topics = (self._robot.joint_states_topic, self._robot.gripper.joint_states_topic)
        return {topic: nodes for topic in topics if topic and (nodes := publishers_of(self._node, topic))}

    def _check_joint_states(self) -> str:
        gripper, topic = self._robot.gripper, self._robot.joint_states_topic
        require_publisher(self._node, topic, _JOINT_STATE, "robot.joint_states_topic")
        if gripper.joint_states_topic and not self._node.config.simulation:
            key = "robot.gripper.joint_states_topic"
            require_publisher(self._node, gripper.joint_states_topic, _JOINT_STATE, key)
        sources = "; ".join(
            f"{name} comes from {_listed(nodes)}" for name, nodes in self._publishers().items()
        )
        self._note_fault()
        if self._implausible:
            raise RobomemError(f"{self._implausible} ({sources})")
        if not self._states.names:
            raise RobomemError(f"nothing comes on {topic}; is the joint state broadcaster active?")
        if silent := self._states.silent():
            mend = (
                "set robot.gripper.joint_states_topic" if silent == [gripper.joint] else "change robot.joints"
            )
            raise RobomemError(
                f"no position comes for {', '.join(silent)}, only for {', '.join(self._states.names)}; {mend}"
            )
        if len(self._stamps_ns) < self._stamps_needed:
            raise RobomemError(f"the stamps on {topic} do not advance; have the driver stamp each message")
        width_m = gripper.width_at(self._positions[gripper.joint])
        if not -_PAST_TRAVEL < width_m / gripper.open_width_m < 1 + _PAST_TRAVEL:
            raise RobomemError(
                f"{gripper.joint} is at {self._positions[gripper.joint]:.3g}, past the fingers' travel; "
                "check the gripper's closed_position, open_position and driver_scale"
            )
        return f"{sources}; the gripper is {width_m * 1000:.0f} mm open"

    def _check_channel(self, channel: Channel, key: str) -> str:
        refuse_state_topic(self._node, channel.name, key)
        if not channel.ready:
            explain_missing_controller(self._node, channel.name, key)
        return f"it listens on {channel.name}"

    def _check_moveit_py(self) -> str:
        """Check that moveit_py is installed and configured. Its node starts only with the stack."""
        if not find_spec("moveit"):
            raise RobomemError("it is not installed; install ros-$ROS_DISTRO-moveit-py (docs/install.md)")
        check_parameters(self._node.config)
        return "it is installed, and its parameter file has what planning needs"


def _listed(nodes: list[str]) -> str:
    return " and ".join(
        node + f" ({count} publishers)" * (count > 1) for node, count in Counter(nodes).items()
    )
