"""A video, small enough to hold whole, and the comparisons that are made between its pictures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from robomem.errors import RobomemError
from robomem.records import SECOND_NS

Picture = NDArray[Any]  # bytes: RGB, or one channel
Mask = NDArray[Any]  # booleans
Floats = NDArray[Any]

CHANGED = 18  # levels, in any channel
MAX_S = 120
_PIXELS = 320 * 240
_MIN_PERIOD_S = 1 / 35
_SPECK_PIXELS = 8
_SAMPLES = 60


class CannotTellError(Exception):
    """The video does not settle the question."""


class Patch(NamedTuple):
    """A connected part of a picture."""

    box: tuple[slice, slice]
    inside: Mask  # within the box

    @property
    def area(self) -> int:
        return int(self.inside.sum())

    @property
    def center(self) -> Floats:
        """Column and row."""
        return np.array([(side.start + side.stop) / 2 for side in self.box[::-1]])

    @property
    def is_compact(self) -> bool:
        return bool(self.inside.mean() > 0.45 and max(self.inside.shape) < 3.5 * min(self.inside.shape))

    def of(self, picture: Picture) -> Picture:
        return picture[self.box][self.inside]

    def color_in(self, picture: Picture) -> Floats:
        return np.median(self.of(picture), axis=0)

    def mask(self, shape: tuple[int, ...]) -> Mask:
        whole = np.zeros(shape[:2], bool)
        whole[self.box] = self.inside
        return whole


@dataclass(frozen=True, eq=False)
class Clip:
    """A picture that is like the one before it is left out, and that one lasts the longer."""

    pictures: list[Picture]
    times_s: Floats  # when each begins, and when the last ends

    @classmethod
    def of(cls, frames: Iterable[tuple[int, Picture]]) -> "Clip":
        pictures, times_s = list[Picture](), list[float]()
        first_ns, last_s, period_s = None, -1.0, _MIN_PERIOD_S
        for count, (stamp_ns, rgb) in enumerate(frames):
            first_ns = stamp_ns if first_ns is None else first_ns
            now_s = (stamp_ns - first_ns) / SECOND_NS or count / 25  # a bare stream has no times
            if now_s > MAX_S:
                raise RobomemError(f"the video is longer than {MAX_S} s; cut it to the part in question")
            if now_s - last_s < _MIN_PERIOD_S:
                continue
            period_s, last_s = now_s - max(last_s, 0), now_s
            scale = min((_PIXELS / rgb.shape[0] / rgb.shape[1]) ** 0.5, 1)
            picture = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            picture = _exposed_as(
                pictures[0] if pictures else picture, cv2.GaussianBlur(picture, (3, 3), 0.7)
            )
            if not pictures or (distance(picture, pictures[-1]) > CHANGED).sum() > _SPECK_PIXELS:
                pictures.append(picture)
                times_s.append(now_s)
        return cls(pictures, np.array([*times_s, last_s + period_s]))

    @cached_property
    def durations_s(self) -> Floats:
        return np.diff(self.times_s)

    @property
    def samples(self) -> list[Picture]:
        return self.pictures[:: -(-len(self.pictures) // _SAMPLES)]

    def behind(self, picture: Picture, hole: Mask) -> Picture:
        """With the hole filled by what the video shows there that best continues its surroundings."""
        guess = cv2.inpaint(picture, hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)
        shown = np.stack([sample[hole] for sample in self.samples])
        gaps = np.abs(shown.astype(np.int16) - guess[hole]).max(axis=2)
        nearest = shown[gaps.argmin(axis=0), np.arange(shown.shape[1])]
        guess[hole] = np.where(gaps.min(axis=0)[:, None] < 2 * CHANGED, nearest, guess[hole])
        return guess


def distance(picture: Picture, other: Picture) -> Picture:
    return _strongest(cv2.absdiff(picture, other))


def edges(picture: Picture) -> Picture:
    return _strongest(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)))


def grown(mask: Mask, pixels: int) -> Mask:
    """Shrunk, if `pixels` is negative."""
    square = np.ones((2 * abs(pixels) + 1,) * 2, np.uint8)
    return (cv2.dilate if pixels > 0 else cv2.erode)(mask.astype(np.uint8), square) > 0


def outline(mask: Mask) -> Mask:
    return mask & ~grown(mask, -1)


def patches(mask: Mask, min_area: float) -> Iterator[Patch]:
    """Without lines and specks."""
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(opened, connectivity=4)
    for label, (left, top, width, height, area) in enumerate(stats.tolist()):
        if label and area >= min_area:
            box = (slice(top, top + height), slice(left, left + width))
            yield Patch(box, labels[box] == label)


def is_shaded(colors: Picture, lit: Picture) -> Mask:
    """For each colour (n, 3), whether it is the lit one in a shadow."""
    seen, full = colors.astype(np.float32), lit.astype(np.float32) + 1
    share = seen.sum(axis=1) / full.sum(axis=1)
    return (share > 0.35) & (share < 1) & (np.abs(seen - full * share[:, None]).max(axis=1) < 12)


def differences(picture: Picture, background: Picture, levels: int) -> Mask:
    """Where the picture shows something else than the background or a shadow on it."""
    differs = distance(picture, background) > levels
    differs[differs] = ~is_shaded(picture[differs], background[differs])
    return differs


def _strongest(channels: Picture) -> Picture:
    red, green, blue = cv2.split(channels)
    return cv2.max(cv2.max(red, green), blue)


def _exposed_as(first: Picture, picture: Picture) -> Picture:
    gain = float(np.median((first[::8, ::8] + 1.0) / (picture[::8, ::8] + 1.0)))
    return cv2.convertScaleAbs(picture, alpha=gain) if 0.02 < abs(gain - 1) < 0.4 else picture
