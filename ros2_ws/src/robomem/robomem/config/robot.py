"""The arm, its gripper, its driver's names and its limits."""

import math
import os
import sys
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from robomem.config.topics import Topic
from robomem.config.units import TURN_RAD, at_most, check_magnitude
from robomem.records import Name, Pose, Record, Vector

_FROM_BASE_M, _FROM_LINK_M = 10, 2
_LONGEST_SILENCE_S = 180
_NEVER_S = sys.float_info.max  # a replay's `stale_after_s`, as a bag waits for the stack

_FingerPosition = Annotated[
    float, at_most(TURN_RAD, "", "the URDF's metres or radians, and the driver's own unit as driver_scale")
]
_Acceleration = Annotated[float, Field(ge=0.1), at_most(200, "rad/s²")]


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value,)


class Box(Record):
    min: Vector
    max: Vector

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if any(low >= high for low, high in zip(self.min, self.max, strict=True)):
            raise ValueError("each of min must be below max")
        return self


class Attachment(Record):
    """Something on the arm that the URDF lacks, such as a camera. It counts as part of the robot."""

    link: Name
    box: Box  # in that link's frame

    @field_validator("box")
    @classmethod
    def _is_in_metres(cls, box: Box) -> Box:
        check_magnitude(box.min + box.max, _FROM_LINK_M, "m")
        return box


class GripperModel(Record):
    """A gripper that the arm's URDF lacks: `link` of another URDF and all below it, put on `mount_link`."""

    urdf: str
    link: Name
    mount_link: Name


class GripperConfig(Record):
    joint: Name
    trajectory_topic: Topic | None = None
    action: Topic | None = None
    action_type: Literal["gripper_command", "parallel_gripper_command", "franka"] | None = None
    target_topic: Topic | None = None
    joint_states_topic: Topic | None = None  # if not the arm's
    driver_scale: PositiveFloat = 1.0  # the driver's units in one of the URDF's
    max_effort: PositiveFloat = 20.0  # of an action's goal, in its controller's unit
    closed_position: _FingerPosition
    open_position: _FingerPosition
    open_width_m: Annotated[PositiveFloat, at_most(1, "m")]
    fingertip_m: Annotated[NonNegativeFloat, at_most(0.3, "m")] = 0.01  # the fingers' reach past the tool
    fixed_finger: Literal["+y", "-y"] | None = None  # the side of the tool, if only the other one moves
    finger_length_m: Annotated[PositiveFloat, at_most(0.5, "m")] = 0.045  # from the tips to the palm
    palm_m: Annotated[tuple[PositiveFloat, PositiveFloat], at_most(1, "m")] = (0.066, 0.21)  # along x and y
    model: GripperModel | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        _require_one(self, "trajectory_topic", "action", "target_topic")
        if self.action and not self.action_type:
            raise ValueError("give action_type: gripper_command, parallel_gripper_command or franka")
        if self.open_position == self.closed_position:
            raise ValueError("open_position and closed_position must differ")
        return self

    def width_at(self, position: float) -> float:
        travel = self.open_position - self.closed_position
        return (position - self.closed_position) / travel * self.open_width_m

    def middle_at(self, width_m: float) -> float:
        """Return the y, in the tool's frame, that is halfway between fingers this far apart."""
        return {"+y": -0.5, "-y": 0.5, None: 0.0}[self.fixed_finger] * width_m

    def position_for(self, width_m: float) -> float:
        travel = self.open_position - self.closed_position
        return self.closed_position + min(max(width_m / self.open_width_m, 0.0), 1.0) * travel


class RobotConfig(Record):
    urdf: str = ""  # its root link is the base frame
    urdf_topic: Topic | None = None
    tool_link: Name
    # The tool is between the fingertips; z points out of the hand, and the fingers open along y.
    tool_offset: Pose | None = None  # of the tool in tool_link, if they differ
    joints: Annotated[tuple[Name, ...], Field(min_length=1)]
    home: Annotated[tuple[float, ...], at_most(2 * TURN_RAD, "rad")]  # leaves the cameras a clear view
    joint_states_topic: Topic
    joint_states_by_order: bool = False  # for a driver whose names are not the URDF's
    trajectory_topic: Topic | None = None
    trajectory_action: Topic | None = None
    target_topic: Topic | None = None
    gripper: GripperConfig
    fixed_tool: Annotated[str, Field(max_length=200)] = ""  # in place of fingers, such as "a stick"
    attachments: tuple[Attachment, ...] = ()
    workspace: Box  # of the tool; its floor is the table
    # Of the URDF's joint speed limits.
    speed_fraction: Annotated[PositiveFloat, at_most(1, "", "a fraction, such as 0.25 for 25%")] = 0.25
    # For all joints, or for each. A URDF has no such limit; the default is that of a Franka FR3.
    max_acceleration_rad_s2: Annotated[tuple[_Acceleration, ...], BeforeValidator(_listed)] = (10.0,)
    allowed_collisions: tuple[tuple[Name, Name], ...] = ()  # pairs of links that the guard lets touch
    max_step_rad: Annotated[PositiveFloat, at_most(3.15, "rad")] = 0.25  # between two points of a trajectory
    approach_speed_m_s: Annotated[PositiveFloat, at_most(3, "m/s")] = 0.1
    stale_after_s: PositiveFloat = 2.0

    @field_validator("workspace")
    @classmethod
    def _workspace_is_in_metres(cls, box: Box) -> Box:
        check_magnitude(box.min + box.max, _FROM_BASE_M, "m")
        return box

    @field_validator("tool_offset")
    @classmethod
    def _offset_is_in_metres(cls, pose: Pose | None) -> Pose | None:
        check_magnitude(pose.position if pose else (), _FROM_LINK_M, "m")
        return pose

    @field_validator("stale_after_s")
    @classmethod
    def _is_in_seconds(cls, duration_s: float) -> float:
        if duration_s != _NEVER_S:
            check_magnitude(duration_s, _LONGEST_SILENCE_S, "s")
        return duration_s

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        _require_one(self, "urdf", "urdf_topic")
        _require_one(self, "trajectory_topic", "trajectory_action", "target_topic")
        if len(self.home) != len(self.joints):
            raise ValueError(f"home has {len(self.home)} values for {len(self.joints)} joints")
        if (limits := len(self.max_acceleration_rad_s2)) not in (1, len(self.joints)):
            raise ValueError(
                f"max_acceleration_rad_s2 has {limits} values for {len(self.joints)} joints; "
                "give one for all, or one for each"
            )
        if len({*self.joints, self.gripper.joint}) <= len(self.joints):
            raise ValueError("a joint is named twice in joints and gripper.joint")
        if self.tool_offset and abs(math.hypot(*self.tool_offset.orientation) - 1) > 0.01:
            raise ValueError("tool_offset.orientation must be a unit quaternion: x, y, z, w")
        return self

    def with_files_from(self, folder: Path) -> Self:
        def found(location: str) -> str:
            if location.startswith("$"):  # one that is not set is reported when the file is needed
                expanded = os.path.expandvars(location)
                return location if expanded == location else str(Path(expanded).absolute())
            return location if not location or "://" in location else str(folder / location)

        model = self.gripper.model and self.gripper.model.but(urdf=found(self.gripper.model.urdf))
        return self.but(urdf=found(self.urdf), gripper=self.gripper.but(model=model))


def _require_one(section: Record, *keys: str) -> None:
    if sum(bool(getattr(section, key)) for key in keys) != 1:
        raise ValueError(f"give exactly one of {', '.join(keys)}")
