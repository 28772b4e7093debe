"""Works out which relations truly hold, from the poses that a simulator reports."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robomem.records import ARM, TABLE
from robomem.robot.transforms import vector
from robomem_sim.drawers import CLOSED_M, OPEN_M, tray_of
from robomem_sim.things import BUTTON_PRESSED_M, FIXED, Point, SimThing

Truth = tuple[str, str, str | None]  # predicate, subject, object

_AT_REST_M_S = 0.03
_AT_START_M = 0.03
_NEXT_TO_M = 0.06
_CONTACT_M = 0.005
_UPRIGHT = 0.8  # cosine of the tilt
_UNEVEN = 0.25  # of a mesh's height: how far below its highest point another thing may rest on it


@dataclass(frozen=True, eq=False)
class RigidBody:
    """A thing's true pose and velocity at one moment."""

    thing: SimThing  # where it started
    middle: Point
    rotation: NDArray[np.float64]
    velocity: Point
    pinched: bool  # both fingers touch it
    out_m: float = 0.0  # of a drawer; its velocity is that of its tray

    @cached_property
    def vessel(self) -> "RigidBody":
        """What takes the things that are put in it: a drawer's tray, and else the thing itself."""
        if self.thing.shape != "drawer":
            return self
        tray = tray_of(self.thing, self.out_m)
        return RigidBody(tray, tray.middle, self.rotation, self.velocity, self.pinched)

    @cached_property
    def corners(self) -> NDArray[np.float64]:
        """The corners of its convex hull, in the base frame."""
        return self.thing.hull @ self.rotation.T + self.middle

    @cached_property
    def bottom(self) -> float:
        return float(self.corners[:, 2].min())

    @cached_property
    def top(self) -> float:
        return float(self.corners[:, 2].max())

    @property
    def is_tipped(self) -> bool:
        return bool(abs(self.rotation[2, 2]) <= _UPRIGHT)

    @property
    def opens(self) -> int:
        """1 if it can hold something now, -1 if it can cover something, and else 0."""
        return 0 if self.is_tipped else self.thing.size.opens * int(np.sign(self.rotation[2, 2]))

    @cached_property
    def footprint(self) -> SimThing:
        """The thing where it now stands. One that lies on its side is the box around it."""
        # A block may lie on any face: the most level of its axes gives the yaw.
        axis = self.rotation[:, 0 if abs(self.rotation[2, 0]) < 0.7 else 1]
        if not self.is_tipped or self.thing.shape == "block":
            standing = replace(self.thing, upside_down=bool(self.rotation[2, 2] < 0))
            return standing.at(*self.middle[:2], self.bottom, math.atan2(axis[1], axis[0]))
        box = SimThing(self.thing.id, "box", self.thing.color, yaw=math.atan2(*self.rotation[1::-1, 2]))
        corners = self.corners @ box.rotation
        x, y, _ = box.rotation @ (corners.min(axis=0) + corners.max(axis=0)) / 2
        return replace(box, extent=vector(np.ptp(corners, axis=0))).at(float(x), float(y), self.bottom)

    def mouth_margin(self, points: NDArray[np.float64]) -> float:
        """Return how far within its cavity's outline the points are, seen from above."""
        assert self.thing.cavity
        level = np.column_stack(
            [points[:, :2], np.full(len(points), self.top if self.opens > 0 else self.bottom)]
        )
        return self.thing.cavity.mouth_margin((level - self.middle) @ self.rotation)


