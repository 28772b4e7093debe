"""Takes a small shake out of a fixed colour camera's pictures, and tells when the camera has moved."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError
from robomem.records import Frame
from robomem.robot.pinhole import has_same_view
from robomem.robot.transforms import Array

_WIDTH_PX = 320  # pictures are thinned to about this; the next lengths are in its pixels
_IN_PLACE_PX, _FIT_PX, _SHAKE_PX = 0.6, 1.0, 12.0
_MOST, _FEWEST = 100, 8  # corners
_FAINTEST = 1e-4  # OpenCV's measure of a corner
_SPREAD = 0.45  # of each side; corners that span less may all be on things that move
_STAYING = 0.1  # the share of the corners that shows that the camera has kept still
_LOST = 0.1  # and with fewer of them found at all, it shows another scene
_DETAIL_LEVELS, _CELLS = 6, (6, 5)
_BETTER = 0.95  # a motion of the camera must lessen the misfit to this share
_DARK_LEVEL = 30  # of 255
_LASTING_NS = 300_000_000
_UNCHANGED = np.eye(2, 3)


class CameraMovedError(RobomemError):
    """A camera that must stand still has moved."""


class Steadier:
    """Follows one camera, by the corners of its first picture."""

    def __init__(self) -> None:
        self.fault = ""
        self._first: Frame | None = None
        self._grey = np.empty((0, 0), np.uint8)
        self._corners = np.empty((0, 2), np.float32)
        self._warp: Array = _UNCHANGED
        self._steady_ns = 0
        self._dark_level: float | None = None  # of the last picture before the first that counts

    def steadied(self, frame: Frame) -> Frame | None:
        """Return the frame as the camera would have taken it at first, or None if it has moved too far."""
        stride = max(round(frame.rgb.shape[1] / _WIDTH_PX), 1)
        size = (frame.rgb.shape[1] // stride, frame.rgb.shape[0] // stride)
        small = cv2.resize(frame.rgb, size, interpolation=cv2.INTER_LINEAR)
        if not self._first and self._is_fading_in(small):
            return None
        grey = _detail_of(np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8))
        if not (self._first and has_same_view(frame, self._first)):
            self._first, self._grey, self._corners, self._warp = frame, grey, _corners_of(grey), _UNCHANGED
        elif (warp := self._warp_to(grey)) is None:
            if abs(frame.stamp_ns - self._steady_ns) >= _LASTING_NS:
                self.fault = (
                    f"camera '{frame.camera}' has moved, or is covered; it must stand where it first did"
                )
            return None
        else:
            self._warp = warp
        self.fault, self._steady_ns = "", frame.stamp_ns
        if self._warp is _UNCHANGED:
            return frame
        flags, border = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        rgb = cv2.warpAffine(
            frame.rgb, self._warp * (1, 1, stride), frame.rgb.shape[1::-1], None, flags, border
        )
        return replace(frame, rgb=np.asarray(rgb, np.uint8))

    def _is_fading_in(self, rgb: cv2.typing.MatLike) -> bool:
        """Whether the pictures began in the dark and are still getting brighter, as a film's often do."""
        before, self._dark_level = self._dark_level, float(np.quantile(np.asarray(rgb)[::4, ::4], 0.99))
        return self._dark_level < _DARK_LEVEL or (before is not None and self._dark_level > 1.02 * before)

    def _warp_to(self, grey: NDArray[np.uint8]) -> Array | None:
        """Return the motion from the first picture to this one, or None if that is more than a shake."""
        corners = self._corners
        if not _are_spread(corners, grey.shape):
            return _UNCHANGED
        there = cv2.calcOpticalFlowPyrLK(
            self._grey, grey, corners, corners.copy(), winSize=(11, 11), maxLevel=2
        )[0]
        is_in_place = np.hypot(*(there - corners).T) < _IN_PLACE_PX
        if is_in_place.sum() >= _STAYING * len(corners) + 2:
            return _UNCHANGED
        warp, fits = cv2.estimateAffinePartial2D(corners, there, ransacReprojThreshold=_FIT_PX)
        agreeing = corners[:0] if warp is None else corners[fits[:, 0] > 0]
        if len(agreeing) < _LOST * len(corners) + 3:
            is_other_scene = len(corners) > _MOST / 3 and _has_changed_all_over(self._grey, grey)
            return None if self.fault or is_other_scene else self._warp
        if not _are_spread(agreeing, grey.shape):
            return None if self.fault else self._warp
        back = cv2.warpAffine(grey, warp, grey.shape[::-1], None, cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)
        if _misfit(back, self._grey) > _BETTER * _misfit(grey, self._grey):  # only things have moved
            return _UNCHANGED
        moved_px = np.hypot(*(agreeing @ warp[:, :2].T + warp[:, 2] - agreeing).T).max()
        return None if moved_px > _SHAKE_PX else _UNCHANGED if moved_px < _IN_PLACE_PX else np.asarray(warp)


def _detail_of(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the picture less its local mean, which a change of exposure alters little."""
    fine, coarse = cv2.GaussianBlur(grey, (5, 5), 0), cv2.blur(grey, (15, 15))
    return np.asarray(cv2.addWeighted(fine, 1, coarse, -1, 128), np.uint8)


def _has_changed_all_over(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> bool:
    """Whether most of the picture has changed, and nearly all that had any detail. Things change less."""
    masks = (cv2.absdiff(first, other) > _DETAIL_LEVELS for other in (np.full_like(first, 128), second))
    detailed, changed = (cv2.resize(m * 1.0, _CELLS, interpolation=cv2.INTER_AREA) > 0.03 for m in masks)
    # Faint detail counts as much as bold.
    before, after = (each.clip(126, 130).ravel() - 128.0 for each in (first, second))
    is_unlike = before @ after <= 0.3 * np.linalg.norm(before) * np.linalg.norm(after)
    return bool(changed.mean() > 0.5 and is_unlike and (changed | ~detailed).mean() > 0.9)


def _misfit(first: cv2.typing.MatLike, second: cv2.typing.MatLike) -> float:
    """Return how much two pictures differ. A faint texture counts as much as a bold outline."""
    return float(np.minimum(cv2.absdiff(first, second), 6).mean())


def _corners_of(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    strong = (cv2.cornerMinEigenVal(grey, 7) > _FAINTEST).view(np.uint8)
    corners = cv2.goodFeaturesToTrack(grey, _MOST, 1e-3, grey.shape[1] / 16, mask=strong, blockSize=7)
    return np.asarray(() if corners is None else corners, np.float32).reshape(-1, 2)


def _are_spread(corners: NDArray[np.float32], shape: tuple[int, ...]) -> bool:
    return len(corners) >= _FEWEST and bool(
        (np.ptp(corners, axis=0) > np.multiply(shape[::-1], _SPREAD)).all()
    )
