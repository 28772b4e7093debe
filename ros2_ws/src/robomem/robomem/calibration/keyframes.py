"""Chooses the keyframes to calibrate from: a few, in very different poses of the arm, with little motion."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist, squareform

from robomem.records import SECOND_NS, Frame, FrameSet

_KEPT = 20
_SAME_POSE_RAD = 0.1
_WIDEST_PX = 480


@dataclass(frozen=True, eq=False)
class Keyframe:
    """What the cameras saw of one pose of the arm."""

    frames: Mapping[str, Frame]  # by camera
    stamp_ns: int  # of the joints
    joints: Mapping[str, float]
    speeds: Mapping[str, float]  # of the joints, per second

    @classmethod
    def of(cls, frames: FrameSet, speeds: Mapping[str, float]) -> "Keyframe":
        reduced = {frame.camera: _reduced(frame) for frame in frames.frames}
        return cls(reduced, frames.stamp_ns, frames.joints, speeds)

    @property
    def speed(self) -> float:
        return math.hypot(*self.speeds.values())

    def joints_for(self, camera: str, delay_s: float) -> dict[str, float]:
        """Return the joints at the time of a camera's picture, if that is stamped `delay_s` late."""
        ahead_s = (self.frames[camera].stamp_ns - self.stamp_ns) / SECOND_NS - delay_s
        return {name: at + self.speeds.get(name, 0.0) * ahead_s for name, at in self.joints.items()}


class KeyframeSelector:
    """Keeps a bounded number of keyframes from a stream of frame sets of any length."""

    def __init__(self, joints: Sequence[str]) -> None:
        self._names = joints
        self._recent: deque[FrameSet] = deque(maxlen=2)  # the last still lacks a successor to time it by
        self._kept: list[Keyframe] = []

    def add(self, frames: FrameSet) -> None:
        if self._recent and frames.stamp_ns == self._recent[-1].stamp_ns:
            return
        if self._recent:
            self._kept = self._with(_keyframe(self._recent[0], self._recent[-1], frames))
        self._recent.append(frames)

    def keyframes(self) -> list[Keyframe]:
        return (
            self._with(_keyframe(self._recent[0], self._recent[-1], self._recent[-1])) if self._recent else []
        )

    def _with(self, keyframe: Keyframe) -> list[Keyframe]:
        """Add a keyframe. If there is no room for both of the two most alike, drop the worse."""
        keyframes = [*self._kept, keyframe]
        apart = squareform(pdist([[each.joints[name] for name in self._names] for each in keyframes]))
        np.fill_diagonal(apart, math.inf)
        if len(keyframes) > _KEPT or apart.min() < _SAME_POSE_RAD:
            older, newer = (keyframes[index] for index in divmod(int(apart.argmin()), len(keyframes)))
            # Were any gain enough, a slow arm would drag one keyframe along its whole way.
            is_better = (-len(newer.frames), 2 * newer.speed) < (-len(older.frames), older.speed)
            keyframes.remove(older if is_better else newer)
        return keyframes


def _keyframe(before: FrameSet, frames: FrameSet, after: FrameSet) -> Keyframe:
    span_s = (after.stamp_ns - before.stamp_ns) / SECOND_NS
    names = before.joints.keys() & after.joints.keys() if span_s > 0 else ()
    return Keyframe.of(frames, {name: (after.joints[name] - before.joints[name]) / span_s for name in names})


def _reduced(frame: Frame) -> Frame:
    stride = math.ceil(frame.depth_m.shape[1] / _WIDEST_PX)
    fx, fy, cx, cy = (value / stride for value in frame.intrinsics)
    rgb, depth_m = frame.rgb[::stride, ::stride].copy(), frame.depth_m[::stride, ::stride].copy()
    return replace(frame, rgb=rgb, depth_m=depth_m, intrinsics=(fx, fy, cx, cy))
