"""The current views: how pictures are sized for the model, and what its points in them mean."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robomem.models import BadReplyError, Picture
from robomem.records import Frame, FrameSet, Vector
from robomem.robot.pinhole import pixel_of, point_at
from robomem.skills.parameters import Pixel

_THOUSAND = (1000, 1000)


@dataclass(frozen=True)
class Views:
    frames: FrameSet
    width_px: int
    thousandths: bool

    @property
    def lead(self) -> Frame:
        return self.frames.frames[0]

    def picture(self, rgb: NDArray[np.uint8]) -> Picture:
        return Picture.of(rgb, self.size_shown(rgb)[0])

    def size_shown(self, rgb: NDArray[np.uint8]) -> tuple[int, int]:
        """A crop keeps the scale of the lead camera's whole picture."""
        rows, columns = rgb.shape[:2]
        scale = self.width_px / max(columns, self.lead.rgb.shape[1])
        width = max(round(columns * scale), 1)
        return width, max(round(rows * width / columns), 1)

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

    def lacks_depth(self, point: Pixel) -> bool:
        """Its camera measures none, so the point falls on the table."""
        return any(
            f.camera == (point.view or self.lead.camera) and not f.has_depth for f in self.frames.frames
        )

    def _extent(self, frame: Frame) -> tuple[int, int]:
        return _THOUSAND if self.thousandths else self.size_shown(frame.rgb)
