"""Works out which relations truly hold, from the poses that a simulator reports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from robomem.records import ARM, TABLE
from robomem_sim.things import BUTTON_PRESSED_M, Point, Thing

Truth = tuple[str, str, str | None]  # predicate, subject, object

_AT_REST_M_S = 0.03
_CONTACT_M = 0.005
_UPRIGHT = 0.8  # cosine of the tilt


@dataclass(frozen=True, eq=False)
class Body:
    """A thing as it is now."""

    thing: Thing  # where it started
    middle: Point
    rotation: NDArray[np.float64]
    velocity: Point
    pinched: bool  # both fingers touch it

    @property
    def bottom(self) -> float:
        size, (along, across, up) = self.thing.size, np.abs(self.rotation[2]).tolist()
        if not size.patterned:
            return self.middle[2] - size.height / 2
        # A box or a can may have fallen over.
        sides = math.hypot(along, across) if size.round else along * size.elongation + across
        return self.middle[2] - sides * size.half_width - up * size.height / 2

    @property
    def is_upright(self) -> bool:
        return bool(self.rotation[2, 2] > _UPRIGHT)

    @cached_property
    def footprint(self) -> Thing:
        # A block may lie on any face: the most level of its axes gives the yaw.
        axis = self.rotation[:, 0 if abs(self.rotation[2, 0]) < 0.7 else 1]
        return self.thing.at(*self.middle[:2], self.bottom, math.atan2(axis[1], axis[0]))


class Relations:
    """`settled` holds with everything released and at rest. `loose` holds by position alone.

    A relation begins when it is settled and lasts while it is loose, so a nudge does not begin it anew.
    """

    def __init__(self, bodies: Mapping[str, Body]) -> None:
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
            if body.thing.shape == "block":
                self._add_covers(body)

    def riders(self, name: str) -> set[str]:
        """All that goes along when this is moved."""
        return {
            subject
            for predicate, subject, carrier in self.loose
            if predicate in ("at", "covered_by") and carrier == name
        }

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
            if support and support.thing.size.holds:
                self._add(("inside", name, lower), settled=settled)
            upper = lower

    def _add_covers(self, block: Body) -> None:
        for name, cup in self._bodies.items():
            if cup.thing.shape == "cup" and cup.is_upright:
                within = math.dist(block.middle[:2], cup.middle[:2]) < cup.thing.size.half_width
                if within and block.bottom - _CONTACT_M < cup.bottom < block.middle[2]:
                    self._add(("covered_by", block.thing.id, name), settled=_rests(cup, block))

    def _support(self, body: Body) -> str | None:
        if body.thing.shape == "button":
            return TABLE
        # Each support is lower than what it bears, so no chain of them is a loop.
        below = [other for other in self._bodies.values() if other.bottom < body.bottom - 0.002]
        bearing = [other for other in below if _bears(other, body)]
        if bearing:
            return max(bearing, key=lambda other: other.bottom).thing.id
        return TABLE if body.bottom < _CONTACT_M else None


def _rests(body: Body, support: Body | None) -> bool:
    speed = math.dist(body.velocity, support.velocity if support else (0, 0, 0))
    return not body.pinched and speed < _AT_REST_M_S


def _bears(lower: Body, upper: Body) -> bool:
    size = lower.thing.size
    above_top = upper.bottom - lower.bottom - size.height
    if above_top > _CONTACT_M:
        return False
    outside = lower.footprint.distance_to(*upper.middle[:2])
    if lower.thing.shape in ("bowl", "basket"):
        return lower.is_upright and outside < -size.wall and above_top < -0.001
    if lower.thing.shape == "tray":
        return outside < 0
    return outside < 0.002 and above_top > -_CONTACT_M
