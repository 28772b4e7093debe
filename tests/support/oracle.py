"""A stand-in for a model that never errs. The world's true state gives it its next step and its pixels."""

import json
import math
from itertools import pairwise

import numpy as np

from robomem.models import Reply
from robomem.robot.pinhole import pixel_of
from robomem_sim.relations import Relations
from robomem_sim.show import HANDS
from robomem_sim.things import SHAPES
from scripted_models import put, reply

OUT_OF_SLOT_M = SHAPES["cup"].half_width


class Oracle:
    """Set `rig` before it is asked.

    It watches cups that are to be shuffled, and inspects the gaps of a skim in which a swap could hide.
    An `eager` one also watches wherever it puts a thing, and inspects a whole shuffle.
    """

    def __init__(self, *, eager=False):
        self.rig, self.answers = None, []
        self._eager, self._arrivals = eager, 0

    def ask(self, request):
        self.answers.append(self._answer())
        text = json.dumps(self.answers[-1])
        return Reply(text=text, usage=request.estimate(text))

    def point(self, name):
        """On its top, or on the clearest part of a container's floor."""
        bodies, frame = self.rig.world.bodies(), self.rig.recording.current().frames[0]
        body, spots = bodies[name], [bodies[name].middle[:2]]
        size, others = body.thing.size, [other.middle[:2] for other in bodies.values() if other is not body]
        if size.holds:
            angles = np.radians([90, 135, 180, 225, 270])  # the near wall hides the rest
            spots += list(
                spots[0] + 0.6 * size.half_width * np.column_stack([np.cos(angles), np.sin(angles)])
            )
        spot = max(spots, key=lambda at: min([0.06, *(math.dist(at, other) for other in others)]))
        pixel = pixel_of(frame, (*spot, body.bottom + (size.floor if size.holds else size.height)))
        scale = self.rig.config.planner.image_width / frame.rgb.shape[1]
        x, y = (round((at + 0.5) * scale) for at in pixel)
        return {"view": "front", "x": x, "y": y, "label": f"{body.thing.color} {body.thing.shape}"}

    def _answer(self):
        rig, scenario = self.rig, self.rig.scenario
        task = scenario.tasks[0]
        if not rig.world.score().show_over:
            rig.world.start_show()
            cups = [self.point(thing.id) for thing in scenario.objects if thing.shape == "cup"]
            wait = {"skill": "wait", "duration_s": math.ceil(scenario.show.duration_s)}
            return reply("act", wait, note="The cups have yet to be shuffled; I watch each.", watch=cups)
        if not self.answers and (ranges := self._unclear_ranges()):
            return reply("inspect", note="The cups are shuffled, and a swap may be missing.", ranges=ranges)
        true = Relations(rig.world.bodies()).settled
        unmet = [goal for goal in task.goal if (goal.predicate, goal.subject, goal.object) not in true]
        if rig.config.planner.memory == "full":
            steps = [put(self.point(goal.subject), self.point(goal.object)) for goal in unmet]
            return reply("done", *steps, note=f"In order: {scenario.instruction}")
        if not (left := task.arrivals[self._arrivals :] if task.history else unmet):
            return reply("done", note="All that was asked for is done, and the views agree.")
        return self._step(left[0], true, f"{len(left)} steps are left of: {scenario.instruction}")

    def _step(self, wanted, true, note):
        name = wanted.subject
        if look := wanted.look:
            alike = (
                t.id for t in self.rig.scenario.objects if (t.shape, t.color) == (look.shape, look.color)
            )
            name = next(block for block in alike if (wanted.predicate, block, wanted.object) not in true)
        if (wanted.predicate, name, wanted.object) in true:
            return reply("act", put(self.point(name), "table", counted=True), note=note)
        self._arrivals += 1
        if wanted.predicate in ("pressed", "held_by"):
            skill = "press" if wanted.predicate == "pressed" else "pick"
            return reply("act", {"skill": skill, "target": self.point(name)}, note=note)
        place, counted = self.point(wanted.object), self.rig.scenario.tasks[0].arrivals.count(wanted) > 1
        watch = {"watch": [place]} if self._eager else {}
        return reply(
            "act",
            put(self.point(name), place, counted=counted and name == wanted.subject),
            note=note,
            **watch,
        )

    def _unclear_ranges(self):
        """Judged from the skim's own frames: two hands are at work, yet neither end is mid-swap."""
        rig, step = self.rig, self.rig.config.planner.inspect_stride
        indices = range(0, rig.recording.demonstration_length(), rig.config.planner.skim_stride)
        times_s = [rig.show_times_s.get(frame.stamp_ns, -1) for frame in rig.recording.demonstration(indices)]
        gaps = [
            {"first": first + step, "last": last - step}
            for (first, last), ends_s in zip(pairwise(indices), pairwise(times_s), strict=True)
            if any(HANDS[1] in rig.scenario.show.positions(end_s) for end_s in ends_s)
            and (self._eager or not any(is_mid_swap(rig.scenario, end_s) for end_s in ends_s))
        ]
        return [{**gaps[0], "last": gaps[-1]["last"]}] if gaps and self._eager else gaps


def is_mid_swap(scenario, time_s, out_m=OUT_OF_SLOT_M):
    """Two cups are that far from every slot of the row, so the picture tells which two change places."""
    slots = {thing.id: thing.position for thing in scenario.objects if thing.shape == "cup"}
    cups = [at for name, at in scenario.show.positions(time_s).items() if name in slots]
    return sum(min(math.dist(at, slot) for slot in slots.values()) > out_m for at in cups) == 2
