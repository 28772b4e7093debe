"""Defines the interface of a segmenter, and the instances that it returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from robomem.perception.sensing.tones import Tones
from robomem.perception.sensing.view import Mask, Pixels, Points, View


@dataclass(frozen=True, eq=False)
class Instance:
    """What one view shows of one thing."""

    view: View
    pixels: Pixels
    depth: NDArray[np.float32]  # of each pixel, with holes bridged

    @cached_property
    def points(self) -> Points:
        return self.view.points(self.pixels, self.depth)

    @cached_property
    def tones(self) -> Tones:
        return self.view.tones.take(self.pixels, axis=0)

    def __len__(self) -> int:
        return len(self.pixels)

    def __add__(self, other: "Instance") -> "Instance":
        return Instance(self.view, np.append(self.pixels, other.pixels), np.append(self.depth, other.depth))

    def part(self, which: Mask | Pixels) -> "Instance":
        return Instance(self.view, self.pixels[which], self.depth[which])


class Segmenter(Protocol):
    def segment(self, view: View, among: Mask) -> list[Instance]:
        """Divide these pixels of the view's matter into things. What is left out is noise."""
        ...
