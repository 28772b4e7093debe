"""A view from a camera that measures no depth. Matter is what differs from the background."""

import itertools
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.sensing.background import Background
from robomem.perception.sensing.table import Table
from robomem.perception.sensing.tones import Tones, likeness, tones_of
from robomem.perception.sensing.view import BareTable, Mask, Pixels, View
from robomem.records import Frame
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view
from robomem.robot.transforms import Array

_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_EDGES = np.array([(a, b) for a, b in itertools.combinations(range(8), 2) if (a ^ b).bit_count() == 1])
_NEAREST_M = 0.005  # to the lens
_OVERHANG_M = 0.1
_SHIFT = 4  # bits of a pixel's fraction, in OpenCV's drawing


class Silhouette:
    """The convex hull of some columns and rows (n, 2)."""

    def __init__(self, pixels: Array) -> None:
        self._hull = cv2.convexHull((pixels * (1 << _SHIFT)).round().astype(np.int32))
        left, top, width, height = cv2.boundingRect(self._hull)
        self.box = (
            left >> _SHIFT,
            top >> _SHIFT,
            ((left + width) >> _SHIFT) + 2,
            ((top + height) >> _SHIFT) + 2,
        )

    @property
    def area_px(self) -> float:
        return cv2.contourArea(self._hull) / (1 << 2 * _SHIFT)

    def draw(self, mask: NDArray[np.uint8], origin: tuple[int, int] = (0, 0), wider_px: int = 0) -> None:
        """Set its pixels to 1, in a mask whose first pixel is at `origin`."""
        hull = self._hull - np.array((origin[0] << _SHIFT, origin[1] << _SHIFT), np.int32)
        cv2.fillConvexPoly(mask, hull, (1,), cv2.LINE_8, _SHIFT)
        if wider_px:
            cv2.polylines(mask, [hull], True, (1,), 2 * wider_px, cv2.LINE_8, _SHIFT)


