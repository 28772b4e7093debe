"""Entities: the things that facts are about."""

from typing import Literal

from robomem.records.base import Record, Vector

TABLE = "table"
ARM = "arm"

COLORS = ("red", "green", "blue", "yellow", "orange", "purple", "white", "black", "grey")
SHAPES = ("block", "bowl", "tray", "cup", "button", "card", "bin", "target")
# The shapes of pointed entities: things that are known by their size and palette, whatever they are.
OBJECT, CONTAINER = "object", "container"


class Entity(Record):
    """`hidden`: out of sight. `gone`: seen not to be there. `unresolved`: may be any of its look-alikes."""

    entity_id: str
    shape: str  # one of SHAPES, OBJECT or CONTAINER; the table and the arm have their id as their shape
    color: str = ""
    state: Literal["visible", "hidden", "gone", "unresolved"] = "visible"
    position: Vector = (0.0, 0.0, 0.0)  # middle of the underside, metres in the robot's base frame
    size: Vector = (0.0, 0.0, 0.0)  # metres: along the yaw, across it, up
    yaw: float = 0.0  # radians
    seen_ns: int = 0
    knob: tuple[float, ...] = ()  # the width and height of a square handle on its top, if it has one
    floor_m: float = 0.0  # the height of a bin's or a pointed container's floor over its underside
    # The rest describes a pointed entity.
    name: str = ""  # what it was called when it was pointed at
    circular: bool = False  # its footprint
    palette: tuple[float, ...] = ()  # the share of its surface that each hue takes

    @property
    def label(self) -> str:
        return self.name or f"{self.color} {self.shape}".strip()

    @property
    def pointed(self) -> bool:
        return self.shape in (OBJECT, CONTAINER)

    @property
    def is_container(self) -> bool:
        """What is put there is `inside` it, not `on` it."""
        return self.shape in ("bowl", "bin", CONTAINER)

    @property
    def is_round(self) -> bool:
        """Its footprint."""
        return self.circular or (self.shape in ("bowl", "cup", "button", "target") and not self.knob)

    @property
    def top_m(self) -> float:
        return self.position[2] + self.size[2]

    @property
    def radius_m(self) -> float:
        return max(self.size[:2]) / 2
