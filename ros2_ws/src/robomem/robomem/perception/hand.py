"""What the gripper touches: the entity that it carries, and the buttons that it presses."""

import math
from collections.abc import Container, Mapping, Sequence

import numpy as np

from robomem.perception.geometry import outside_by
from robomem.perception.grasps import Grasp, grasp_of
from robomem.perception.palettes import belong
from robomem.perception.track import Track
from robomem.perception.view import View
from robomem.records import ARM, OBJECT, Entity, FrameSet, Proposition
from robomem.robot.body import Posture
from robomem.robot.transforms import Array, vector, yaw_of

SHUT_M = 0.0015
PRESS_DEPTH_M = (0.004, 0.03)
_WIDTH_SLACK_M = 0.009
_IN_REACH_M = 0.02
_AROUND_FINGERS_M = 0.035
_MIN_POINTS = 8


class Hand:
    def __init__(self, fingertip_m: float) -> None:
        self._fingertip_m = fingertip_m
        self.held: Track | None = None
        self._load: dict[Track, tuple[Array, float]] = {}  # position and yaw in the tool's frame

    def carries(self, track: Track) -> bool:
        """The held entity, or one that rides in or on it."""
        return track in self._load

    def encloses(self, point: Array) -> bool:
        if self.held is None:
            return False
        entity = self.held.entity
        level = entity.position[2] - 0.005 < point[2] < entity.top_m + 0.03
        return bool(level and outside_by(entity, point[:2]) < 0.01)

    def update(
        self, tracks: Mapping[str, Track], posture: Posture, frames: FrameSet, grasped_unseen: Container[str]
    ) -> None:
        """`grasped_unseen`: ids that the fingers may have closed on while no frames came."""
        if self.held and not _fits(grasp_of(self.held.entity), posture):
            for track in self._load:
                track.forget()
            self.held, self._load = None, {}
        for track in tracks.values():
            grasp = grasp_of(track.entity)
            in_hand = grasp and _fits(grasp, posture) and track.entity.state != "gone"
            if (
                grasp
                and in_hand
                and not self.held
                and (track.id in grasped_unseen or _at_grasp(track.entity, grasp, posture))
            ):
                self._take(track, grasp, tracks, posture)
            if track.entity.shape in ("button", OBJECT):
                self._note_press(track, posture, frames)
        for track, (position, yaw) in self._load.items():
            track.handled = True
            moved = vector((posture.tool_to_base @ position)[:3])
            track.entity = track.entity.but(position=moved, yaw=yaw + yaw_of(posture.tool_to_base))

    def confirm(self, views: Sequence[View], posture: Posture, frames: FrameSet) -> None:
        """The fingers say that they hold something; a camera must show its colour between them."""
        if self.held:
            tool = posture.tool_to_base[:3, 3]
            low, high = tool - _AROUND_FINGERS_M, tool + _AROUND_FINGERS_M
            points = max(_count(self.held, view, low, high) for view in views)
            if points >= _MIN_POINTS:
                self.held.entity = self.held.entity.but(state="visible", seen_ns=frames.stamp_ns)
                self.held.confidence = 1 - 1 / points
                self.held.read(Proposition.of("held_by", self.held.id, ARM), frames)

    def _take(self, track: Track, grasp: Grasp, tracks: Mapping[str, Track], posture: Posture) -> None:
        base_to_tool = np.linalg.inv(posture.tool_to_base)
        was = base_to_tool @ [*track.entity.position, 1.0]
        squared = np.array(
            [0.0, math.copysign(grasp.offset_m, was[1]), grasp.height_m, 1.0]
        )  # by the fingers
        self.held, self._load = track, {track: (squared, 0.0)}
        carriers = [track.id]
        for carrier in carriers:
            for rider in tracks.values():
                reading = rider.reading
                rides = reading and reading.predicate in ("inside", "on") and reading.object == carrier
                if rides and rider not in self._load:
                    position = base_to_tool @ [*rider.entity.position, 1.0] + squared - was
                    self._load[rider] = (position, rider.entity.yaw - yaw_of(posture.tool_to_base))
                    carriers.append(rider.id)
        track.forget()

    def _note_press(self, button: Track, posture: Posture, frames: FrameSet) -> None:
        tool = posture.tool_to_base[:3, 3]
        depth_m = button.entity.size[2] + button.entity.position[2] - (tool[2] - self._fingertip_m)
        if depth_m >= PRESS_DEPTH_M[0] and outside_by(button.entity, tool[:2]) < 0:
            button.pressed = (frames, float(depth_m))


def _count(track: Track, view: View, low: Array, high: Array) -> int:
    """How many points in a box look like the entity."""
    if not track.entity.pointed:
        return view.count(track.hue, low, high)
    within = ((view.points > low[:, None]) & (view.points < high[:, None])).all(axis=0)
    return int(belong(track.entity.palette, view.rgb[within]).sum())


def _fits(grasp: Grasp | None, posture: Posture) -> bool:
    width_m = posture.gripper_width_m
    return grasp is not None and width_m > SHUT_M and abs(width_m - grasp.width_m) < _WIDTH_SLACK_M


def _at_grasp(entity: Entity, grasp: Grasp, posture: Posture) -> bool:
    """Whoever moves the arm in a demonstration may grip lower down than a skill does."""
    x, y, z = posture.tool_to_base[:3, 3]
    aside_m = math.dist((x, y), entity.position[:2]) - grasp.offset_m
    return bool(abs(aside_m) < _IN_REACH_M and 0 < z - entity.position[2] < grasp.height_m + 0.012)
