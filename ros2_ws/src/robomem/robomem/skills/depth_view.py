"""What a skill's monitor may read of a camera's view."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from robomem.records import Frame


class _TablePlane(Protocol):
    @property
    def z_m(self) -> float: ...


class DepthView(Protocol):
    """One camera's depth and masks, as flat arrays with one value for each pixel that is kept."""

    frame: Frame
    depth: NDArray[np.float32]  # 0 where there is no reading
    z: NDArray[np.float32]  # in the base frame
    matter: NDArray[np.bool_]  # on the table, and no part of the robot
    robot: NDArray[np.bool_]

    @property
    def table(self) -> _TablePlane: ...

    def points(self, pixels: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return the points (3, n) that the pixels show, in the base frame."""
