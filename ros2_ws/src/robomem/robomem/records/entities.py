"""Entities: the things that facts are about."""

from typing import Literal

from robomem.records.base import Record, Vector

TABLE = "table"
ARM = "arm"

COLORS = ("red", "green", "blue", "yellow", "orange", "purple", "white", "black", "grey")
SHAPES = ("block", "bowl", "tray", "cup", "button", "card", "bin", "target", "drawer")
# The words for a thing that has none of these shapes, without and with a cavity that opens upwards.
OBJECT, CONTAINER = "object", "container"
_CAVITY_M = 0.018  # what is shallower is a tray, and things are on it


class Drawer(Record):
    """The measurements of the part that slides out of a thing, along that thing's yaw."""

    out_m: float  # from the cabinet's face to the front
    handle: Vector  # its middle: ahead of the front, to the left of the cabinet's middle, above its underside
    handle_length_m: float  # along the front
    handle_thickness_m: float
    tray_width_m: float = 0.0  # this and the next are 0 until it has been seen open
    rim_m: float = 0.0  # the height of the tray's sides over the cabinet's underside


class Entity(Record):
    """A tracked thing, with its id, its measured pose and size, and its name.

    Its `state` is `visible`, `hidden` (out of sight), `gone` (seen not to be there) or `unresolved` (it may
    be any of its look-alikes). Whether it is round or a container is measured; only one with no `appearance`
    is judged by its `shape`.
    """

    entity_id: str
    shape: str  # a word for people: one of SHAPES, OBJECT or CONTAINER; the table and the arm have their id
    color: str = ""
    state: Literal["visible", "hidden", "gone", "unresolved"] = "visible"
    position: Vector = (0.0, 0.0, 0.0)  # middle of the underside, metres in the robot's base frame
    size: Vector = (0.0, 0.0, 0.0)  # metres: along the yaw, across it, up
    yaw: float = 0.0  # radians
    seen_ns: int = 0
    floor_m: float = 0.0  # the height of its floor over its underside, if it has walls around one
    name: str = ""  # what a person or a model has called it
    circular: bool = False  # its footprint
    appearance: tuple[float, ...] = ()  # its colours, by which it is known again
    drawer: Drawer | None = (
        None  # with one, its position and size are the cabinet's, and its floor the tray's
    )
    # Only entities from a database of the first release have these.
    knob: tuple[float, ...] = ()  # the width and height of a square handle on its top
    palette: tuple[float, ...] = ()  # the share of its surface that each hue takes

    @property
    def label(self) -> str:
        return self.name or f"{self.color} {self.shape}".strip()

    @property
    def pointed(self) -> bool:
        """Whether its shape is none of the built-in ones, so that it is only an `object` or a `container`."""
        return self.shape in (OBJECT, CONTAINER)

    @property
    def is_container(self) -> bool:
        """Whether it has a cavity that opens upwards, so that what is put there is `inside` it."""
        if self.appearance:
            return 0 < self.floor_m < self.size[2] - _CAVITY_M
        return self.shape in ("bowl", "bin", CONTAINER)

    @property
    def is_round(self) -> bool:
        """Whether its footprint is a circle."""
        by_word = not (self.appearance or self.knob) and self.shape in ("bowl", "cup", "button", "target")
        return self.circular or by_word

    @property
    def top_m(self) -> float:
        return self.position[2] + self.size[2]

    @property
    def radius_m(self) -> float:
        return max(self.size[:2]) / 2
