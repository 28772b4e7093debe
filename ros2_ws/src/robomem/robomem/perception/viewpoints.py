"""Plans where a camera on the hand should go, to see a thing or the unseen parts of the workspace."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from robomem.config import Box
from robomem.geometry import outside_by
from robomem.perception.captures import Capture
from robomem.perception.sensing.health import is_on_hand
from robomem.perception.sensing.view import View
from robomem.perception.tracking.track import Track
from robomem.perception.tracking.tracks import Tracks
from robomem.records import Entity, Frame, Grounding, Pose, Skill
from robomem.robot.kinematics import Kinematics
from robomem.robot.pinhole import project
from robomem.robot.transforms import Array, from_pose, pointing_down

_CELL_M = 0.02
_SMALLEST_GAP = np.ones((2, 2), np.uint8)  # of cells; a thing that a gripper can take shows beside less
_LOWEST_THING_M = 0.02  # a cell is seen if a camera sees down to this height there
_EDGE = 0.06  # of the picture, where a thing would be cut off
_HEIGHTS_M, _CLOSE_HEIGHTS_M = (0.45, 0.3), (0.25, 0.32)  # of the tool over the table
_STEP_M = 0.08
_HEADROOM_M = 0.1
_MAX_VIEWPOINTS = 12


class ViewpointPlanner:
    """Keeps a grid of the workspace's cells that have been seen, and chooses the next best view."""

    def __init__(self, workspace: Box, kinematics: Kinematics) -> None:
        self._kinematics = kinematics
        self._low, self._high = np.array(workspace.min), np.array(workspace.max)
        self._cells = self._grid(_CELL_M)
        self._seen = np.zeros(self._cells.shape[:2], bool)
        self._tried: list[Pose] = []
        self._visited: set[Track] = set()

    def reset(self) -> None:
        """Forget what has been seen, as the scene is about to change."""
        self._seen[:], self._tried = False, []

    def ground(self, entity_id: str, tracks: Tracks, now: Capture) -> Grounding:
        """Return a move that brings the thing into view.

        With an empty id, return a move that shows more of the workspace, and say in the reason what is still
        unseen.
        """
        assert now.posture
        standing, reason = tracks.standing(), ""
        top_m = max((entity.top_m for entity in standing), default=now.table.z_m)
        hand = (now.frames.frames, now.posture.tool_to_base, top_m)
        if entity_id:
            pose = self._measure_closer(tracks[entity_id], tracks.now_ns, *hand)
        else:
            self._add(tracks.views, standing)
            pose, reason = None, _in_words(self._unseen)
            for track in tracks.free:  # a thing of which only a part has shown may be taken for another kind
                if not (pose or track.measured_whole or track.has_moved or track in self._visited):
                    self._visited.add(track)
                    pose = self._measure_closer(track, tracks.now_ns, *hand)
            pose = pose or self._next_viewpoint(*hand)
        return Grounding(skill=Skill(kind="move", waypoints=(pose,)) if pose else None, reason=reason)

    def _add(self, views: Iterable[View], standing: Iterable[Entity]) -> None:
        """Mark the cells that these views show as seen, and those that known things stand on."""
        xy = self._cells.reshape(-1, 2)
        for view in views:
            probes = np.vstack([xy.T, np.full(len(xy), view.table.z_m + _LOWEST_THING_M)])
            self._seen |= (view.gaps(probes) > 0).reshape(self._seen.shape)
        for entity in standing:
            self._seen |= outside_by(entity, self._cells) < _CELL_M

    @property
    def _unseen(self) -> Array:
        """The middles (n, 2) of the cells in which a thing could lie unnoticed."""
        gaps = cv2.erode((~self._seen).astype(np.uint8), _SMALLEST_GAP, borderValue=(0,))
        return np.asarray(self._cells[gaps > 0])

    def _next_viewpoint(self, cameras: Sequence[Frame], tool_to_base: Array, top_m: float) -> Pose | None:
        """Return the tool's pose from which most of the unseen would show, or None if no pose helps."""
        camera, unseen = _on_hand(cameras, tool_to_base), self._unseen
        if not camera or not len(unseen) or len(self._tried) >= _MAX_VIEWPOINTS:
            return None
        points = np.vstack([unseen.T, np.full(len(unseen), self._low[2])])
        poses = [pose for pose in self._poses(_HEIGHTS_M, top_m) if not self._is_tried(pose)]
        shown = [
            np.count_nonzero(_off_centre(camera, tool_to_base, p, points) < 1 - 2 * _EDGE) for p in poses
        ]
        best = self._first_reachable(poses[index] for index in np.argsort(shown)[::-1] if shown[index])
        self._tried += [best] if best else []
        return best

    def _measure_closer(
        self, track: Track, now_ns: int, cameras: Sequence[Frame], tool_to_base: Array, top_m: float
    ) -> Pose | None:
        """Return a pose of the tool that centres the thing in the view, and mark it to be measured again."""
        if not (track.is_present and (camera := _on_hand(cameras, tool_to_base))):
            return None
        poses, point = self._poses(_CLOSE_HEIGHTS_M, top_m), np.array(track.entity.position)[:, None]
        off = [_off_centre(camera, tool_to_base, pose, point)[0] for pose in poses]
        if pose := self._first_reachable(poses[at] for at in np.argsort(off) if off[at] < 1 - 2 * _EDGE):
            track.remeasure_ns, track.remeasure_with, track.measured_whole = now_ns, camera.camera, False
        return pose

    def _poses(self, heights_m: Iterable[float], top_m: float) -> list[Pose]:
        """Return poses over the workspace that point down, well above `top_m`."""
        levels = {max(self._low[2] + height_m, top_m + _HEADROOM_M) for height_m in heights_m}
        return [
            pointing_down((x, y, z), math.atan2(y, x))
            for z in sorted(levels)
            if z < self._high[2]
            for x, y in self._grid(_STEP_M).reshape(-1, 2)
        ]

    def _is_tried(self, pose: Pose) -> bool:
        return any(math.dist(pose.position, tried.position) < 1.5 * _STEP_M for tried in self._tried)

    def _first_reachable(self, poses: Iterable[Pose]) -> Pose | None:
        home = self._kinematics.home
        return next(
            (pose for pose in poses if self._kinematics.solve(from_pose(pose), home) is not None), None
        )

    def _grid(self, step_m: float) -> Array:
        axes = [np.arange(self._low[axis] + step_m / 2, self._high[axis], step_m) for axis in (0, 1)]
        return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def _in_words(unseen: Array) -> str:
    if not len(unseen):
        return ""
    x, y = unseen[np.hypot(*(unseen - np.median(unseen, axis=0)).T).argmin()]
    return (
        f"no camera has seen a part of the workspace, as at x {x:.2f}, y {y:.2f} m; confirm that nothing "
        "lies there, or make robot.workspace smaller"
    )


def _on_hand(cameras: Sequence[Frame], tool_to_base: Array) -> Frame | None:
    has_depth = any(frame.has_depth for frame in cameras)  # then the others are not read
    return next(
        (frame for frame in cameras if frame.has_depth == has_depth and is_on_hand(frame, tool_to_base)), None
    )


def _off_centre(camera: Frame, tool_to_base: Array, pose: Pose, points: Array) -> Array:
    """Return where the points (3, n) would show with the tool at `pose`: 0 in the middle, 1 at an edge."""
    camera_to_base = from_pose(pose) @ np.linalg.inv(tool_to_base) @ camera.camera_to_base
    half = np.array(camera.depth_m.shape[::-1])[:, None] / 2
    return np.asarray(
        np.abs(project(replace(camera, camera_to_base=camera_to_base), points) / half - 1).max(axis=0)
    )
