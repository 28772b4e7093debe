"""The things on the table: their sizes in metres, their colours, and the room that they take up."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from robomem.robot.transforms import Array
from robomem_sim.cavity import Cavity
from robomem_sim.meshes.mesh import Mesh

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
    "bin": 0.5,
    "drawer": 0.3,  # of what slides
}
OUT_OF_SIGHT = (0.0, 0.0, -20.0)

BUTTON_TRAVEL_M = 0.01
BUTTON_PRESSED_M = 0.004
DRAWER_TRAVEL_M = 0.16
FIXED = ("button", "drawer")  # to the table
HAND_SIZE_M = (0.10, 0.09, 0.025)
MESH = "mesh"  # the shape of every thing that has a mesh

_OUTLINE_SIDES = 32
_NEVER_GRIPPED = ("button", "drawer")
_LOWEST_SCALED_M = 0.02  # so that a tray keeps its rim


@dataclass(frozen=True)
class Dimensions:
    """The size and form of a built-in shape, in metres."""

    half_width: float  # the radius, if it is round
    height: float
    round: bool
    wall: float = 0.0
    floor: float = 0.0
    opens: int = 0  # 1 if it is hollow and open at the top, -1 if at the bottom
    elongation: float = 1.0  # its length, along the yaw, over its width
    patterned: bool = False

    @property
    def holds(self) -> bool:
        return self.opens > 0

    @property
    def half_length(self) -> float:
        return self.half_width * self.elongation

    @property
    def reach(self) -> float:
        """The distance from the middle to the farthest point of the footprint."""
        return self.half_width * (1 if self.round else math.hypot(1, self.elongation))

    def resized(self, length: float, width: float, height: float) -> "Dimensions":
        return replace(self, half_width=width / 2, height=height, elongation=length / width)

    def prism(self, inset: float, low: float, high: float) -> Array:
        """Return the corners of its footprint, drawn in by `inset`, at two heights above its middle."""
        length, width = self.half_length - inset, self.half_width - inset
        outline = list(product((-length, length), (-width, width)))
        if self.round:
            angles = np.arange(_OUTLINE_SIDES) * math.tau / _OUTLINE_SIDES
            outline = [(width * math.cos(angle), width * math.sin(angle)) for angle in angles]
        return np.array([(x, y, z) for z in (low, high) for x, y in outline])


SHAPES = {
    "block": Dimensions(0.016, 0.032, round=False),
    "bowl": Dimensions(0.075, 0.04, round=True, wall=0.005, floor=0.005, opens=1),
    "tray": Dimensions(0.10, 0.016, round=False, wall=0.005, floor=0.008, opens=1),
    "cup": Dimensions(0.03, 0.07, round=True, wall=0.003, floor=0.006, opens=-1),
    "button": Dimensions(0.025, 0.03, round=True),
    "card": Dimensions(0.035, 0.01, round=False),
    "box": Dimensions(0.022, 0.04, round=False, elongation=1.7, patterned=True),
    "can": Dimensions(0.025, 0.06, round=True, patterned=True),
    "basket": Dimensions(
        0.08, 0.045, round=False, wall=0.005, floor=0.005, opens=1, elongation=1.3, patterned=True
    ),
    "bin": Dimensions(0.08, 0.07, round=False, wall=0.005, floor=0.005, opens=1, elongation=1.375),
    "drawer": Dimensions(0.10, 0.10, round=False, wall=0.006),  # its cabinet; it opens along its yaw
    "drawer tray": Dimensions(0.09, 0.044, round=False, wall=0.005, floor=0.006, opens=1, elongation=0.86),
}


@lru_cache
def _hull_of(size: Dimensions) -> Array:
    return size.prism(0.0, -size.height / 2, size.height / 2)


@lru_cache
def _cavity_of(size: Dimensions) -> Cavity | None:
    if not size.opens:
        return None
    rim = size.opens * size.height / 2
    return Cavity.spanning(size.prism(size.wall, size.opens * size.floor - rim, rim), size.opens)


@dataclass(frozen=True)
class SimThing:
    """An object of a scenario, at one pose."""

    id: str
    shape: str
    color: str  # empty if it has a mesh
    position: Point = (0.0, 0.0, 0.0)  # middle of the underside, in the robot's base frame
    yaw: float = 0.0
    extent: Point | None = None  # length, width and height, if not those of its shape
    mesh: Mesh | None = None
    called: str = ""  # by the operator
    upside_down: bool = False

    @cached_property
    def size(self) -> Dimensions:
        if self.mesh:
            opens = self.mesh.cavity.opens if self.mesh.cavity else 0
            return Dimensions(0.0, 0.0, self.mesh.round, opens=opens).resized(*self.mesh.extent)
        return SHAPES[self.shape].resized(*self.extent) if self.extent else SHAPES[self.shape]

    @property
    def opens(self) -> int:
        """Which way it opens as it stands: 1 if it can hold something, -1 if it can cover, and else 0."""
        return -self.size.opens if self.upside_down else self.size.opens

    @property
    def hull(self) -> Array:
        """The corners of its convex hull, about its middle and along its own axes."""
        return self.mesh.hull if self.mesh else _hull_of(self.size)

    @property
    def cavity(self) -> Cavity | None:
        return self.mesh.cavity if self.mesh else _cavity_of(self.size)

    @property
    def middle(self) -> Point:
        x, y, z = self.position
        return x, y, z + self.size.height / 2

    @cached_property
    def rotation(self) -> Array:
        """The rotation from its own axes to the base frame's."""
        cos, sin, up = math.cos(self.yaw), math.sin(self.yaw), -1.0 if self.upside_down else 1.0
        return np.array([[cos, -up * sin, 0.0], [sin, up * cos, 0.0], [0.0, 0.0, up]])

    @property
    def quaternion(self) -> tuple[float, ...]:
        """Its rotation as w, x, y and z."""
        cos, sin = math.cos(self.yaw / 2), math.sin(self.yaw / 2)
        return (0.0, cos, sin, 0.0) if self.upside_down else (cos, 0.0, 0.0, sin)

    @property
    def mass_kg(self) -> float:
        return self.mesh.mass_kg if self.mesh else MASS_KG[self.shape]

    @property
    def inertia(self) -> Point:
        """Its moments of inertia about its own axes, as if it were a solid box."""
        size, third_kg = self.size, self.mass_kg / 3
        length2, width2, height2 = size.half_length**2, size.half_width**2, (size.height / 2) ** 2
        return (width2 + height2) * third_kg, (length2 + height2) * third_kg, (length2 + width2) * third_kg

    @property
    def profile(self) -> list[tuple[float, float]]:
        """The (radius, height) points that are spun about z to draw it.

        Empty if it is drawn as it collides.
        """
        size = self.size
        outer, inner, top = size.half_width, size.half_width - size.wall, size.height / 2
        side, floor, ceiling = [(outer, -top), (outer, top)], size.floor - top, top - size.wall
        return {
            "button": [(0.0, -top), *side, (0.0, top)],
            "bowl": [(0.0, -top), *side, (inner, top), (inner, floor), (0.0, floor)],
            "cup": [(0.0, ceiling), (inner, ceiling), (inner, -top), *side, (0.0, top)],
        }.get(self.shape, [])

    def scaled(self, scale: float) -> "SimThing":
        """Return it made smaller for a small gripper, unless it has a size of its own or is never gripped."""
        if scale == 1 or self.mesh or self.extent or self.shape in _NEVER_GRIPPED:
            return self
        size = self.size
        height = max(size.height * scale, min(size.height, _LOWEST_SCALED_M))
        return replace(self, extent=(2 * size.half_length * scale, 2 * size.half_width * scale, height))

    def at(self, x: float, y: float, z: float = 0.0, yaw: float | None = None) -> "SimThing":
        return replace(self, position=(x, y, z), yaw=self.yaw if yaw is None else yaw)

    def distance_to(self, x: float, y: float) -> float:
        """Return the distance from the footprint's edge to a point, negative within it."""
        dx, dy = x - self.position[0], y - self.position[1]
        half = self.size.half_width
        if self.size.round:
            return math.hypot(dx, dy) - half
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        along, across = abs(cos * dx + sin * dy) - self.size.half_length, abs(cos * dy - sin * dx) - half
        return math.hypot(max(along, 0), max(across, 0)) + min(max(along, across), 0)

    def gap_to(self, other: "SimThing") -> float:
        """Return the distance between the two footprints, negative if they overlap."""
        if other.size.round:
            return self.distance_to(*other.position[:2]) - other.size.half_width
        if self.size.round:
            return other.gap_to(self)
        pairs = ((self, other), (other, self))
        return min(a.distance_to(*point) for a, b in pairs for point in (*b._spine(), *b._corners()))

    def margin_within(self, container: "SimThing") -> float:
        """Return the distance from the footprint to the container's wall, negative if it does not fit."""
        if container.cavity and (self.mesh or container.mesh):
            return container.cavity.mouth_margin(self._hull_seen_from(container))
        if self.size.round:
            outermost = container.distance_to(*self.position[:2]) + self.size.half_width
        else:
            outermost = max(container.distance_to(*corner) for corner in self._corners())
        return -outermost - container.size.wall

    def seated_in(self, container: "SimThing") -> "SimThing":
        """Return it raised or lowered to where it rests on the container's floor or sloping sides."""
        assert container.cavity
        x, y, z = self.position
        return self.at(x, y, z + container.cavity.lift(self._hull_seen_from(container)))

    def centered_in(self, hollow: "SimThing") -> "SimThing":
        """Return it on the axis of a container's or a cover's cavity, at its present height."""
        assert hollow.cavity
        x, y, _ = (hollow.rotation @ hollow.cavity.middle + hollow.middle).tolist()
        return self.at(x, y, self.position[2])

    def over(self, hidden: "SimThing") -> "SimThing | None":
        """Return it standing over the other thing, or None if that does not fit under it."""
        assert self.cavity
        x, y, _ = hidden.middle - self.rotation @ self.cavity.middle
        cover = self.at(float(x), float(y), hidden.position[2])
        points = hidden._hull_seen_from(cover)
        return cover if self.cavity.mouth_margin(points) > 0 > self.cavity.lift(points) else None

    def _hull_seen_from(self, other: "SimThing") -> Array:
        return (self.hull @ self.rotation.T + self.middle - other.middle) @ other.rotation

    def _spine(self) -> list[tuple[float, float]]:
        """Points along its length: two long things can cross with every corner clear."""
        x, y, _ = self.position
        dx, dy = self.size.half_length * math.cos(self.yaw), self.size.half_length * math.sin(self.yaw)
        return [(x + share * dx, y + share * dy) for share in (-0.5, 0.0, 0.5)]

    def _corners(self) -> list[tuple[float, float]]:
        x, y, _ = self.position
        cos, sin, size = math.cos(self.yaw), math.sin(self.yaw), self.size
        corners = product((-size.half_length, size.half_length), (-size.half_width, size.half_width))
        return [(x + cos * along - sin * across, y + sin * along + cos * across) for along, across in corners]
