"""Describes and compares the colours of things. An appearance is a few tones, each for an equal share."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from robomem.geometry import thinned
from robomem.perception.sensing.tones import Tones, distances
from robomem.perception.sensing.view import Mask

Appearance = tuple[float, ...]  # the tones, one after another

_HALVINGS = 4
_SHADED = np.array([0.8, 1, 1], np.float32)
_NEAR = np.array([0.25, 0.18, 0.18], np.float32)
_PLAIN_SIDES = 0.1  # the sides of a printed thing differ by more
_MOST, _PART = 11, 5  # of the 16 tones
_FURTHER_COLOUR = 0.6  # what it counts that one side has such a colour
_SATURATIONS = np.array([[[1, gain, gain]] for gain in (0.87, 1, 1.15)])  # exposure changes it a little


def appearance_of(tones: Tones) -> Appearance:
    """Summarise tones (n, 3) by median cut."""
    groups = tones[np.linspace(0, len(tones) - 1, 16 << _HALVINGS).astype(int)][None]
    for _ in range(_HALVINGS):
        keys = groups[np.arange(len(groups)), :, groups.var(axis=1).argmax(axis=1)]
        groups = np.take_along_axis(groups, keys.argsort(axis=1)[..., None], axis=1)
        groups = groups.reshape(2 * len(groups), -1, 3)
    return tuple(np.median(groups, axis=1).astype(float).round(3).ravel().tolist())


@lru_cache(maxsize=4096)
def difference(known: Appearance, seen: Appearance, *, partly: bool = False) -> float:
    """Return the distance between two appearances. About 1 is usual between two sides of one thing.

    With `partly`, only a part of the thing is seen, so it matters less that known tones are missing.
    """
    first, second = _tones(known), _tones(seen)
    costs = np.linalg.norm((first * _SATURATIONS)[:, :, None] - (second / _SATURATIONS)[:, None], axis=-1)
    nearest = costs.min(axis=2), costs.min(axis=1)
    lacking, foreign = (each.mean(axis=1) for each in nearest)
    variety = min(np.linalg.norm(tones - tones.mean(axis=0), axis=1).mean() for tones in (first, second))
    chamfer = (lacking + 3 * foreign) / 4 if partly else (lacking + foreign) / 2
    # One side may show a further colour, as a fruit does its leaves: most of the one is a part of the other.
    own, other = map(np.sort, nearest)
    shared = [a[:, :_MOST].mean(axis=1) + b[:, :_PART].mean(axis=1) for a, b in ((own, other), (other, own))]
    by_shared_colour = np.min(shared) / 2 / _PLAIN_SIDES + _FURTHER_COLOUR
    return float(min(chamfer.min() / max(_PLAIN_SIDES, 0.05 + 0.33 * variety), by_shared_colour))


def closeness(known: Appearance, tones: Tones) -> NDArray[np.float32]:
    """Return 1 for each tone (n, 3) that the thing has too, and down to 0 or less for one that it lacks.

    A thing whose appearance is not known may have any.
    """
    if not known:
        return np.ones(len(tones), np.float32)
    return 1 - distances(_tones(known) / _NEAR, tones * _SHADED / _NEAR).min(axis=0)


def resembles(known: Appearance, tones: Tones) -> Mask:
    return closeness(known, tones) > 0


def has_hue_of(known: Appearance, seen: Appearance) -> bool:
    """Return whether `seen` may be `known` in shade, which also dulls a colour."""
    first, second = (np.median(_tones(each)[:, 1:], axis=0) for each in (known or seen, seen))
    nearest = first * np.clip(first @ second / max(first @ first, 1e-6), 0.5, 1.3)
    return bool(np.linalg.norm(second - nearest) < 1.8 * _NEAR[1])


def share_alike(known: Appearance, tones: Tones) -> float:
    return float(resembles(known, np.asarray(thinned(tones.T, 80).T, np.float32)).mean())


def _tones(appearance: Appearance) -> Tones:
    return np.array(appearance, np.float32).reshape(-1, 3) * _SHADED
