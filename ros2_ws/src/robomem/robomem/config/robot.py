"""The arm, its gripper and its limits."""

from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from robomem.config.topics import Topic
from robomem.records import Name, Record, Vector


class Box(Record):
    min: Vector
    max: Vector

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if any(low >= high for low, high in zip(self.min, self.max, strict=True)):
            raise ValueError("each of min must be below max")
        return self


class GripperConfig(Record):
    joint: Name
    trajectory_topic: Topic
    closed_position: float
    open_position: float
    open_width_m: PositiveFloat
    fingertip_m: float = 0.01  # how far the fingers reach past the tool link

    @model_validator(mode="after")
    def _has_travel(self) -> Self:
        if self.open_position == self.closed_position:
            raise ValueError("open_position and closed_position must differ")
        return self

    def width_at(self, position: float) -> float:
        travel = self.open_position - self.closed_position
        return (position - self.closed_position) / travel * self.open_width_m

    def position_for(self, width_m: float) -> float:
        travel = self.open_position - self.closed_position
        return self.closed_position + min(width_m / self.open_width_m, 1.0) * travel


class RobotConfig(Record):
    urdf: str  # its root link is the base frame
    tool_link: Name  # between the fingertips; z points out of the hand, and the fingers open along y
    joints: Annotated[tuple[Name, ...], Field(min_length=1)]
    home: tuple[float, ...]  # leaves the cameras a clear view
    joint_states_topic: Topic
    trajectory_topic: Topic
    gripper: GripperConfig
    workspace: Box  # of the tool; its floor is the table
    speed_fraction: Annotated[float, Field(gt=0, le=1)] = 0.25  # of the URDF's joint speed limits
    approach_speed_m_s: PositiveFloat = 0.1
    stale_after_s: PositiveFloat = 2.0

    @model_validator(mode="after")
    def _home_fits(self) -> Self:
        if len(self.home) != len(self.joints):
            raise ValueError(f"home has {len(self.home)} values for {len(self.joints)} joints")
        return self
