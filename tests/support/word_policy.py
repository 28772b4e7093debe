"""A scripted stand-in for a learned policy: it does what the words say, and never stops moving.

It gets nothing but requests: the instruction, two RGB images and the joints. What it has put down it takes
up again, and it presses a button for ever, so a client that does not stop it in time fails the task.
"""

import itertools
import math
import re

import numpy as np

from robomem.robot.kinematics import Kinematics
from robomem.robot.transforms import from_pose, pointing_down, yaw_of
from word_policy_sight import WRIST_AHEAD_M, block_below, survey

_INSTRUCTION = re.compile(r"(pick up|put|press) the (.+?)(?: (?:in|on) the (.+))?")
_RANKS = {"left": 0, "near": 0, "second": 1, "third": 2, "right": -1, "far": -1}
_GRASP_Z = {"block": 0.02, "cup": 0.052, "bowl": 0.029}
_DROP_M = {"table": 0.003, "tray": 0.012, "bowl": 0.034}  # into a bowl, the fingers open above its rim
_HOVER_Z = 0.16
_RIM_M = 0.0725
_LOOK = object()  # the script goes on once it has a new observation


class WordPolicy:
    """Each public method is a model for a `PolicyServer`, in one checkpoint's keys and units."""

    def __init__(self, robot):
        self._kinematics = Kinematics(robot)
        self.instructions = []  # each time that it began anew
        self._script, self._expected = None, None
        self._things = []  # as last seen with the arm out of the way
        self._in_hand = ("block", np.zeros(2))  # its shape, and its middle from the tool

    def droid(self, request):
        """Each "velocity" is a share of what DROID's arm travels in a step at full speed."""
        actions = self.droid_jointpos(request)
        actions[:, :7] = np.diff([request["observation/joint_position"], *actions[:, :7]], axis=0) / 0.085
        return actions

    def droid_jointpos(self, request):
        q = request["observation/joint_position"]
        images = request["observation/exterior_image_1_left"], request["observation/wrist_image_left"]
        opening = 1 - request["observation/gripper_position"][0]
        path, openings = self._act(request["prompt"], *images, q, opening, runs=8, of=15)
        return np.column_stack([path, 1 - openings])

    def robomme(self, request):
        state, images = (
            request["observation/state"],
            (request["observation/image"], request["observation/wrist_image"]),
        )
        path, openings = self._act(
            request["simple_subgoal"], *images, state[:7], state[7] / 0.04, runs=16, of=20
        )
        return np.column_stack([path, 2 * openings - 1])

    def droid_franka(self, request):
        images = (request["images"][key].transpose(1, 2, 0) for key in ("exterior_image", "wrist_image"))
        q, (opening,) = request["state"]["right_arm"], request["state"]["right_gripper"]
        path, openings = self._act(request["task"], *images, q, opening, runs=16, of=16)
        return {"right_arm": path, "right_gripper": openings[:, None]}

    def r1_lite(self, request):
        """Its keys and units, on the Panda."""
        images = (request["images"][key].transpose(1, 2, 0) for key in ("head_rgb", "right_wrist_rgb"))
        q, (opening,) = request["state"]["right_arm"], request["state"]["right_gripper"]
        path, openings = self._act(request["task"], *images, q, opening / 100, runs=16, of=16)
        return {"left_arm": np.ones((16, 6)), "right_arm": path, "right_gripper": 100 * openings[:, None]}

    def _act(self, instruction, front, wrist, q, opening, *, runs, of):
        self._wrist, self._observed = wrist, self._kinematics.tool_pose(q)
        if self.instructions[-1:] != [instruction] or np.abs(q - self._expected).max() > 0.1:
            self.instructions.append(instruction)
            if self._observed[2, 3] > 0.4:
                self._things = survey(front)
            self._q, self._opening = q.astype(float), float(opening > 0.9)
            self._at = np.append(self._observed[:3, 3], yaw_of(self._observed))
            self._script = self._follow(instruction, holding=0.02 < opening < 0.9)
        steps = list(
            itertools.takewhile(lambda step: step is not _LOOK, itertools.islice(self._script, runs))
        )
        steps += [(self._q, self._opening)] * (of - len(steps))
        self._expected = self._q
        return tuple(np.array(column) for column in zip(*steps, strict=True))

    def _follow(self, instruction, *, holding):
        verb, name, place_name = _INSTRUCTION.fullmatch(instruction).groups()
        place = self._find(place_name) if place_name not in (None, "table") else None
        if verb == "press":
            yield from self._press(self._find(name))
        if not holding:
            yield from self._pick(self._find(name, but_in=place))
        if verb == "put":
            yield from self._put(place)
        x, y, _, yaw = self._at
        for corner in itertools.cycle([(x - 0.02, y), (x, y + 0.02)]):
            yield from self._go(corner, _HOVER_Z, yaw, 8)

    def _find(self, name, but_in=None):
        words = name.split()
        found = [t for t in self._things if t.color in words and t.shape in words and not _within(t, but_in)]
        found.sort(key=lambda thing: thing.xy[0] if {"near", "far"} & set(words) else -thing.xy[1])
        if words[0] == "middle":
            return found[len(found) // 2]
        if words[0] not in _RANKS and len(found) != 1:
            raise ValueError(f"there are {len(found)} of the {name}")
        return (found[::-1] if words[-1] in ("right", "far") else found)[_RANKS.get(words[0], 0)]

    def _pick(self, thing):
        xy, yaws, self._opening = thing.xy, [0.0], 1.0
        if thing.shape == "block":
            yield from self._go(xy - (WRIST_AHEAD_M, 0), _HOVER_Z, 0.0, 23)
            yield _LOOK
            xy, yaw = block_below(self._wrist, self._observed, thing)
            yaws = [yaw % (math.pi / 2), yaw % (math.pi / 2) - math.pi / 2]
        asides = [0.0]
        if thing.shape == "bowl":
            yaws, asides = np.radians(range(-90, 90, 10)), [-_RIM_M, _RIM_M]
        others = [other for other in self._things if other is not thing and other.shape != "tray"]

        def room(grasp):
            yaw, aside = grasp
            fingers = [xy + (aside + side) * _across(yaw) for side in (-0.056, -0.04, 0.04, 0.056)]
            return min(0.025, *(_room(finger, others) for finger in fingers)) - 0.002 * abs(yaw)

        yaw, aside = max(itertools.product(yaws, asides), key=room)
        tool = xy + aside * _across(yaw)
        self._in_hand = (thing.shape, xy - tool)
        beneath = any(other.shape == "tray" and _within(thing, other) for other in self._things)
        yield from self._go(tool, _HOVER_Z - 0.04, yaw, 14 if thing.shape == "block" else 28)
        yield from self._go(tool, _GRASP_Z[thing.shape] + 0.008 * beneath, yaw, 12)
        yield from self._grip(0.0)
        yield from self._go(tool, _HOVER_Z, yaw, 12)

    def _put(self, place):
        (shape, offset), yaw = self._in_hand, self._at[3]
        others = [thing for thing in self._things if thing is not place]
        if place is None:
            spots = [np.array(xy) for xy in itertools.product((0.4, 0.5, 0.6), np.linspace(-0.3, 0.3, 7))]
        else:
            radius = 0.036 if (shape, place.shape) == ("block", "bowl") else 0.0
            spots = [place.xy + radius * _across(turn) for turn in np.radians(range(0, 360, 30))]
            others = [thing for thing in others if thing.shape == "block" and _within(thing, place)]
        tool = max(spots, key=lambda spot: _room(spot, others)) - offset
        yield from self._go(tool, _HOVER_Z, yaw, 24)
        yield from self._go(tool, _GRASP_Z[shape] + _DROP_M[place.shape if place else "table"], yaw, 12)
        yield from self._grip(1.0)
        yield from self._go(tool, _GRASP_Z[shape] + 0.008, yaw, 4)
        yield from self._grip(0.0)

    def _press(self, button):
        self._opening = 0.0
        yield from self._go(button.xy, 0.08, 0.0, 28)
        while True:
            yield from self._go(button.xy, button.size.height + 0.001, 0.0, 8)
            yield from self._grip(0.0)
            yield from self._go(button.xy, 0.06, 0.0, 4)

    def _go(self, xy, z, yaw, steps):
        start, self._at = self._at, np.array([*xy, z, yaw])
        for phase in np.linspace(0, 1, steps + 1)[1:]:
            at = start + (self._at - start) * phase**2 * (3 - 2 * phase)
            self._q = self._kinematics.solve(from_pose(pointing_down(at[:3], at[3])), self._q)
            yield self._q, self._opening

    def _grip(self, opening):
        yield self._q, self._opening
        self._opening = opening
        yield self._q, self._opening


def _across(yaw):
    return np.array([-math.sin(yaw), math.cos(yaw)])


def _room(xy, things):
    return min((math.dist(xy, thing.xy) - thing.size.reach for thing in things), default=1.0)


def _within(thing, container):
    return container is not None and math.dist(thing.xy, container.xy) < container.size.half_width
