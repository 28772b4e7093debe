"""Refuses a scenario whose parts name things that are not there, or ask for what cannot be."""

from collections.abc import Collection, Sequence
from random import Random

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.records import ARM, TABLE
from robomem_sim.drawers import tray_of
from robomem_sim.schema import (
    MAX_OBJECTS,
    RESERVED_IDS,
    SPATIAL,
    STATES,
    Change,
    Cover,
    RelationEntry,
    ScenarioFile,
    ScenarioTask,
)
from robomem_sim.spots import shuffled, spot_at
from robomem_sim.things import FIXED, SimThing


def check_ids(file: ScenarioFile) -> None:
    """Check the objects' number and ids. An error starts with the key at fault."""
    if sum(entry.copies or 1 for entry in file.objects) > MAX_OBJECTS:
        raise RobomemError(f"objects: too many to fit on the table; keep to {MAX_OBJECTS} at most")
    taken = {TABLE, ARM}
    for index, entry in enumerate(file.objects):
        if entry.position and len(entry.ids) > 1:
            raise RobomemError(f"objects[{index}]: copies cannot share a position; leave it out")
        for name in entry.ids:
            if name in taken:
                owner = f"the {name} itself" if name in RESERVED_IDS else "an earlier object"
                raise RobomemError(f"objects[{index}].id: '{name}' is taken by {owner}; choose another")
            taken.add(name)


def check_references(file: ScenarioFile, things: Sequence[SimThing]) -> None:
    """Check that each goal, change and show step names objects that fit it. An error starts with its key."""
    checker = _ReferenceChecker(things)
    for index, listed in enumerate(file.objects):
        if listed.support:
            checker.check_support(listed.support, f"objects[{index}].on")
    for prefix, task in file.tasks_by_key.items():
        checker.check_task(task, prefix)
    covering: set[str] = set()
    for index, step in enumerate(file.show):
        where = f"show[{index}]"
        if step.cover:
            checker.check_cover(step.cover, f"{where}.cover")
            for name in (step.cover.block, step.cover.cup):
                if name in covering:
                    raise RobomemError(f"{where}.cover: an earlier cover uses '{name}'; choose another")
                covering.add(name)
        if step.shuffle and not 2 <= len(shuffled(things)) <= 6:
            raise RobomemError(f"{where}: a shuffle needs two to six cups; add or remove some")


class _ReferenceChecker:
    def __init__(self, things: Sequence[SimThing]) -> None:
        self._things = {thing.id: thing for thing in things}

    def movable(self, name: str, where: str) -> SimThing:
        thing = self._find(name, where)
        if thing.shape in FIXED:
            raise RobomemError(f"{where}: '{name}' is a {thing.shape}, which is fixed; name another object")
        return thing

    def check_support(self, name: str, where: str) -> None:
        if self._find(name, where).shape != "drawer":
            self.movable(name, where)

    def check_task(self, task: ScenarioTask, prefix: str) -> None:
        for index, relation in enumerate(task.goal):
            self.check_relation(relation, f"{prefix}goal[{index}]")
        for index, entry in enumerate(task.history):
            self.check_relation(entry.relation, f"{prefix}history[{index}]")
        for index, disturbance in enumerate(task.disturbances):
            self.check_relation(disturbance.when, f"{prefix}disturbances[{index}].when")
            self.check_change(disturbance, f"{prefix}disturbances[{index}]")
        for index, change in enumerate(task.changes):
            self.check_change(change, f"{prefix}changes[{index}]")

    def check_relation(self, relation: RelationEntry, where: str) -> None:
        names = [relation.subject] if relation.subject else []
        if look := relation.look:
            things = self._things.values()
            names = [t.id for t in things if t.shape == look.shape and look.color in (None, t.color)]
            if not names:
                raise RobomemError(f"{where}: no object matches '{look}'; add one to 'objects'")
        predicate, other = relation.predicate, relation.object
        may_be_fixed = predicate in ("on", "at", *STATES, *SPATIAL)
        subject = (self._find if may_be_fixed else self.movable)(names[0], where)
        if names == [other]:
            raise RobomemError(f"{where}: '{other}' is on both sides; name two objects")
        if predicate in SPATIAL:
            self._find(other or subject.id, where)
        elif other is None:
            self._check_state(subject, predicate, where)
        elif predicate == "held_by":
            if other != ARM:
                raise RobomemError(f"{where}: only the arm holds things; write [held_by, {subject.id}, arm]")
        elif predicate == "inside" and (drawer := self._find(other, where)).shape == "drawer":
            if min(2 * subject.size.half_width, subject.size.height) >= 2 * tray_of(drawer).size.half_length:
                raise RobomemError(f"{where}: '{subject.id}' is wider than '{other}'; name another object")
        elif predicate in ("inside", "covered_by"):
            hollow = self._hollow(other, 1 if predicate == "inside" else -1, where)
            assert hollow.cavity
            if min(2 * subject.size.half_width, subject.size.height) >= hollow.cavity.width:
                raise RobomemError(f"{where}: '{subject.id}' is wider than '{other}'; name another object")
        elif other != TABLE:
            self._find(other, where, [TABLE])

    def check_change(self, change: Change, where: str) -> None:
        if change.tip:
            self.movable(change.tip, f"{where}.tip")
            return
        if name := change.open or change.close:
            where += ".open" if change.open else ".close"
            self._check_state(self._find(name, where), "open" if change.open else "closed", where)
            return
        moved = self.movable(str(change.move), f"{where}.move")
        if change.to == moved.id:
            raise RobomemError(f"{where}.to: '{moved.id}' is what it moves; name another object, or table")
        if change.to != TABLE:
            target = self._find(str(change.to), f"{where}.to", [TABLE])
            if not spot_at(moved, target, [], Random(0)):
                raise RobomemError(f"{where}.to: '{target.id}' has no room for '{moved.id}'; name another")

    def check_cover(self, cover: Cover, where: str) -> None:
        hidden = self.movable(cover.block, f"{where}.block")
        if not self._hollow(cover.cup, -1, f"{where}.cup").over(hidden):
            raise RobomemError(
                f"{where}: '{hidden.id}' does not fit under '{cover.cup}'; name a smaller thing"
            )

    def _check_state(self, thing: SimThing, state: str, where: str) -> None:
        if thing.shape != STATES[state]:
            raise RobomemError(f"{where}: '{thing.id}' cannot be {state}; name a {STATES[state]}")

    def _hollow(self, name: str, opens: int, where: str) -> SimThing:
        thing = self._find(name, where)
        if not thing.opens:
            raise RobomemError(f"{where}: '{name}' is not hollow; name an object that is")
        if thing.opens != opens:
            side, mend = "top" if thing.opens > 0 else "bottom", str(not thing.upside_down).lower()
            raise RobomemError(f"{where}: '{name}' is open at the {side}; give it 'upside_down: {mend}'")
        return thing

    def _find(self, name: str, where: str, others: Collection[str] = ()) -> SimThing:
        if name in RESERVED_IDS:
            raise RobomemError(f"{where}: '{name}' is the {name} itself; name one of the objects")
        if name not in self._things:
            raise RobomemError(
                f"{where}: no object has the id '{name}'; {suggest(name, [*others, *self._things])}"
            )
        return self._things[name]