class Relations:
    """The relations that truly hold among the bodies at one moment.

    `settled` has those that hold with everything released and at rest, and `loose` those that hold by
    position alone. A relation begins when it is settled and lasts while it is loose, so a nudge does not
    begin it anew. There are too many pairs to measure the spatial relations of each, so `spatial` lists the
    predicates and objects that are wanted.
    """

    def __init__(
        self, bodies: Mapping[str, RigidBody], spatial: Iterable[tuple[str, str | None]] = ()
    ) -> None:
        self._bodies = bodies
        self._supports = {name: self._support(body) for name, body in bodies.items()}
        self.settled: set[Truth] = set()
        self.loose: set[Truth] = set()
        for name, body in bodies.items():
            self._add_placements(name)
            if body.pinched:
                self._add(("held_by", name, ARM), settled=self._supports[name] is None)
            if body.thing.shape == "button" and -body.bottom > BUTTON_PRESSED_M / 2:
                self._add(("pressed", name, None), settled=-body.bottom > BUTTON_PRESSED_M)
            if body.thing.shape == "drawer" and not CLOSED_M < body.out_m < OPEN_M:
                state = "open" if body.out_m > CLOSED_M else "closed"
                self._add((state, name, None), settled=_rests(body, None))
            self._add_covers(body)
        for predicate, other in spatial:
            for name in bodies.keys() - {other}:
                self._add_spatial(predicate, name, other)

    def riders(self, name: str) -> set[str]:
        """Return the ids of all that goes along when this thing is moved."""
        hidden = {
            subject for predicate, subject, cover in self.loose if (predicate, cover) == ("covered_by", name)
        }
        return self.borne_by(name) | hidden

    def borne_by(self, name: str) -> set[str]:
        return {subject for predicate, subject, base in self.loose if (predicate, base) == ("at", name)}

    def _add(self, truth: Truth, *, settled: bool) -> None:
        self.loose.add(truth)
        if settled:
            self.settled.add(truth)

    def _add_placements(self, name: str) -> None:
        upper, settled = name, True
        while lower := self._supports.get(upper):
            support = self._bodies.get(lower)
            settled = settled and _rests(self._bodies[upper], support)
            self._add(("at", name, lower), settled=settled)
            if upper == name:
                self._add(("on", name, lower), settled=settled)
            if support and _contains(support.vessel, self._bodies[upper]):
                self._add(("inside", name, lower), settled=settled)
            upper = lower

    def _add_covers(self, body: RigidBody) -> None:
        for name, cover in self._bodies.items():
            lowered = body.bottom - _CONTACT_M < cover.bottom < body.middle[2] and body.top < cover.top
            if lowered and cover.opens < 0 and cover.mouth_margin(np.array([body.middle])) > 0:
                self._add(("covered_by", body.thing.id, name), settled=_rests(cover, body))

    def _add_spatial(self, predicate: str, name: str, other: str | None) -> None:
        body, reference = self._bodies[name], self._bodies[other or name]
        if predicate == "at_start":
            involved = [name]
            holds = math.dist(body.footprint.position, reference.thing.position) <= _AT_START_M
        else:
            involved = [name, reference.thing.id]
            holds = self._is_beside(predicate, body, reference)
        if holds and all(("at", each, TABLE) in self.loose for each in involved):
            resting = all(("at", each, TABLE) in self.settled for each in involved)
            self._add((predicate, name, other), settled=resting)

    def _is_beside(self, predicate: str, body: RigidBody, other: RigidBody) -> bool:
        if predicate == "next_to":
            name, other_name = body.thing.id, other.thing.id
            apart = name not in self.riders(other_name) and other_name not in self.riders(name)
            return apart and body.footprint.gap_to(other.footprint) <= _NEXT_TO_M
        left, right = (body, other) if predicate == "left_of" else (other, body)  # the robot's left is +y
        return bool(left.middle[1] > right.corners[:, 1].max() and right.middle[1] < left.corners[:, 1].min())

    def _support(self, body: RigidBody) -> str | None:
        if body.thing.shape in FIXED:
            return TABLE
        # Each support is lower than what it bears, so no chain of them is a loop.
        below = [other for other in self._bodies.values() if other.bottom < body.bottom - 0.002]
        bearing = [other for other in below if any(_bears(part, body) for part in {other, other.vessel})]
        if bearing:
            return max(bearing, key=lambda other: other.bottom).thing.id
        return TABLE if body.bottom < _CONTACT_M else None


def _rests(body: RigidBody, support: RigidBody | None) -> bool:
    speed = math.dist(body.velocity, support.velocity if support else (0, 0, 0))
    return not body.pinched and speed < _AT_REST_M_S


def _contains(lower: RigidBody, upper: RigidBody) -> bool:
    return (
        lower.opens > 0
        and upper.bottom < lower.top - 0.001
        and lower.mouth_margin(np.array([upper.middle])) > 0
    )


def _bears(lower: RigidBody, upper: RigidBody) -> bool:
    above_top = upper.bottom - lower.top
    if above_top > _CONTACT_M or lower.footprint.distance_to(*upper.middle[:2]) >= 0.002:
        return False
    if _contains(lower, upper):
        return True
    if lower.opens > 0 and lower.mouth_margin(upper.corners) > 0:
        return False  # it is about to fall in
    uneven = _UNEVEN * (lower.top - lower.bottom) if lower.thing.mesh else 0.0
    return above_top > -max(_CONTACT_M, uneven)
