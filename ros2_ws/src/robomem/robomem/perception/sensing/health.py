"""Detects a camera that is frozen or has been bumped, and withholds its frames."""

import math
from dataclasses import replace

from robomem.perception.sensing.frozen import FreezeDetector
from robomem.perception.sensing.landmarks import CameraLocator
from robomem.perception.sensing.survey import MAX_TILT_DEG
from robomem.perception.sensing.tilt import TiltMeter
from robomem.records import Frame, FrameSet
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view
from robomem.robot.transforms import Array

_LASTING_NS = 300_000_000  # a driver may repeat a frame, and a mount may shake
_MAX_TURN_RAD = 0.01  # 1 cm at 1 m
_ON_HAND_M = 0.25  # from the tool
_MEND = "put it back, or calibrate it and restart the stack"


class CameraHealth:
    """Checks each camera's frames before they are used, and reports the first lasting fault."""

    def __init__(self, table_z_m: float) -> None:
        self._table_z_m = table_z_m
        self._cameras: dict[str, _CameraCheck] = {}
        self.fault = ""  # of the first camera whose frames have been wrong for a while
        self.is_in_doubt = False  # a frame of the last set was withheld

    def trusted(self, frames: FrameSet, posture: Posture) -> FrameSet | None:
        """Return the set without the frames that fail their checks, or None if the first camera's fails."""
        for frame in frames.frames:
            if frame.camera not in self._cameras:
                self._cameras[frame.camera] = _CameraCheck(
                    self._table_z_m, on_hand=is_on_hand(frame, posture.tool_to_base)
                )
            self._cameras[frame.camera].check(frame, posture)
        checks = [self._cameras[frame.camera] for frame in frames.frames]
        right = tuple(frame for frame, each in zip(frames.frames, checks, strict=True) if not each.doubt)
        self.fault = next((each.fault for each in checks if each.fault), "")
        self.is_in_doubt = len(right) < len(checks)
        if checks[0].doubt:
            return None
        return replace(frames, frames=right) if self.is_in_doubt else frames


class _CameraCheck:
    """Checks one camera. A doubt becomes a fault once it has lasted, and keeps its message until it ends."""

    def __init__(self, table_z_m: float, *, on_hand: bool) -> None:
        self.doubt = self.fault = ""
        self._checked_ns = self._doubted_ns = -1
        self._color, self._depth = FreezeDetector(is_depth=False), FreezeDetector(is_depth=True)
        self._tilt, self._locator = TiltMeter(table_z_m), CameraLocator(table_z_m)
        self._tilt_rad = self._turn_rad = 0.0  # as last measured
        self._last: Frame | None = None
        self._was_moving, self._is_mobile = False, on_hand

    def check(self, frame: Frame, posture: Posture) -> None:
        if frame.stamp_ns == self._checked_ns:
            return
        self._checked_ns = frame.stamp_ns
        doubt = self._freeze(frame, posture) or self._bump(frame, posture)
        if not self.doubt:
            self._doubted_ns = frame.stamp_ns
        has_lasted = doubt and abs(frame.stamp_ns - self._doubted_ns) >= _LASTING_NS
        self.doubt = doubt
        self.fault = (self.fault or f"camera '{frame.camera}' {doubt}") if has_lasted else ""

    def _freeze(self, frame: Frame, posture: Posture) -> str:
        color = self._color.is_frozen(frame, posture, is_mobile=self._is_mobile)
        depth = frame.has_depth and self._depth.is_frozen(frame, posture, is_mobile=self._is_mobile)
        what = "picture" if color and depth else "colour picture" if color else "depth picture"
        return (
            f"is frozen: it repeats one {what} under new stamps; restart its driver" if color or depth else ""
        )

    def _bump(self, frame: Frame, posture: Posture) -> str:
        """Return a message if the camera has moved from its calibration, or else "".

        A camera that is meant to move is judged by the table's tilt alone, and only at rest.
        """
        is_moving = self._last is not None and not has_same_view(frame, self._last)
        self._is_mobile |= is_moving and self._was_moving  # a pose that is corrected changes once
        self._last, self._was_moving = frame, is_moving
        if is_moving:
            self._tilt.forget()
        if not frame.has_depth:
            return ""
        if not (is_moving and self._is_mobile) and (tilt_rad := self._tilt.tilt_rad(frame)) is not None:
            self._tilt_rad = tilt_rad
        if not self._is_mobile and (pose := self._locator.locate(frame)) is not None:
            self._turn_rad = self._locator.angle_between(pose, frame.camera_to_base)
        elif is_moving:  # the new pose may be right
            self._turn_rad = 0.0
        if self._tilt_rad > math.radians(MAX_TILT_DEG) or self._turn_rad > _MAX_TURN_RAD:
            off_deg = math.degrees(max(self._tilt_rad, self._turn_rad))
            return f"has moved: it looks {off_deg:.1f} degrees away from its calibration; {_MEND}"
        if not self._is_mobile:
            self._locator.accept(frame, posture)
        return ""


def is_on_hand(frame: Frame, tool_to_base: Array) -> bool:
    """Whether the camera is so near to the tool that the arm must be carrying it."""
    return math.dist(frame.camera_to_base[:3, 3], tool_to_base[:3, 3]) < _ON_HAND_M
