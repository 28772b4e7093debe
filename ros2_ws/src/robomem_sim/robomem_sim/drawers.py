"""A drawer's parts, and the room that it needs to open."""

import math

from robomem_sim.things import DRAWER_TRAVEL_M, SHAPES, SimThing

FRONT_M = 0.012  # thick; it closes flush with the cabinet
TRAY_UP_M = 0.006  # from the table to the tray's underside
HANDLE_OUT_M, HANDLE_UP_M = 0.045, 0.062  # of the bar's axis
HANDLE_LENGTH_M, HANDLE_RADIUS_M = 0.10, 0.008
CLOSED_M, OPEN_M = 0.012, 0.10  # it is out by at most the one, or at least the other

_CABINET, _TRAY = SHAPES["drawer"], SHAPES["drawer tray"]
CEILING_M = _CABINET.height - _CABINET.wall
HEADROOM_M = CEILING_M - TRAY_UP_M - _TRAY.floor
_HAND_M = (0.11, 0.08)  # the room for a tilted hand beyond the handle: its length and width


def tray_of(drawer: SimThing, out_m: float = 0.0) -> SimThing:
    """Return the tray as a container of its own, with the drawer's id. Its front wall is in the front."""
    ahead_m = out_m + _CABINET.half_length - FRONT_M + _TRAY.wall - _TRAY.half_length
    return SimThing(drawer.id, "drawer tray", drawer.color).at(
        *ahead_of(drawer, ahead_m), TRAY_UP_M, drawer.yaw
    )


def sweep_of(drawer: SimThing, out_m: float = DRAWER_TRAVEL_M) -> SimThing:
    """Return the box that its tray and handle pass through, on their way this far out."""
    length_m = out_m + HANDLE_OUT_M + HANDLE_RADIUS_M
    return _box(drawer, _CABINET.half_length, length_m, 2 * _CABINET.half_width)


def room_before(thing: SimThing) -> list[SimThing]:
    """Return the boxes that must stay free for the arm to open a drawer. Other things have none."""
    if thing.shape != "drawer":
        return []
    sweep = sweep_of(thing)
    return [sweep, _box(thing, _CABINET.half_length + 2 * sweep.size.half_length, *_HAND_M)]


def ahead_of(drawer: SimThing, distance_m: float, left_m: float = 0.0) -> tuple[float, float]:
    """Return the point that lies so far from the cabinet's middle, the way that it opens."""
    (x, y, _), cos, sin = drawer.position, math.cos(drawer.yaw), math.sin(drawer.yaw)
    return x + cos * distance_m - sin * left_m, y + sin * distance_m + cos * left_m


def _box(drawer: SimThing, from_m: float, length_m: float, width_m: float) -> SimThing:
    box = SimThing(drawer.id, "box", drawer.color, extent=(length_m, width_m, _CABINET.height))
    return box.at(*ahead_of(drawer, from_m + length_m / 2), yaw=drawer.yaw)
