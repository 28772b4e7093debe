"""Tracks what the robot's gripper holds and touches."""

import math
from collections import deque
from collections.abc import Collection, Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from robomem.config.robot import GripperConfig
from robomem.drawers import to_own
from robomem.geometry import WALL_M, outside_by, turned
from robomem.perception.sensing.view import View
from robomem.perception.tracking.appearance import resembles
from robomem.perception.tracking.occlusion import is_absent
from robomem.perception.tracking.track import Track, riders_of
from robomem.records import ARM, Entity, FrameSet, Proposition
from robomem.robot.body import Posture
from robomem.robot.transforms import Array, from_pose, pointing_down, vector, yaw_of
from robomem.skills.grasps import SHUT_M, across_fingers, grasps_of, section_of, to_middle

_WIDTH_SLACK_M, _WIDTH_SLACK = 0.009, 0.22  # the far side of a thing is guessed
_DEEPER = 1.25  # a thing's depth over the depth that shows, at most
_MOVING_M = 0.001  # of the fingers, from one frame to the next
_LET_GO_M = 0.004
_AROUND_FINGERS_M = 0.035
_MIN_POINTS = 8
_UNSEEN_CONFIDENCE = 0.85
_REACH_M = 0.06  # of the fingers and knuckles, from the tool
_FALL_M = 0.08  # how far aside a dropped thing comes to rest
_AT_HANDLE_M = 0.02
_PATH_NS = 10_000_000_000


class _Grip(NamedTuple):
    """A thing between the fingers, and the widths at which they would hold it."""

    track: Track
    middle_m: float  # along the fingers' travel, from their middle once they have closed
    widths_m: tuple[float, float]  # that they may close to, at least and at most


