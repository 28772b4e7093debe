"""Follows cups that look alike: where they are in each picture, and then which of them is which."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import NamedTuple

import cv2
import numpy as np

from robomem.perception.clips.clip import CannotTellError, Clip, Floats, Mask, Picture, distance, grown
from robomem.perception.clips.cups import Row, covered, share_under

# Lengths are in cup widths.
_FIT_PIXELS = 20  # to a width, while silhouettes are fitted
_PULL = 0.12  # of a whole cup's evidence, for the first width from where a cup is expected
_STEPS = (
    0.4,
    0.6,
    0.8,
)  # between the pictures that are linked; in shorter ones, noise would hide the direction
_NOISE, _SWERVE = 0.08, 0.2  # how far a cup may stray from its course: at rest, and for each width moved
_DEPTH_WEIGHT = 0.25  # of a vertical swerve, while a cup is behind others
_LINKS = 24
_MIN_MARGIN = 2.5  # log odds
_MAX_BLIND_S = 0.4


@dataclass(frozen=True, eq=False)
class Places:
    """In each picture, in no lasting order. In the last they are from the left."""

    centers: Floats  # (pictures, cups, 2)
    seen: Mask  # (pictures, cups): it, or another in front of it, has a cup's colours
    crowded: Mask  # (pictures,): a cup is mostly behind others, so that its depth is a guess


def locate(clip: Clip, row: Row, background: Picture) -> Places:
    """Goes back from the last picture, and moves each silhouette to where it explains what no other does."""
    scale = min(_FIT_PIXELS / row.look.silhouette.shape[1], 1)

    def small(values: Picture) -> Floats:
        return cv2.resize(values.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    silhouette, sure = small(row.look.silhouette) > 0.5, int(np.clip(0.6 * row.look.contrast, 15, 40))
    centers = np.rint(row.centers * scale)
    speeds, found, seen, crowded = np.zeros_like(centers), [], [], []
    for picture in reversed(clip.pictures):
        # 1 for a cup, -1 for the background, and 0 for what is neither, such as a hand.
        away = np.minimum(distance(picture, background), min(sure, 24)) / np.float32(min(sure, 24))
        evidence = small(away - np.minimum(row.look.unlikeness(picture), sure) / np.float32(sure))
        before, centers = centers, _fitted(evidence, silhouette, centers, centers + speeds)
        at = tuple(centers.astype(int).T[::-1])
        shows = share_under(silhouette, evidence > 0.25)[at] > 0.15
        speeds = np.clip(centers - before, -silhouette.shape[1], silhouette.shape[1]) * shows[:, None]
        found.append(centers / scale)
        seen.append(shows)
        layers = np.sum([covered(evidence, silhouette, center[None]) for center in centers], axis=0)
        crowded.append(share_under(silhouette, layers <= 1)[at].min() < 0.42)
    return Places(np.array(found[::-1]), np.array(seen[::-1]), np.array(crowded[::-1]))


def _fitted(evidence: Floats, silhouette: Mask, centers: Floats, expected: Floats) -> Floats:
    rows, columns = np.indices(evidence.shape, np.float32)
    centers, pulls = centers.copy(), []
    for column, row in expected.tolist():
        far = cv2.magnitude(columns - column, rows - row) / silhouette.shape[1]
        pulls.append(_PULL * np.minimum(far, 0.7 + 0.3 * far))
    for _ in range(4):
        before = centers.copy()
        for cup, pull in enumerate(pulls):
            others = covered(evidence, silhouette, np.delete(centers, cup, axis=0))
            # No silhouette fits exactly, and what it leaves over at its rim must attract no other.
            unexplained = np.where(others, 0, np.where(grown(others, 1), np.minimum(evidence, 0.2), evidence))
            gain = share_under(silhouette, unexplained) - pull
            centers[cup] = np.unravel_index(gain.argmax(), gain.shape)[::-1]
        if np.abs(centers - before).max() <= 1:
            break
    return centers


def follow(clip: Clip, places: Places, width: float, start: int, cup: int) -> int:
    """Where a cup of one picture ends, by the smoothest paths of all cups, unless others come close."""
    centers = places.centers / width
    keyings = (list(_keys(clip, places, width, start, step)) for step in _STEPS)
    costs = np.sum([_costs(centers, places.crowded, clip.times_s, keys, cup) for keys in keyings], axis=0)
    best, second = np.sort(costs)[:2]
    if second - best < _MIN_MARGIN:
        raise CannotTellError("the cup could not be told from another where they met or were out of sight")
    return int(costs.argmin())


class _Key(NamedTuple):
    picture: int
    mixed: tuple[int, ...] = ()  # these cups have been out of sight together, and may have changed places


def _keys(clip: Clip, places: Places, width: float, start: int, step: float) -> Iterator[_Key]:
    moved, blind_s = 0.0, 0.0
    yield _Key(start)
    for index in range(start + 1, len(clip.pictures) - 1):
        unseen, duration_s = np.flatnonzero(~places.seen[index]), clip.durations_s[index]
        blind_s = blind_s + duration_s if len(unseen) > 1 else 0
        moved += np.linalg.norm(places.centers[index] - places.centers[index - 1], axis=1).max() / width
        if blind_s > _MAX_BLIND_S:
            yield _Key(index, tuple(unseen))
            moved, blind_s = 0, 0
        elif moved >= step:
            yield _Key(index)
            moved = 0
    yield _Key(len(clip.pictures) - 1)


def _costs(centers: Floats, crowded: Mask, times_s: Floats, keys: list[_Key], cup: int) -> Floats:
    """For each place that the cup may end in, the least cost of all cups' changes of speed (Viterbi).

    A state is a link, which says where each cup goes from one picture to the next, and the cup's place.
    """
    count = centers.shape[1]
    orders, cups = np.array(list(permutations(range(count)))), np.arange(count)
    arriving = np.zeros((1, count, 2))  # the step by which each place was reached, by link
    costs = np.where(cups == cup, 0, np.inf)[None]
    span_s, before = np.inf, keys[0].picture
    for here, there in pairwise(keys):
        last_s, span_s = span_s, max(times_s[there.picture] - times_s[here.picture], 1e-3)
        ahead = min(span_s / last_s, 1.5)  # a longer time holds a pause
        steps = centers[there.picture][orders] - centers[here.picture]
        shortest = np.argsort((steps**2).sum(axis=(1, 2)))[:_LINKS]
        links, steps = orders[shortest], steps[shortest]
        expected = np.linalg.norm(arriving[costs.min(axis=1).argmin()], axis=1).max() * ahead
        stride = max(np.linalg.norm(steps[0], axis=1).max(), expected, _STEPS[0])
        swerves = steps[None] - arriving[:, None] * ahead
        if crowded[before : there.picture + 1].any():
            swerves[..., 1] *= _DEPTH_WEIGHT
        before = here.picture
        change = (swerves**2).sum(axis=(2, 3)) / (2 * (_NOISE + _SWERVE * stride) ** 2)
        reached = (costs[:, None] + change[..., None]).min(axis=0)
        origins = np.argsort(links, axis=1)
        costs = np.take_along_axis(reached, origins, axis=1)
        arriving = np.take_along_axis(steps, origins[..., None], axis=1)
        if there.mixed:
            costs[:, there.mixed] = costs[:, there.mixed].min(axis=1, keepdims=True)
    return costs.min(axis=0)
