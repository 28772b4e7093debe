"""Brings things to given places and spots, in an order in which each is free when its turn comes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from robomem.planning.rules import spots
from robomem.planning.rules.affordances import is_receptacle, is_surface
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs, listed
from robomem.planning.rules.errors import CannotError, UnsureError
from robomem.planning.rules.steps import Step, move
from robomem.records import Entity, Vector
from robomem.records.past import PastPlace
from robomem.records.predicates import SUPPORTS
from robomem.records.skills import AT_SPOT_M

_OVERLAP_M = -0.004  # footprints that only touch may be measured to overlap by this much


@dataclass(frozen=True)
class Destination:
    """Where a thing is to go: what holds it, and perhaps an exact position."""

    holder: Entity
    position: Vector | None
    where: str  # in words
    covers: bool = False  # the thing goes over the holder

    def spot(self, beliefs: Beliefs) -> Vector | None:
        """Return the exact position if it applies: on the table, or on a surface that is still there."""
        if self.holder == THE_TABLE or not self.position:
            return self.position
        holder = beliefs.located(self.holder) if is_surface(self.holder) and not self.covers else None
        return self.position if holder and spots.lies_on(self.position, holder) else None


def present_place(thing: Entity, where: str, beliefs: Beliefs) -> Destination:
    located, holder = beliefs.located(thing), beliefs.holder(thing)
    if not located and holder == THE_TABLE:
        raise CannotError(f"The {thing.label} is at no known spot at that point; split the task there.")
    return Destination(holder, located.position if located else None, where)


def remembered_place(thing: Entity, place: PastPlace | None, where: str, beliefs: Beliefs) -> Destination:
    holder = None
    if place and place.predicate in SUPPORTS:
        holder = beliefs.by_id(place.object_id)
    elif place and place.predicate == "covered_by" and place.position:
        holder = spots.surface_under(thing, place.position, beliefs)
    if not (place and holder) or (holder == THE_TABLE and not place.position):
        raise CannotError(f"I do not know where the {thing.label} was before; name the place.")
    return Destination(holder, place.position, where)


def arrange(wanted: Mapping[Entity, Destination], beliefs: Beliefs) -> list[Step]:
    """Return the moves that bring each thing to its destination.

    A thing that has to move anyway, or lies on one that does, may be put aside first. Raises `UnsureError` if
    any other thing has taken a place.
    """
    beliefs, steps = beliefs.copy(), []
    reserved = [spots.put_at(thing, to.position) for thing, to in wanted.items() if to.position]
    aside: list[Entity] = []
    while pending := [thing for thing in wanted if not _is_settled(thing, wanted, beliefs)]:
        blocked = {
            thing: _obstacles(thing, wanted[thing], pending, beliefs)
            for thing in pending
            if wanted[thing].holder not in pending
        }
        free = [
            thing for thing, obstacles in blocked.items() if not obstacles and beliefs.held in (None, thing)
        ]
        if free:
            step = _step_to(free[0], wanted[free[0]], beliefs)
        else:
            thing = beliefs.held or next((obstacles[0] for obstacles in blocked.values()), None)
            while thing and (above := _above(thing, beliefs)):
                thing = above[0]
            if not thing or thing in aside:
                raise CannotError(f"I find no order in which to put {listed(pending)} in their places.")
            aside.append(thing)
            spot = spots.spot_aside(thing, reserved, beliefs)
            step = replace(move(thing, "on", THE_TABLE, beliefs), spot=spot.position, where="aside")
        step.take(beliefs)
        steps.append(step)
    return steps


def _step_to(thing: Entity, to: Destination, beliefs: Beliefs) -> Step:
    step = move(thing, "over" if to.covers else "on", to.holder, beliefs)
    return replace(step, spot=spot, where=to.where) if (spot := to.spot(beliefs)) else step


def _is_settled(thing: Entity, wanted: Mapping[Entity, Destination], beliefs: Beliefs) -> bool:
    """Whether it is at its place, and need not come off to let what it lies on move."""
    for _ in beliefs.entities:  # bounded, whatever the past says
        to = wanted[thing]
        located, spot = beliefs.located(thing), to.spot(beliefs)
        is_there = beliefs.cover(to.holder) == thing if to.covers else beliefs.holder(thing) == to.holder
        if thing == beliefs.held or not is_there:
            return False
        if spot and not (located and math.dist(located.position[:2], spot[:2]) <= AT_SPOT_M):
            return False
        if to.holder not in wanted or is_receptacle(to.holder):
            break
        thing = to.holder
    return True


def _above(thing: Entity, beliefs: Beliefs) -> list[Entity]:
    """Return what must come off before the thing can be lifted."""
    on_top = [e for e in beliefs.entities if beliefs.holder(e) == thing and not is_receptacle(thing)]
    return [*filter(None, [beliefs.cover(thing)]), *on_top]


def _obstacles(thing: Entity, to: Destination, pending: list[Entity], beliefs: Beliefs) -> list[Entity]:
    """Return what lies on the thing or at its place."""
    others = [e for e in beliefs.entities if e != thing and beliefs.holder(e) == to.holder]
    if spot := to.spot(beliefs):
        there = spots.put_at(thing, spot).but(size=(min(thing.size[:2]),) * 3)
        gaps = {e: spots.gap_m(there, located) for e in others if (located := beliefs.located(e))}
        others = [e for e, gap in gaps.items() if gap < (spots.FINGER_ROOM_M if e in pending else _OVERLAP_M)]
    elif is_receptacle(to.holder) or is_surface(to.holder):
        others = []
    if staying := [other for other in others if other not in pending and other not in _above(thing, beliefs)]:
        raise UnsureError(
            f"I cannot put the {thing.label} {to.where}, as {listed(staying)} is there now. "
            "Move that away and answer `robomem review retry`."
        )
    return _above(thing, beliefs) + others
