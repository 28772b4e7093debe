"""Entities: the things that facts are about."""

from typing import Literal

from robomem.records.base import Record, Vector

TABLE = "table"
ARM = "arm"

COLORS = ("red", "green", "blue", "yellow", "orange", "purple", "white", "black", "grey")
SHAPES = ("block", "bowl", "tray", "cup", "button", "card")


class Entity(Record):
    """`hidden`: out of sight. `gone`: seen not to be there. `unresolved`: may be any of its look-alikes."""

    entity_id: str
    shape: str  # one of SHAPES; the table and the arm have their id as their shape
    color: str = ""
    state: Literal["visible", "hidden", "gone", "unresolved"] = "visible"
    position: Vector = (0.0, 0.0, 0.0)  # middle of the underside, metres in the robot's base frame
    size: Vector = (0.0, 0.0, 0.0)  # metres: along the yaw, across it, up
    yaw: float = 0.0  # radians
    seen_ns: int = 0

    @property
    def label(self) -> str:
        return f"{self.color} {self.shape}".strip()

    @property
    def top_m(self) -> float:
        return self.position[2] + self.size[2]

    @property
    def radius_m(self) -> float:
        return max(self.size[:2]) / 2
