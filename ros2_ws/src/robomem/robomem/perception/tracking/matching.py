"""Scores how well a detection fits a known thing, and pairs things with detections."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from robomem.geometry import outside_by, thinned, turned
from robomem.perception.tracking.appearance import difference
from robomem.perception.tracking.detection import Detection
from robomem.perception.tracking.track import Track
from robomem.records import Entity, Vector
from robomem.robot.transforms import Array, vector

_SIZE_M, _SIZE_SHARE = 0.009, 0.31  # by which two measurements of one side differ, at most
_EMBEDDING = 0.27  # and two embeddings of one thing, as one less the cosine
_BOTH = 1.4  # size and looks may not both be at their worst
_JUST_LEFT = 0.12  # more is allowed if it left its place as the other came
_UNSEEN = 0.4  # the weight of a side that is short because some of the thing is hidden
_IN_PLACE_M = 0.04
_TOPPLED, _TAKEN_OUT = 0.7, 0.8  # the share of a misfit that counts in each case
_FAR = 0.2  # for each metre; it tells look-alikes apart
_TURNS = np.array(list(itertools.permutations(range(3))))  # onto each of its sides


def mismatch(track: Track, seen: Entity, detection: Detection) -> float:
    """Return how unlike the thing a detection is in size and appearance: 1 or more means another thing."""
    size = _size_error(track.entity.size, seen.size, (track.measured_whole, detection.shows_size))
    looks = _looks_error(track, detection)
    if track.embedding is not None and detection.embedding is not None:
        looks = (2 * looks + (1 - float(track.embedding @ detection.embedding)) / _EMBEDDING) / 3
    misfit = (size + looks) / (_BOTH + _JUST_LEFT * (track.vacated and track.entity.state != "gone"))
    # What is put down or lies in a container topples and rolls, and shows other sides than it did.
    if (track.handled or track.was_borne) and math.dist(track.entity.position, seen.position) < _IN_PLACE_M:
        return misfit * _TOPPLED
    return misfit * _TAKEN_OUT if track.was_borne else misfit


def may_match(track: Track, detection: Detection) -> bool:
    """Return whether the colours allow a match. That is far cheaper to check than the size."""
    most = (_BOTH + _JUST_LEFT) / _TOPPLED
    return _looks_error(track, detection) < (most if detection.embedding is None else 1.5 * most)


def look_alike(first: Entity, second: Entity) -> bool:
    """Return whether two things are too similar in size and colours to be told apart."""
    looks = difference(first.appearance, second.appearance) if first.appearance and second.appearance else 0
    return _size_error(first.size, second.size, (True, True)) + looks < _BOTH


def assign(tracks: Sequence[Track], seen: Sequence[tuple[Entity, Detection]]) -> list[tuple[Track, int]]:
    """Pair tracks with the indices of the detections that fit them, at the least total cost."""
    if not (tracks and seen):
        return []
    costs = np.array([[mismatch(track, *each) for each in seen] for track in tracks])
    metres = np.array([[math.dist(t.entity.position, entity.position) for entity, _ in seen] for t in tracks])
    # One from a database of the first release has no appearance, so only its place can confirm its size.
    costs[np.array([[not track.entity.appearance] for track in tracks]) & (metres > _IN_PLACE_M)] = 1
    long_gone = np.array([[0.1 * (track.entity.state == "gone")] for track in tracks])
    pairs = linear_sum_assignment(np.where(costs < 1, costs + _FAR * metres + long_gone, 1.4))
    return [(tracks[row], int(column)) for row, column in zip(*pairs, strict=True) if costs[row, column] < 1]


def moved_to_show(entity: Entity, detection: Detection) -> Entity:
    """Return the entity at the nearest place where it takes in all of the detection."""
    centre, length_m, width_m, yaw, circular = detection.footprint
    known = sorted(entity.size[:2], reverse=True)
    bottom = max(min(detection.top_m - entity.size[2], detection.low_m), detection.view.table.z_m)
    if length_m > known[0] - 0.006 and width_m > known[1] - 0.006:
        position = vector([*centre, bottom])
        return entity.but(position=position, yaw=entity.yaw if circular else _nearest_yaw(entity, yaw))
    if not circular and width_m > 0.4 * known[1] and (length_m > known[1] + 0.006 or _is_square(entity)):
        entity = entity.but(yaw=_nearest_yaw(entity, yaw))
    xy, points = np.array(entity.position[:2]), thinned(detection.points, 150)[:2].T
    for _ in range(6):
        out_m = outside_by(entity.but(position=(*xy, bottom)), points)
        farthest = np.argsort(out_m)[-1 - len(out_m) // 50]
        if out_m[farthest] < 0.001:
            break
        xy += _outwards(entity, points[farthest] - xy) * out_m[farthest]
    return entity.but(position=vector([*xy, bottom]))


def _looks_error(track: Track, detection: Detection) -> float:
    sides = (track.entity.appearance or detection.appearance, *track.other_sides)
    return min(difference(side, detection.appearance) for side in sides)


def _outwards(entity: Entity, offset: Array) -> Array:
    """Return the direction in which a point at this offset from its middle lies out of the footprint."""
    if not entity.is_round:
        local, half = turned(offset, -entity.yaw), np.array(entity.size[:2]) / 2
        offset = turned(local - local.clip(-half, half), entity.yaw)
    return offset / math.hypot(*offset)


def _nearest_yaw(entity: Entity, yaw: float) -> float:
    turn = math.pi / 2 if _is_square(entity) else math.pi
    return entity.yaw + (yaw - entity.yaw + turn / 2) % turn - turn / 2


def _is_square(entity: Entity) -> bool:
    return abs(entity.size[0] - entity.size[1]) < 0.008


@lru_cache(maxsize=4096)
def _size_error(first: Vector, second: Vector, whole: tuple[bool, bool]) -> float:
    """Return how much the sizes differ, in the best of the second's orientations.

    `whole` says of each whether all of it showed. A height counts in full even if a part was hidden.
    """
    firsts, seconds = (np.array([1.0 if each else _UNSEEN] * 2 + [1.0]) for each in whole)
    known, seen = np.array(first), np.array(second)[_TURNS]
    errors = (seen - known) / (_SIZE_M + _SIZE_SHARE * np.minimum(known, seen))
    return float(np.linalg.norm(errors * np.where(errors < 0, seconds[_TURNS], firsts), axis=1).min())