class ColorView(View):
    """Its depth is the table's where that shows, and has no reading on matter until `put` gives it one."""

    _narrowest_px = 300

    def __init__(self, frame: Frame, table: Table, posture: Posture | None, last: View | None = None) -> None:
        known = last if isinstance(last, ColorView) and last.frame.rgb.shape == frame.rgb.shape else None
        self._posture, self._known = posture, known
        self.silhouettes: dict[object, Silhouette] = {}  # a cache, by what casts them
        super().__init__(frame, table, posture, known)
        self._known = None

    def pixels_of(self, points: Array) -> Array:
        """Return the columns and rows (..., 2) at which points (..., 3) show."""
        scaled = points @ self.projection[:, :3].T + self.projection[:, 3]
        return np.asarray(scaled[..., :2] / np.maximum(scaled[..., 2:], _NEAREST_M)).clip(-4000, 4000)

    def point_at(self, pixel: Array, z_m: float) -> Array:
        """Return the point at this height that shows at a pixel (2)."""
        ray = np.linalg.solve(self.projection[:, :3], [*pixel, 1.0])
        origin = self.frame.camera_to_base[:3, 3]
        return np.asarray(origin + ray * (z_m - origin[2]) / min(ray[2], -1e-3))

    def likeness_to(self, appearance: tuple[float, ...], pixels: Pixels) -> NDArray[np.float32]:
        """Return how like one of these tones each pixel is: over 0 only for matter of that colour."""
        values, is_matter = np.full(pixels.shape, -1, np.float32), self.matter.take(pixels)
        tones = self.tones.take(pixels[is_matter], axis=0)
        values[is_matter] = likeness(distinct_tones(appearance), tones, self.bare.tone) if appearance else 0.1
        return values

    @cached_property
    def edges(self) -> NDArray[np.uint8]:
        """By how many levels the colour changes around each pixel."""
        red, green, blue = cv2.split(
            cv2.morphologyEx(self.rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        )
        return np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8).ravel()

    def put(self, pixels: Pixels, z_m: float) -> None:
        """Give pixels the depth of this height."""
        self.depth[pixels] = ((z_m - self._levelled[2, 3]) / np.minimum(self._rise[pixels], -1e-3)).clip(0)
        self.z[pixels], self.raised[pixels] = z_m, True

    def _measure_table(self, last: BareTable | None) -> None:
        frame, known = self.frame, self._known
        fx, fy, cx, cy = np.divide(frame.intrinsics, self.stride)
        self.projection: Array = (
            np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]) @ np.linalg.inv(frame.camera_to_base)[:3]
        )
        has_moved = not (known and has_same_view(frame, known.frame))
        if has_moved or not known:
            everywhere = self.points(np.arange(len(self.depth)))
            self._near_table: Mask = self.table.holds(everywhere, _OVERHANG_M) & (self.depth > 0)
        else:
            self._near_table = known._near_table
        is_posed_alike = (
            known
            and known._posture
            and self._posture
            and not has_moved
            and np.allclose(known._posture.boxes_to_base, self._posture.boxes_to_base, rtol=0, atol=1e-4)
        )
        self._behind_robot: Mask = known._behind_robot if known and is_posed_alike else self._robot_mask()
        if known and known.shape == self.shape:
            self.background: Background = (known.background.moved() if has_moved else known.background).relit(
                self.rgb
            )
        else:
            self.background = Background.of(
                self.rgb, (self._near_table & ~self._behind_robot).reshape(self.shape)
            )
        is_bare, levels = self.background.compare(self.rgb)
        self.is_bare: Mask = is_bare.ravel()
        self.contrast: NDArray[np.uint8] = levels.ravel()  # to the background
        gains = self.background.gains
        hue = gains / np.exp(np.log(gains).mean())
        table_rgb = (self.background.first_rgb - 1) * hue / gains
        tone = tones_of(table_rgb.round().clip(0, 255).astype(np.uint8)[None, None])[0, 0]
        self.bare = BareTable(tone, noise_m=0.0, gains=hue if np.abs(hue - 1).max() > 0.03 else None)

    def _find_matter(self, posture: Posture | None) -> None:
        self.robot = self._behind_robot & ~self.is_bare
        self.matter = self.tinted = self._near_table & ~self.is_bare & ~self.robot
        self.raised = np.zeros_like(self.matter)
        self.depth = self.depth * self.is_bare

    def _robot_mask(self) -> Mask:
        """Return the pixels that the boxes around the robot's links cover."""
        mask, posture = np.zeros(self.shape, np.uint8), self._posture
        if posture:
            local = _CORNERS * posture.half_sizes[:, None]
            corners = (
                local @ posture.boxes_to_base[:, :3, :3].swapaxes(1, 2)
                + posture.boxes_to_base[:, None, :3, 3]
            )
            # Each edge is cut where it passes the lens.
            ends = corners[:, np.vstack([_EDGES, _EDGES[:, ::-1]])]
            ahead_m = ends @ self.projection[2, :3] + self.projection[2, 3] - _NEAREST_M
            share = (-ahead_m[..., 0]).clip(0) / np.maximum(ahead_m[..., 1] - ahead_m[..., 0], 1e-9)
            cut = self.pixels_of(ends[:, :, 0] + share[..., None] * (ends[:, :, 1] - ends[:, :, 0]))
            for pixels, is_ahead in zip(cut, ahead_m.max(axis=2) > 0, strict=True):
                if is_ahead.any():
                    Silhouette(pixels[is_ahead]).draw(mask)
        return mask.view(bool).ravel()


@lru_cache(maxsize=256)
def distinct_tones(appearance: tuple[float, ...]) -> Tones:
    """Return the tones without those that are nearly the same as another."""
    kept: list[Tones] = []
    for tone in np.array(appearance, np.float32).reshape(-1, 3):
        if all(np.abs(tone - other).max() > 0.05 for other in kept):
            kept.append(tone)
    return np.array(kept)
