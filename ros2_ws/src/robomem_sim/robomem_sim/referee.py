"""Follows an episode from the world's true state: makes its changes and disturbances, and scores it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from random import Random

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.records import TABLE
from robomem.robot.transforms import vector
from robomem_sim.drawers import CEILING_M, sweep_of
from robomem_sim.relations import Relations, RigidBody, Truth
from robomem_sim.scenario import Scenario
from robomem_sim.schema import SPATIAL, Change, Disturbance, RelationEntry
from robomem_sim.spots import TOUCHING_M, any_table_spots, is_reachable, spot_at
from robomem_sim.things import DRAWER_TRAVEL_M, Point, SimThing
from robomem_sim.world import Score

_ARM_RADIUS_M = 0.13
_LEAST_MOVE_M = 0.05
_PAUSE_S = 2.0  # after each change, and after the stack has been ended


@dataclass(frozen=True)
class Teleport:
    """An instant move: turn these things about `origin`, then shift them so that it is `destination`."""

    ids: frozenset[str]
    origin: Point
    destination: Point
    turn: Rotation
    drawers: Mapping[str, float] = field(default_factory=dict)  # by id, how far each is to be out
    then: "Teleport | None" = None  # in the same instant

    def moved(self, pose: Sequence[float]) -> list[float]:
        """Return where it takes a pose: a position, then a quaternion w, x, y, z."""
        position = self.turn.apply(np.subtract(pose[:3], self.origin)) + self.destination
        x, y, z, w = (self.turn * Rotation.from_quat([*pose[4:], pose[3]])).as_quat().tolist()
        return [*position.tolist(), w, x, y, z]


class Referee:
    def __init__(self, scenario: Scenario, bodies: Mapping[str, RigidBody]) -> None:
        self._scenario, self._area = scenario, scenario.scene.area
        self._things = {thing.id: thing for thing in scenario.objects}
        self._rng = Random(f"disturbances {scenario.seed}")
        self._bodies = bodies
        self._fired_s: list[float] = []
        self._tasks = iter(scenario.tasks)
        self.next_task(0.0)

    def next_task(self, time_s: float) -> None:
        """Go on to the next task, which is judged from when its changes have been made."""
        task = self._task = next(self._tasks)
        self._history = task.arrivals
        named = [*task.goal, *self._history, *(disturbance.when for disturbance in task.disturbances)]
        self._spatial = {(each.predicate, each.object) for each in named if each.predicate in SPATIAL}
        self._changes = list(task.changes)
        self._pause_ends_s = time_s + _PAUSE_S * task.restart
        self._ready, self._blocked = not (task.changes or task.restart), False
        self._judge_afresh()

    def _judge_afresh(self) -> None:
        self._relations = Relations(self._bodies, self._spatial)
        self._lasting = set(self._relations.loose)
        # Every drawer starts closed, so a disturbance that waits for that waits for a closing.
        self._ever = {truth for truth in self._relations.loose if truth[0] != "closed"}
        self._arrivals: list[Truth] = []
        self._waiting = list(self._task.disturbances)
        self._again: list[Disturbance] = []  # endless ones that have fired
        self._since_fired: set[Truth] = set()

    def observe(self, bodies: Mapping[str, RigidBody], *, showing: bool) -> None:
        """Take in the world's true state. What the person does while `showing` is left out of the history."""
        self._bodies = bodies
        self._relations = Relations(bodies, self._spatial)
        begun = self._relations.settled - self._lasting
        # A block that is jostled above the rim and falls back has not arrived twice.
        steady = {subject for _, subject, _ in self._relations.settled}
        ended = {truth for truth in self._lasting - self._relations.loose if truth[1] in steady}
        self._lasting = (self._lasting - ended) | begun
        self._ever |= begun
        self._since_fired |= begun
        if not showing:
            self._arrivals += sorted(filter(self._is_watched, begun), key=str)

    def disturb(self, time_s: float, tool: Point) -> Teleport | None:
        """Return the next change or disturbance that is due, if any. The world applies it, and asks again."""
        if not self._ready:
            return self._next_change(time_s, tool)
        if tool[2] <= self._area.retracted_z_m or any(body.pinched for body in self._bodies.values()):
            return None
        for pending, truths in ((self._waiting, self._ever), (self._again, self._since_fired)):
            for disturbance in pending:
                if self._holds(disturbance.when, truths) and (teleport := self._plan(disturbance, tool)):
                    pending.remove(disturbance)
                    self._again += [disturbance] * disturbance.endless
                    self._since_fired -= {t for t in self._since_fired if self._matches(disturbance.when, t)}
                    self._fired_s.append(time_s)
                    return teleport
        return None

    def score(self, *, show_over: bool) -> Score:
        faults = self._faults(show_over)
        fired_s, ending = tuple(self._fired_s), "blocked" * self._blocked
        return Score(not faults, tuple(faults), len(fired_s), fired_s, show_over, self._ready, ending)

    def _next_change(self, time_s: float, tool: Point) -> Teleport | None:
        if time_s < self._pause_ends_s:
            return None
        teleport = self._plan(self._changes[0], tool) if self._changes else None
        if teleport and not any(self._bodies[name].pinched for name in teleport.ids):
            del self._changes[0]
            self._pause_ends_s = time_s + _PAUSE_S
            return teleport
        self._ready, self._blocked = True, bool(self._changes)
        self._judge_afresh()
        return None

    def _faults(self, show_over: bool) -> list[str]:
        if self._blocked:
            return [f"The change that {self._changes[0]} found no room, or the thing in the gripper."]
        # A button springs back, so its goal is to have been pressed.
        truths = self._relations.settled | {truth for truth in self._ever if truth[0] == "pressed"}
        # What has come to rest still counts while it rocks in place, as a cup does in a round bowl.
        free = (
            truth for truth in self._lasting & self._relations.loose if not self._bodies[truth[1]].pinched
        )
        truths.update(free)
        faults = [] if show_over else ["The show was not played to its end."]
        faults += [
            f"The goal {goal} does not hold." for goal in self._task.goal if not self._holds(goal, truths)
        ]
        faults += self._history_faults()
        faults += [
            f"The disturbance that {waiting} after {waiting.when} never fired." for waiting in self._waiting
        ]
        return faults

    def _holds(self, relation: RelationEntry, truths: set[Truth]) -> bool:
        return any(self._matches(relation, truth) for truth in truths)

    def _matches(self, relation: RelationEntry, truth: Truth) -> bool:
        predicate, subject, other = truth
        if (predicate, other) != (relation.predicate, relation.object):
            return False
        if relation.look is None:
            return subject == relation.subject
        thing = self._things[subject]
        return thing.shape == relation.look.shape and relation.look.color in (None, thing.color)

    def _is_watched(self, truth: Truth) -> bool:
        """Whether a relation counts in the task's history.

        Any subject of the right shape does: the wrong block too.
        """
        predicate, subject, other = truth
        return any(
            (predicate, other) == (entry.predicate, entry.object)
            and self._things[subject].shape == (entry.look or self._things[str(entry.subject)]).shape
            for entry in self._history
        )

    def _history_faults(self) -> list[str]:
        for step, (wanted, seen) in enumerate(zip_longest(self._history, self._arrivals), start=1):
            if seen is None:
                return [f"Step {step} of the history, {wanted}, never happened."]
            happened = f"{seen[0]}({', '.join(filter(None, seen[1:]))})"
            if wanted is None:
                return [f"{happened} happened after the history was complete."]
            if not self._matches(wanted, seen):
                return [f"Step {step} of the history was {happened}, not {wanted}."]
        return []

    def _plan(self, change: Change, tool: Point) -> Teleport | None:
        if change.tip:
            return self._tip(self._bodies[change.tip], tool)
        if name := change.open or change.close:
            return self._slide(self._bodies[name], DRAWER_TRAVEL_M if change.open else 0.0)
        body, target = self._bodies[str(change.move)], str(change.to)
        ids = frozenset({body.thing.id, *self._relations.riders(body.thing.id)})
        # What has rolled about in a container is set down as it first stood, so that it stays put.
        contained = any(truth[:2] == ("inside", body.thing.id) for truth in self._relations.loose)
        righted = bool(body.thing.mesh) and contained and len(ids) == 1
        moved = body.thing.at(*body.footprint.position) if righted else body.footprint
        if target in ids or (target != TABLE and self._bodies[target].pinched):
            return None
        if target == TABLE:
            spot = self._table_spot(moved, tool) or self._nearby_spot(moved, ids)
        else:
            base = self._bodies[target]
            contents = [self._bodies[name].footprint for name in self._relations.borne_by(target) - ids]
            spot = spot_at(moved, base.footprint, contents, self._rng, base.out_m)
        if spot is None:
            return None
        if righted:
            turn = Rotation.from_matrix(spot.rotation @ body.rotation.T)
            teleport = Teleport(ids, body.middle, spot.middle, turn)
        else:
            turn = Rotation.from_euler("z", spot.yaw - moved.yaw)
            teleport = Teleport(ids, moved.position, spot.position, turn)
        if target != TABLE and base.thing.shape == "drawer":
            opening = self._slide(base, DRAWER_TRAVEL_M, ids)
            return opening and replace(teleport, then=opening)
        return teleport

    def _slide(self, drawer: RigidBody, out_m: float, added: frozenset[str] = frozenset()) -> Teleport | None:
        """Plan a drawer's slide with its contents and what is `added`. None if something is in the way."""
        name, thing = drawer.thing.id, drawer.thing
        riders = self._relations.borne_by(name) - added
        contents = [self._bodies[rider] for rider in riders if self._bodies[rider].bottom < CEILING_M]
        others = [body for other, body in self._bodies.items() if other not in {name, *riders, *added}]
        if out_m > drawer.out_m:
            is_blocked = any(body.footprint.gap_to(sweep_of(thing, out_m)) < 0 for body in others)
        else:
            is_blocked = any(body.top > CEILING_M for body in contents)
        if is_blocked:
            return None
        ids = added | {body.thing.id for body in contents}
        shift = vector(thing.rotation[:, 0] * (out_m - drawer.out_m))
        return Teleport(ids, (0.0, 0.0, 0.0), shift, Rotation.identity(), {name: out_m})

    def _tip(self, body: RigidBody, tool: Point) -> Teleport | None:
        """Plan to lay a thing on its side, with its contents: where it would fall, or else on a free spot."""
        name, standing = body.thing.id, body.footprint
        riders = self._relations.borne_by(name)
        ids = frozenset(
            {name, *(rider for rider in riders if ("inside", rider, name) in self._relations.loose)}
        )
        others = [other.footprint for other in self._bodies.values() if other.thing.id not in {name, *riders}]
        size = standing.size
        turns = [n * math.tau / 8 for n in range(8)] if size.round else [0.0, math.pi]
        self._rng.shuffle(turns)
        for yaw in np.add(standing.yaw, turns):
            cos, sin, away = math.cos(yaw), math.sin(yaw), size.half_width + size.height / 2
            turn = Rotation.from_rotvec(np.multiply((cos, sin, 0), math.pi / 2))
            lying = replace(body, rotation=turn.as_matrix() @ body.rotation).footprint
            spot = lying.at(standing.position[0] + away * sin, standing.position[1] - away * cos)
            if is_reachable(spot, self._area) and all(spot.gap_to(other) >= TOUCHING_M for other in others):
                break
        else:
            if (free := self._table_spot(lying, tool)) is None:
                return None
            spot, turn = free, Rotation.from_euler("z", free.yaw - lying.yaw) * turn
        lowest = turn.apply(body.corners - body.middle)[:, 2].min()
        return Teleport(ids, body.middle, (*spot.position[:2], -float(lowest)), turn)

    def _table_spot(self, moved: SimThing, tool: Point) -> SimThing | None:
        # Its own footprint counts as taken, so that it is seen to move.
        taken = [body.footprint for body in self._bodies.values()]
        spots = list(islice(any_table_spots(moved, taken, self._area, self._rng), 20))
        in_view = (spot for spot in spots if not self._arm_hides(spot, tool))
        return next(chain(in_view, spots), None)

    def _nearby_spot(self, moved: SimThing, ids: frozenset[str]) -> SimThing | None:
        """Return a spot for a crowded table, which may overlap where the thing stood, or None."""
        others = [body.footprint for name, body in self._bodies.items() if name not in ids]
        spots = any_table_spots(moved, others, self._area, self._rng)
        return next(
            (spot for spot in spots if math.dist(spot.position, moved.position) >= _LEAST_MOVE_M), None
        )

    def _arm_hides(self, spot: SimThing, tool: Point) -> bool:
        sight = np.linspace(spot.position, self._scenario.scene.camera_position, 30)
        return any(z > tool[2] and math.dist((x, y), tool[:2]) < _ARM_RADIUS_M for x, y, z in sight)
