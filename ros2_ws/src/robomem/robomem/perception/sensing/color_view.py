"""A view from a camera that measures no depth. Matter is what differs from the background."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.perception.sensing.background import Background
from robomem.perception.sensing.silhouette import Silhouette, projected, robot_silhouettes
from robomem.perception.sensing.table import Table
from robomem.perception.sensing.tones import Tones, likeness, tones_of
from robomem.perception.sensing.view import OVERHANG_M, BareTable, Mask, Pixels, View
from robomem.records import Frame
from robomem.robot.body import Posture
from robomem.robot.pinhole import has_same_view
from robomem.robot.transforms import Array


class Window(NamedTuple):
    """Values for a rectangle of a picture."""

    left: int
    top: int
    values: NDArray[np.float32]


class ColorView(View):
    """Its depth is the table's where that shows, and has no reading on matter until `put` gives it one."""

    _narrowest_px = 300

    def __init__(self, frame: Frame, table: Table, posture: Posture | None, last: View | None = None) -> None:
        known = last if isinstance(last, ColorView) and last.frame.rgb.shape == frame.rgb.shape else None
        self._posture, self._known = posture, known
        self.silhouettes: dict[object, Silhouette] = {}  # a cache, by what casts them
        self._likenesses: dict[tuple[Silhouette, int, tuple[float, ...]], Window] = {}
        super().__init__(frame, table, posture, known)
        self._known = None

    def pixels_of(self, points: Array) -> Array:
        """Return the columns and rows (..., 2) at which points (..., 3) show."""
        return projected(self.projection, points)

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

    def likeness_within(self, silhouette: Silhouette, wider_px: int, appearance: tuple[float, ...]) -> Window:
        """Return the likeness of the pixels in a widened silhouette, with minus infinity around them."""
        if (key := (silhouette, wider_px, appearance)) not in self._likenesses:
            left, top, right, bottom = np.clip(
                np.add(silhouette.box, np.multiply(wider_px + 1, (-1, -1, 1, 1))), 0, self.shape[::-1] * 2
            ).tolist()
            values = np.full((bottom - top, right - left), -np.inf, np.float32)
            if values.size:
                silhouette.draw(within := np.zeros(values.shape, np.uint8), (left, top), wider_px)
                rows, columns = np.nonzero(within)
                pixels = (rows + top) * self.shape[1] + columns + left
                values[rows, columns] = self.likeness_to(appearance, pixels)
            self._likenesses[key] = Window(left, top, values)
        return self._likenesses[key]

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
        """Find the background, and take the colour of the light from it."""
        known = self._known if self._known and self._known.shape == self.shape else None
        still = known if known and has_same_view(self.frame, known.frame) else None
        self._find_table_and_robot(still)
        if known:
            self.background: Background = (known.background if still else known.background.moved()).relit(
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

    def _find_table_and_robot(self, still: "ColorView | None") -> None:
        """Mark where they may show. `still` is the last view, if the camera has not moved since."""
        fx, fy, cx, cy = np.divide(self.frame.intrinsics, self.stride)
        lens = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        self.projection: Array = lens @ np.linalg.inv(self.frame.camera_to_base)[:3]
        if still:
            self._near_table: Mask = still._near_table
        else:
            everywhere = self.points(np.arange(len(self.depth)))
            self._near_table = self.table.holds(everywhere, OVERHANG_M) & (self.depth > 0)
        mask = np.zeros(self.shape, np.uint8)
        for silhouette in robot_silhouettes(self._posture, self.projection) if self._posture else ():
            silhouette.draw(mask)
        self._behind_robot: Mask = mask.view(bool).ravel()

    def _find_matter(self, posture: Posture | None) -> None:
        self.robot = self._behind_robot & ~self.is_bare
        self.matter = self.tinted = self._near_table & ~self.is_bare & ~self.robot
        self.raised = np.zeros_like(self.matter)
        self.depth = self.depth * self.is_bare


@lru_cache(maxsize=256)
def distinct_tones(appearance: tuple[float, ...]) -> Tones:
    """Return the tones without those that are nearly the same as another."""
    kept: list[Tones] = []
    for tone in np.array(appearance, np.float32).reshape(-1, 3):
        if all(np.abs(tone - other).max() > 0.05 for other in kept):
            kept.append(tone)
    return np.array(kept)
