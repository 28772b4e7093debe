"""Textured household things in the rig, and a planner that points at them as a model would."""

import yaml

from rig import Rig
from robomem.records import Decision, Proposition, Skill, Subgoal
from robomem.robot.pinhole import pixel_of, point_at

BOX = {"id": "box", "shape": "box", "color": "red"}
CAN = {"id": "can", "shape": "can", "color": "blue"}
BASKET = {"id": "basket", "shape": "basket", "color": "yellow"}


def scenario_file(folder, *objects, goal=None, **keys):
    scenario = {"instruction": "Tidy up.", "objects": list(objects), **keys}
    scenario["goal"] = goal or [["at", objects[0]["id"], "table"]]
    path = folder / "household.yaml"
    path.write_text(yaml.safe_dump(scenario))
    return path


class PointingRig(Rig):
    """`plan` is given the rig and returns lists of skills. Ground truth picks the pixels, and no more."""

    def __init__(self, *arguments, plan=None, **options):
        super().__init__(*arguments, **options)
        self.plan, self.frames = plan, None
        self.driver.listeners.append(lambda frames: setattr(self, "frames", frames))

    def watch(self, seconds=0.8):
        for _ in range(round(seconds * 10)):
            self.driver.wait()

    def spot(self, name):
        """The point that the lead camera shows at the middle of a thing's top, or of a container's floor."""
        body = self.world.bodies()[name]
        size = body.thing.size
        middle = (*body.middle[:2], body.bottom + (size.floor if size.holds else size.height))
        return point_at(self.frames.frames[0], pixel_of(self.frames.frames[0], middle))

    def point(self, name):
        return self.observer.point(self.spot(name), name)

    def put(self, name, place):
        thing, place = self.point(name).entity_id, self.point(place)
        outcome = Proposition.of("inside" if place.is_container else "on", thing, place.entity_id)
        return [Skill.pick(thing), Skill.place(thing, place.entity_id, outcome)]

    def decide(self, situation):
        subgoals = [Subgoal(text=skills[-1].kind, skills=tuple(skills)) for skills in self.plan(self)]
        return Decision(
            rollout_id=situation.rollout_id,
            planner="test",
            outcome="act",
            note="As scripted.",
            subgoals=subgoals,
        )
