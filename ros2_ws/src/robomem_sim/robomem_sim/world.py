"""What every simulated world offers, whichever simulator runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from robomem.config import RobotConfig
from robomem.robot.description import describe, tool_link_of

Targets = Callable[[float], Mapping[str, float]]  # world time in seconds -> joint positions


@dataclass(frozen=True)
class RobotSpec:
    """An arm with a two-fingered gripper. Its base is at the origin, on the table top."""

    urdf: str  # the XML; meshes have whole paths or package:// names
    arm_joints: tuple[str, ...]
    home: tuple[float, ...]
    gripper_joint: str  # the other finger mimics it, or is fixed
    gripper_open: float
    tool_link: str  # between the fingertips, z pointing out of the hand

    @cached_property
    def fingers(self) -> dict[str, tuple[float, float]]:
        """Each finger's joint, the driven one first, with its position's multiplier and offset."""
        return {self.gripper_joint: (1.0, 0.0)} | {
            joint.attrib["name"]: (float(mimic.get("multiplier", 1)), float(mimic.get("offset", 0)))
            for joint in ElementTree.fromstring(self.urdf).findall("joint")
            for mimic in joint.findall("mimic")
            if mimic.get("joint") == self.gripper_joint
        }

    @classmethod
    def of(cls, robot: RobotConfig) -> "RobotSpec":
        return cls(
            urdf=ElementTree.tostring(describe(robot), encoding="unicode"),
            arm_joints=robot.joints,
            home=robot.home,
            gripper_joint=robot.gripper.joint,
            gripper_open=robot.gripper.open_position,
            tool_link=tool_link_of(robot),
        )


@dataclass(frozen=True, eq=False)
class RenderedView:
    camera: str
    rgb: NDArray[np.uint8]  # rows, columns, 3
    depth_mm: NDArray[np.uint16]  # along the optical axis; 0 where there is no reading
    intrinsics: tuple[float, float, float, float]  # fx, fy, cx, cy; the first pixel's centre is (0, 0)
    camera_to_base: NDArray[np.float64]  # 4x4, from the optical frame (x right, y down, z forward)


class Click(NamedTuple):
    """The operator points at a thing in a camera's picture, and says what it is called."""

    camera: str
    pixel: tuple[float, float]  # x, y
    name: str


@dataclass(frozen=True)
class Score:
    success: bool
    faults: tuple[str, ...]  # sentences
    disturbances_fired: int
    disturbance_times_s: tuple[float, ...]
    show_over: bool  # true from the start if there is no show
    ready: bool = True  # false while the changes before a task are being made
    ending: str = ""  # why the world has ended the episode: solved, lost, timeout or blocked


class World(Protocol):
    """A running simulation. Build, use and close it on one thread, which its graphics context belongs to."""

    @property
    def time_s(self) -> float: ...

    def advance(self, duration_s: float, targets: Targets) -> None:
        """Let time pass. A joint that `targets` leaves out keeps its last target."""

    def joints(self) -> dict[str, float]:
        """Measured positions of the arm's joints and of each finger."""

    def render(self) -> list[RenderedView]:
        """The `front` camera's view, then the `wrist` camera's."""

    def clicks(self) -> list[Click]:
        """Return a click on each thing that is `called` something, or raise if no camera shows one."""

    def start_show(self) -> None:
        """Have the person begin the scenario's show. A second call changes nothing."""

    def next_task(self) -> None:
        """Go on to the scenario's next task. Its changes are made as time passes."""

    def score(self) -> Score:
        """The verdict on the present task, if it ended now."""

    def close(self) -> None: ...
