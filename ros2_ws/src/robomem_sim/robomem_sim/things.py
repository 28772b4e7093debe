"""The things on the table: their sizes in metres, their colours, and the room that they take up."""

import math
from dataclasses import dataclass, replace
from itertools import product

Point = tuple[float, float, float]

RGB = {
    "red": (0.85, 0.08, 0.08),
    "green": (0.08, 0.62, 0.16),
    "blue": (0.08, 0.25, 0.88),
    "yellow": (0.90, 0.84, 0.06),
    "orange": (0.92, 0.40, 0.03),
    "purple": (0.52, 0.12, 0.72),
    "white": (0.98, 0.98, 0.98),
    "black": (0.08, 0.08, 0.08),
    "grey": (0.44, 0.44, 0.44),
}
SKIN_RGB = (0.86, 0.60, 0.52)
TABLE_RGB = (0.78, 0.69, 0.53)

MASS_KG = {
    "block": 0.02,
    "bowl": 0.06,
    "tray": 1.0,
    "cup": 0.03,
    "button": 0.05,
    "box": 0.04,
    "can": 0.05,
    "basket": 0.08,
}
OUT_OF_SIGHT = (0.0, 0.0, -20.0)

BUTTON_TRAVEL_M = 0.01
BUTTON_PRESSED_M = 0.004
HAND_SIZE_M = (0.10, 0.09, 0.025)


@dataclass(frozen=True)
class Shape:
    half_width: float  # the radius, if it is round
    height: float
    round: bool
    wall: float = 0.0
    floor: float = 0.0
    holds: tuple[str, ...] = ()  # shapes that fit in or on it
    elongation: float = 1.0  # its length, along the yaw, over its width
    patterned: bool = False

    @property
    def half_length(self) -> float:
        return self.half_width * self.elongation

    @property
    def reach(self) -> float:
        """From the middle to the farthest point of the footprint."""
        return self.half_width * (1 if self.round else math.hypot(1, self.elongation))


SHAPES = {
    "block": Shape(0.016, 0.032, round=False),
    "bowl": Shape(0.075, 0.04, round=True, wall=0.005, floor=0.005, holds=("block", "cup", "box", "can")),
    "tray": Shape(
        0.10, 0.016, round=False, wall=0.005, floor=0.008, holds=("block", "cup", "bowl", "box", "can")
    ),
    "cup": Shape(0.03, 0.07, round=True, wall=0.003),
    "button": Shape(0.025, 0.03, round=True),
    "card": Shape(0.035, 0.01, round=False),
    "box": Shape(0.022, 0.04, round=False, elongation=1.7, patterned=True),
    "can": Shape(0.025, 0.06, round=True, patterned=True),
    "basket": Shape(
        0.08,
        0.045,
        round=False,
        wall=0.005,
        floor=0.005,
        holds=("block", "cup", "box", "can"),
        elongation=1.3,
        patterned=True,
    ),
}


@dataclass(frozen=True)
class Thing:
    id: str
    shape: str
    color: str
    position: Point = (0.0, 0.0, 0.0)  # middle of the underside, in the robot's base frame
    yaw: float = 0.0
    extent: Point | None = None  # length, width and height, if not those of its shape

    @property
    def size(self) -> Shape:
        if self.extent is None:
            return SHAPES[self.shape]
        length, width, height = self.extent
        return replace(SHAPES[self.shape], half_width=width / 2, height=height, elongation=length / width)

    @property
    def inertia(self) -> Point:
        """About its own axes, as of a solid box."""
        size, third_kg = self.size, MASS_KG[self.shape] / 3
        length2, width2, height2 = size.half_length**2, size.half_width**2, (size.height / 2) ** 2
        return (width2 + height2) * third_kg, (length2 + height2) * third_kg, (length2 + width2) * third_kg

    @property
    def profile(self) -> list[tuple[float, float]]:
        """Radius and height, anticlockwise, of what is drawn rounder than it collides; else empty."""
        size = self.size
        outer, inner, top = size.half_width, size.half_width - size.wall, size.height / 2
        side, floor, ceiling = [(outer, -top), (outer, top)], size.floor - top, top - size.wall
        return {
            "button": [(0.0, -top), *side, (0.0, top)],
            "bowl": [(0.0, -top), *side, (inner, top), (inner, floor), (0.0, floor)],
            "cup": [(0.0, ceiling), (inner, ceiling), (inner, -top), *side, (0.0, top)],
        }.get(self.shape, [])

    def at(self, x: float, y: float, z: float = 0.0, yaw: float | None = None) -> "Thing":
        return replace(self, position=(x, y, z), yaw=self.yaw if yaw is None else yaw)

    def distance_to(self, x: float, y: float) -> float:
        """From the footprint's edge to a point, negative within it."""
        dx, dy = x - self.position[0], y - self.position[1]
        half = self.size.half_width
        if self.size.round:
            return math.hypot(dx, dy) - half
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        along, across = abs(cos * dx + sin * dy) - self.size.half_length, abs(cos * dy - sin * dx) - half
        return math.hypot(max(along, 0), max(across, 0)) + min(max(along, across), 0)

    def gap_to(self, other: "Thing") -> float:
        """Between the two footprints, negative if they overlap."""
        if other.size.round:
            return self.distance_to(*other.position[:2]) - other.size.half_width
        if self.size.round:
            return other.gap_to(self)
        pairs = ((self, other), (other, self))
        return min(a.distance_to(*point) for a, b in pairs for point in (b.position[:2], *b._corners()))

    def margin_within(self, container: "Thing") -> float:
        """Between the footprint and the container's wall, negative if it does not fit."""
        if self.size.round:
            outermost = container.distance_to(*self.position[:2]) + self.size.half_width
        else:
            outermost = max(container.distance_to(*corner) for corner in self._corners())
        return -outermost - container.size.wall

    def _corners(self) -> list[tuple[float, float]]:
        x, y, _ = self.position
        cos, sin, size = math.cos(self.yaw), math.sin(self.yaw), self.size
        corners = product((-size.half_length, size.half_length), (-size.half_width, size.half_width))
        return [(x + cos * along - sin * across, y + sin * along + cos * across) for along, across in corners]
