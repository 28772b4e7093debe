"""The current views: how pictures are sized for the model, and what its points in them mean."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robomem.models import BadReplyError, Picture
from robomem.records import Frame, FrameSet, Vector
from robomem.robot.pinhole import pixel_of, point_at, project
from robomem.skills.parameters import Pixel

_THOUSAND = (1000, 1000)
_STEP_M = 0.01


@dataclass(frozen=True)
class Views:
    frames: FrameSet
    width_px: int
    thousandths: bool

    @property
    def lead(self) -> Frame:
        return self.frames.frames[0]

    def picture(self, rgb: NDArray[np.uint8]) -> Picture:
        """Return a recorded frame, never enlarged. A crop keeps the scale of the lead camera's picture."""
        scale = min(self.width_px / max(rgb.shape[1], self.lead.rgb.shape[1]), 1)
        return Picture.of(rgb, max(round(rgb.shape[1] * scale), 1))

    def current(self, frame: Frame) -> Picture:
        return Picture.of(frame.rgb, self._size_shown(frame)[0])

    def bearings(self, table_z_m: float) -> str:
        """Say which way the robot's axes run in the lead view, and how long one unit is at its middle."""
        to_base = self.lead.camera_to_base
        if to_base[2, 2] >= 0:  # it does not look down
            return ""
        middle = to_base[:3, 3] + to_base[:3, 2] * (table_z_m - to_base[2, 3]) / to_base[2, 2]
        at, *ends = project(self.lead, middle[:, None] + _STEP_M * np.eye(3, k=1)).T
        ways = [
            ("right" if across > 0 else "left") if abs(across) > abs(down) else "down" if down > 0 else "up"
            for across, down in ends - at
        ]
        pixel_m = float(np.linalg.norm(middle - to_base[:3, 3])) / self.lead.intrinsics[0]
        unit_m = pixel_m * self.lead.rgb.shape[1] / self._extent(self.lead)[0]
        return (
            f"In the {self.lead.camera} view the robot's x runs {ways[0]} and its y runs {ways[1]}, and a "
            f"step of 10 across the middle is {unit_m * 1000:.1f} cm."
        )

    def point_of(self, position: Vector) -> tuple[float, float] | None:
        """Where the lead view shows a position, in the model's units."""
        if not (pixel := pixel_of(self.lead, position)):
            return None
        (width, height), (rows, columns) = self._extent(self.lead), self.lead.rgb.shape[:2]
        return (pixel[0] + 0.5) * width / columns, (pixel[1] + 0.5) * height / rows

    def position_of(self, point: Pixel) -> Vector:
        """The surface under the model's point, in the robot's base frame."""
        by_name = {frame.camera: frame for frame in self.frames.frames}
        if not (frame := by_name.get(point.view or self.lead.camera)):
            raise BadReplyError(f"there is no view '{point.view:.40}'; point in {' or '.join(by_name)}")
        (width, height), (rows, columns) = self._extent(frame), frame.rgb.shape[:2]
        where = f"the point {point.x:g}, {point.y:g}"
        if not (0 <= point.x < width and 0 <= point.y < height):
            raise BadReplyError(f"{where} is outside the {frame.camera} view, which is {width} by {height}")
        pixel = (float(int(point.x * columns / width)), float(int(point.y * rows / height)))
        if not (position := point_at(frame, pixel)):
            raise BadReplyError(
                f"{where} has no depth in the {frame.camera} view; choose another point or view"
            )
        return position

    def without_depth(self, point: Pixel) -> Frame | None:
        """Return the point's frame if that measures no depth, so that the point falls on the table."""
        camera = point.view or self.lead.camera
        return next((f for f in self.frames.frames if f.camera == camera and not f.has_depth), None)

    def _extent(self, frame: Frame) -> tuple[int, int]:
        return _THOUSAND if self.thousandths else self._size_shown(frame)

    def _size_shown(self, frame: Frame) -> tuple[int, int]:
        """Return the size at which a frame is sent. Only the lead view is enlarged, for finer pointing."""
        rows, columns = frame.rgb.shape[:2]
        width = self.width_px if frame is self.lead else min(self.width_px, columns)
        return width, max(round(rows * width / columns), 1)
