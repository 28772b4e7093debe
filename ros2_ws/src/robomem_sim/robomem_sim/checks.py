"""Refuses a scenario whose parts name things that are not there, or ask for what cannot be."""

from collections.abc import Collection

from robomem.errors import RobomemError
from robomem.files import suggest
from robomem.records import ARM, TABLE
from robomem_sim.schema import MAX_OBJECTS, OBJECT_SHAPES, RESERVED_IDS, Relation, ScenarioFile
from robomem_sim.things import SHAPES

_MOVABLE = ("block", "bowl", "tray", "cup", "box", "can", "basket")
_ARGUMENTS = {
    "inside": (("block", "cup", "bowl", "box", "can"), ("bowl", "tray", "basket")),
    "on": (OBJECT_SHAPES, (TABLE, *OBJECT_SHAPES)),
    "at": (OBJECT_SHAPES, (TABLE, *OBJECT_SHAPES)),
    "covered_by": (("block",), ("cup",)),
    "held_by": (_MOVABLE, (ARM,)),
    "pressed": (("button",), ()),
}


def check_references(file: ScenarioFile) -> None:
    """Raises an error that starts with the key at fault."""
    cast = _Cast(file)
    if not file.goal and not file.history:
        raise RobomemError("'goal' is missing; list what must hold at the end, such as [inside, red, bowl]")
    for index, relation in enumerate(file.goal):
        cast.check_relation(relation, f"goal[{index}]")
    for index, entry in enumerate(file.history):
        cast.check_relation(entry.relation, f"history[{index}]")
    for index, disturbance in enumerate(file.disturbances):
        where = f"disturbances[{index}]"
        cast.check_relation(disturbance.when, f"{where}.when")
        moved = cast.require(disturbance.move, _MOVABLE, f"{where}.move")
        containers = [name for name, shape in SHAPES.items() if moved in shape.holds]
        cast.require(disturbance.to, (TABLE, *containers), f"{where}.to")
    covering: set[str] = set()
    for index, step in enumerate(file.show):
        where = f"show[{index}]"
        if step.cover:
            cast.require(step.cover.block, ("block",), f"{where}.cover.block")
            cast.require(step.cover.cup, ("cup",), f"{where}.cover.cup")
            for name in (step.cover.block, step.cover.cup):
                if name in covering:
                    raise RobomemError(f"{where}.cover: an earlier cover uses '{name}'; choose another")
                covering.add(name)
        if step.shuffle and not 2 <= list(cast.shapes.values()).count("cup") <= 6:
            raise RobomemError(f"{where}: a shuffle needs two to six cups; add or remove some")


class _Cast:
    def __init__(self, file: ScenarioFile) -> None:
        self._objects = file.objects
        self.shapes = {TABLE: TABLE, ARM: ARM}
        if sum(entry.copies or 1 for entry in file.objects) > MAX_OBJECTS:
            raise RobomemError(f"objects: too many to fit on the table; keep to {MAX_OBJECTS} at most")
        for index, entry in enumerate(file.objects):
            if entry.position and len(entry.ids) > 1:
                raise RobomemError(f"objects[{index}]: copies cannot share a position; leave it out")
            for name in entry.ids:
                if name in self.shapes:
                    owner = f"the {name} itself" if name in RESERVED_IDS else "an earlier object"
                    raise RobomemError(f"objects[{index}].id: '{name}' is taken by {owner}; choose another")
                self.shapes[name] = entry.shape

    def require(self, name: str, shapes: Collection[str], where: str) -> str:
        if name not in self.shapes:
            fitting = [known for known, shape in self.shapes.items() if shape in shapes]
            mend = suggest(name, fitting) if fitting else f"add a {' or '.join(shapes)} to 'objects'"
            raise RobomemError(f"{where}: no object has the id '{name}'; {mend}")
        if self.shapes[name] not in shapes:
            what = f"the {name}" if name in RESERVED_IDS else f"a {self.shapes[name]}"
            raise RobomemError(f"{where}: '{name}' is {what}; this takes one of: {', '.join(shapes)}")
        return self.shapes[name]

    def check_relation(self, relation: Relation, where: str) -> None:
        subjects, objects = _ARGUMENTS[relation.predicate]
        names = [relation.subject] if relation.subject else []
        if look := relation.look:
            alike = (e for e in self._objects if e.shape == look.shape and look.color in (None, e.color))
            names = [name for entry in alike for name in entry.ids]
            if not names:
                raise RobomemError(f"{where}: no object matches '{look}'; add one to 'objects'")
        self.require(names[0], subjects, where)
        if relation.object is not None:
            self.require(relation.object, objects, where)
            if names == [relation.object]:
                raise RobomemError(f"{where}: '{relation.object}' is on both sides; name two objects")
