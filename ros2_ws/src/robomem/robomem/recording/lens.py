"""Takes the lens distortion out of pictures, so that the rest of the stack can use a pinhole model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError

_COEFFICIENTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}


@dataclass(frozen=True)
class Lens:
    """A camera's intrinsics and distortion, at one image size."""

    size: tuple[int, int]  # width, height
    intrinsics: tuple[float, float, float, float]  # fx, fy, cx, cy; the same with and without distortion
    model: str = "plumb_bob"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if (
            min(*self.size, *self.intrinsics[:2]) <= 0
            or not np.isfinite([*self.intrinsics, *self.distortion]).all()
        ):
            raise RobomemError("its CameraInfo holds no calibration; calibrate it with camera_calibration")
        if any(self.distortion) and len(self.distortion) not in _COEFFICIENTS.get(self.model, ()):
            raise RobomemError(
                f"cannot undo '{self.model}' distortion with {len(self.distortion)} coefficients; "
                "use the rectified image, and set `rectified: true`"
            )

    def resized(self, size: tuple[int, int]) -> "Lens":
        """Return the lens for pictures that were binned or scaled to this size after the calibration."""
        if not same_shape(size, self.size):
            raise RobomemError(
                "its images are {}x{}, but it was calibrated at {}x{}; ".format(*size, *self.size)
                + "set info_topic to the colour image's own CameraInfo"
            )
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        fx, fy, cx, cy = self.intrinsics
        intrinsics = (fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)
        return Lens(size, intrinsics, self.model, self.distortion)

    def undistorted(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Remove the distortion from a picture. Depth is not interpolated, as that would invent surfaces."""
        if not any(self.distortion):
            return picture
        return cv2.remap(picture, *self._maps, cv2.INTER_LINEAR if picture.ndim == 3 else cv2.INTER_NEAREST)

    @cached_property
    def _maps(self) -> tuple[Any, Any]:
        fx, fy, cx, cy = self.intrinsics
        matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        model: Any = cv2.fisheye if self.model == "equidistant" else cv2
        return model.initUndistortRectifyMap(
            matrix, np.array(self.distortion), np.eye(3), matrix, self.size, cv2.CV_32FC1
        )


def same_shape(first: tuple[int, int], second: tuple[int, int]) -> bool:
    """Whether two image sizes have the same aspect ratio."""
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) < 0.02
