"""What a camera shows after a knock or in another light, made from what it would have shown."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from robomem_sim.world import RenderedView

LAMPLIGHT = (1.15, 0.9, 0.6)  # gains, for a camera whose white balance stays at daylight


def turned(view: RenderedView, rotation_rad: Sequence[float]) -> RenderedView:
    """Turn the camera by a rotation vector in its optical frame. Its pose stays as it was calibrated."""
    (fx, fy, cx, cy), (height, width) = view.intrinsics, view.depth_mm.shape
    lens = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    to_old = lens @ cv2.Rodrigues(np.array(rotation_rad, float))[0] @ np.linalg.inv(lens)
    size, inverse = (width, height), cv2.WARP_INVERSE_MAP
    rgb = cv2.warpPerspective(
        view.rgb, to_old, size, flags=inverse | cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    depth_mm = cv2.warpPerspective(view.depth_mm, to_old, size, flags=inverse | cv2.INTER_NEAREST)
    stretch = to_old[2, 0] * np.arange(width) + to_old[2, 1] * np.arange(height)[:, None] + to_old[2, 2]
    return replace(
        view, rgb=np.asarray(rgb, np.uint8), depth_mm=np.rint(depth_mm / stretch).astype(np.uint16)
    )


def tinted(view: RenderedView, gains: Sequence[float]) -> RenderedView:
    return replace(view, rgb=np.asarray(cv2.transform(view.rgb, np.diag(gains)), np.uint8))