class RobotHand:
    """Infers from the fingers' pose and width what they hold, and moves those tracks with the tool.

    With no `gripper`, it never holds anything.
    """

    def __init__(self, gripper: GripperConfig | None) -> None:
        self._gripper = gripper
        self.held: Track | None = None
        self._as_taken: Track | None = None  # the held thing, where it was when the fingers closed
        self._load: dict[Track, tuple[Array, float]] = {}  # position and yaw in the tool's frame
        self._posture: Posture | None = None
        self._closing_from_m: float | None = None
        self._holds_at_m = (0.0, 0.0)
        self._path: deque[tuple[int, Array]] = deque()  # of the tool, while it has had a load

    def carries(self, track: Track) -> bool:
        """Return whether the thing is held, or is in or on the held thing."""
        return track in self._load

    def touches(self, entity: Entity) -> bool:
        """Whether the fingers, or what they carry, are near enough to have moved it."""
        if not self._posture:
            return False
        tool = self._posture.tool_to_base[:3, 3]
        reaches = [
            (tool, _REACH_M),
            *((np.array(t.entity.position), t.entity.radius_m + 0.015) for t in self._load),
        ]
        return any(at[2] < entity.top_m + 0.02 and outside_by(entity, at[:2]) < m for at, m in reaches)

    def grips_handle(self, entity: Entity) -> bool:
        """Whether the fingers have closed on a drawer's handle, however far that has slid unseen."""
        if self.held or not (self._posture and entity.drawer):
            return False
        drawer, tool = entity.drawer, to_own(entity, self._posture.tool_to_base[:3, 3:])[:, 0]
        ahead_m, left_m, up_m = tool - drawer.handle
        is_on_line = max(abs(up_m), abs(left_m) - drawer.handle_length_m / 2, -ahead_m) < _AT_HANDLE_M
        fits = SHUT_M < self._posture.gripper_width_m < drawer.handle_thickness_m + _WIDTH_SLACK_M
        return bool(is_on_line and ahead_m < entity.size[0] and fits)

    def has_passed(self, entity: Entity) -> bool:
        """Whether the arm may have knocked or dropped it where it is."""
        near = (math.dist(at[:2], entity.position[:2]) < _FALL_M + entity.radius_m for _, at in self._path)
        return self.touches(entity) or any(near)

    def update(
        self, tracks: Collection[Track], posture: Posture, frames: FrameSet, grasped_unseen: Container[str]
    ) -> None:
        """Notice a grasp or a release in the new posture, and move what is carried.

        `grasped_unseen` has the ids that the fingers may have closed on while no frames came.
        """
        last, self._posture, width_m = self._posture, posture, posture.gripper_width_m
        if self.held and not self._holds_at_m[0] < width_m < self._holds_at_m[1]:
            for track in self._load:
                track.forget()
            self.held, self._load = None, {}
        change_m = width_m - last.gripper_width_m if last else 0.0
        present = [track for track in tracks if track.is_present]
        if last and change_m < -_MOVING_M:
            self._closing_from_m = self._closing_from_m or last.gripper_width_m
        elif last and self._closing_from_m:
            if not self.held and change_m < _LET_GO_M and width_m > SHUT_M:
                self._close(present, replace(last, gripper_width_m=width_m), self._closing_from_m)
            self._closing_from_m = None
        for track in present:
            if not self.held and track.id in grasped_unseen:
                self._take_unseen(track, present, width_m)
        self._carry(posture, frames.stamp_ns)

    def confirm(self, views: Sequence[View], frames: FrameSet) -> None:
        """Read the held thing as `held_by` if a camera confirms the grasp.

        A camera must show the thing's colours between the fingers. If none can see there, the place that the
        thing was taken from must be seen empty.
        """
        if self.held and self._posture and self._as_taken:
            reach_m = max(_AROUND_FINGERS_M, self._posture.gripper_width_m * 0.7)
            count = max(
                _count(self.held.entity, view, self._posture.tool_to_base[:3, 3], reach_m) for view in views
            )
            is_shown = count >= _MIN_POINTS
            if is_shown or (is_absent(self._as_taken, views) and not is_absent(self.held, views)):
                self.held.entity = self.held.entity.but(state="visible", seen_ns=frames.stamp_ns)
                self.held.confidence = 1 - 1 / count if is_shown else _UNSEEN_CONFIDENCE
                self.held.read(Proposition.of("held_by", self.held.id, ARM), frames)

    def _close(self, tracks: Sequence[Track], posture: Posture, opening_m: float) -> None:
        """Take the thing that fits the fingers' width. Of several gripped at once, the largest is held."""
        grips = [grip for track in tracks if (grip := self._grip_on(track, posture, opening_m))]
        width_m = posture.gripper_width_m
        slack_m = max(_WIDTH_SLACK_M, _WIDTH_SLACK * width_m)
        alone = [g for g in grips if g.widths_m[0] - slack_m < width_m < g.widths_m[1] + 1.4 * slack_m]
        best = min(
            alone,
            key=lambda grip: (-round(grip.track.entity.position[2], 2), abs(grip.middle_m)),
            default=None,
        )
        level = [
            g for g in grips if not best or g is best or g.track.entity.top_m > posture.tool_to_base[2, 3]
        ]
        together_m = sum(min(grip.widths_m) or WALL_M for grip in level)
        alone_by_m = abs(width_m - min(best.widths_m)) if best else math.inf
        if len(level) > 1 and abs(width_m - together_m) < min(alone_by_m, _WIDTH_SLACK_M):
            largest = max(level, key=lambda grip: grip.track.entity.radius_m)
            self._take(largest.track, tracks, posture.tool_to_base, width_m, [grip.track for grip in level])
        elif best:
            best.track.entity = _squared(best, posture)
            self._take(best.track, tracks, posture.tool_to_base, width_m)

    def _grip_on(self, track: Track, posture: Posture, opening_m: float) -> _Grip | None:
        assert self._gripper
        entity, tool, yaw = track.entity, posture.tool_to_base[:3, 3], yaw_of(posture.tool_to_base)
        tip_z = tool[2] - self._gripper.fingertip_m
        if not entity.position[2] < tool[2] or tip_z > entity.top_m - 0.002:
            return None
        middle = tool[:2] + to_middle(self._gripper, opening_m, yaw)
        if outside_by(entity, middle) > opening_m / 2:
            return None
        footprint, section = section_of(track.points, tip_z)
        across = across_fingers(section, middle, yaw)
        between = across[np.abs(across) < opening_m / 2]
        if not len(between):
            return None
        low, high = float(across.min()), float(across.max())
        swept_m = self._gripper.middle_at(posture.gripper_width_m - opening_m)  # towards a fixed finger
        if entity.is_container and not (low > -opening_m / 2 - WALL_M and high < opening_m / 2 + WALL_M):
            walls = [
                end for end in (low + WALL_M / 2, high - WALL_M / 2) if abs(end) < opening_m / 2 + WALL_M / 2
            ]
            return _Grip(track, walls[0] + swept_m, (0.0, WALL_M)) if walls else None
        # A fruit hides its far side, and may be as deep as it is long and high.
        widest_m = float(
            np.clip(min(max(entity.size[:2]), entity.size[2]), high - low, _DEEPER * (high - low))
        )
        return _Grip(track, (low + high) / 2 + swept_m, (min(footprint.width_m, high - low), widest_m))

    def _take_unseen(self, track: Track, tracks: Sequence[Track], width_m: float) -> None:
        """Take a thing whose grasp was not seen, if one of its grasps fits the fingers' width."""
        assert self._gripper
        grasps = grasps_of(track.entity, track.points, self._gripper)
        fitting = (grasp for grasp in grasps if abs(grasp.width_m - width_m) < _WIDTH_SLACK_M)
        if SHUT_M < width_m < self._gripper.open_width_m - _MOVING_M and (grasp := next(fitting, None)):
            self._take(track, tracks, from_pose(pointing_down(grasp.position, grasp.yaw)), width_m)

    def _take(
        self,
        held: Track,
        tracks: Sequence[Track],
        tool_to_base: Array,
        width_m: float,
        also: Sequence[Track] = (),
    ) -> None:
        base_to_tool = np.linalg.inv(tool_to_base)
        assert self._gripper
        let_go_m = min(
            _LET_GO_M, max(self._gripper.open_width_m - width_m, _MOVING_M) / 2
        )  # they open no wider
        self.held, self._holds_at_m = held, (max(width_m - _WIDTH_SLACK_M, SHUT_M), width_m + let_go_m)
        self._as_taken = replace(held)
        for track in (held, *also, *riders_of(held, tracks)):
            entity = track.entity
            self._load[track] = (base_to_tool @ [*entity.position, 1.0], entity.yaw - yaw_of(tool_to_base))
        held.forget()
        held.bearer_id = None

    def _carry(self, posture: Posture, now_ns: int) -> None:
        for track, (position, yaw) in self._load.items():
            track.loosen(vector((posture.tool_to_base @ position)[:3]))
            track.entity = track.entity.but(yaw=yaw + yaw_of(posture.tool_to_base))
            track.handled, track.vacated = True, False
        if self._load:
            self._path.append((now_ns, posture.tool_to_base[:3, 3]))
        while self._path and not 0 <= now_ns - self._path[0][0] < _PATH_NS:
            self._path.popleft()


def _squared(grip: _Grip, posture: Posture) -> Entity:
    """Return the entity as the closing fingers leave it: between them, and with a side along them."""
    entity, yaw = grip.track.entity, yaw_of(posture.tool_to_base)
    x, y = entity.position[:2] - turned(np.array([0.0, grip.middle_m]), yaw)
    askew = (entity.yaw - yaw + math.pi / 4) % (math.pi / 2) - math.pi / 4
    return entity.but(position=(x, y, entity.position[2]), yaw=entity.yaw - askew * (not entity.is_container))


def _count(entity: Entity, view: View, tool: Array, reach_m: float) -> int:
    """Return how many points near the tool look like the entity."""
    pixels = np.flatnonzero(view.raised & (np.abs(view.z - np.float32(tool[2])) < reach_m))
    near = pixels[(np.abs(view.points(pixels)[:2] - tool[:2, None]) < reach_m).all(axis=0)]
    return int(resembles(entity.appearance, view.tones[near[:400]]).sum())
