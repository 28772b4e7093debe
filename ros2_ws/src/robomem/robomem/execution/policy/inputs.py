"""The robot's images and state, in a policy's own keys and units."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.config.policy import GRIPPER, JOINTS, PolicyMapping
from robomem.execution.fault import SkillFaultError
from robomem.records import Frame, SkillError, Vector
from robomem.robot.pinhole import pixel_of
from robomem.robot.transforms import Array

_BLACK_SIZE = (224, 224)


def image_input(mapping: PolicyMapping, rgb: NDArray[np.uint8] | None) -> NDArray[np.uint8]:
    """Return an image at the policy's size, scaled to fit between black bars. With no image, all is black."""
    if rgb is not None and mapping.image_size is None:
        return rgb
    size = mapping.image_size or _BLACK_SIZE
    padded = np.zeros((*size, 3), np.uint8)
    if rgb is not None:
        (rows, columns), (top, left) = _fit(rgb, size)
        method = cv2.INTER_AREA if rows < len(rgb) else cv2.INTER_LINEAR
        padded[top : top + rows, left : left + columns] = cv2.resize(
            rgb, (columns, rows), interpolation=method
        )
    return padded


def point_input(mapping: PolicyMapping, frame: Frame, point_in_base: Vector) -> tuple[int, int] | None:
    """The point's row and column in the image as it is sent; None if it is not in it."""
    if (pixel := pixel_of(frame, point_in_base)) is None:
        return None
    height, width = frame.rgb.shape[:2]
    (rows, columns), (top, left) = _fit(frame.rgb, mapping.image_size or (height, width))
    return top + int((pixel[1] + 0.5) / height * rows), left + int((pixel[0] + 0.5) / width * columns)


def state_input(
    mapping: PolicyMapping, q: Array, opening: float, positions: Mapping[str, float]
) -> dict[str, NDArray[np.float32]]:
    """Return the robot's state under the policy's keys.

    `opening` runs from 0 (closed) to 1; `positions` are all the joints that the driver reports.
    """
    scale = mapping.gripper_state
    known = {name: [position] for name, position in positions.items()}
    known[JOINTS] = (q / mapping.joint_unit_rad).tolist()
    known[GRIPPER] = [scale.closed + min(max(opening, 0.0), 1.0) * (scale.open - scale.closed)]
    state = {}
    for key, layout in mapping.state.items():
        if unknown := [item for item in layout if isinstance(item, str) and item not in known]:
            raise SkillFaultError(
                SkillError.UNSUPPORTED,
                f"policy.mapping.state names '{unknown[0]}'; choose from {', '.join(known)}",
            )
        values = [known[item] if isinstance(item, str) else [item] for item in layout]
        state[key] = np.concatenate(values).astype(np.float32)
    return state


def _fit(rgb: NDArray[np.uint8], size: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
    """The scaled image's size and its top left corner, rounded as openpi rounds them."""
    ratio = max(rgb.shape[0] / size[0], rgb.shape[1] / size[1])
    rows, columns = (max(int(side / ratio), 1) for side in rgb.shape[:2])
    return (rows, columns), ((size[0] - rows) // 2, (size[1] - columns) // 2)
