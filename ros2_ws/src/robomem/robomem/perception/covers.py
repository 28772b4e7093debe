"""Follows identical cups under a hand, and what they hide. Where it cannot tell them apart, it says so."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from robomem.perception.detection import Detection
from robomem.perception.geometry import top_points
from robomem.perception.track import Track
from robomem.perception.view import View
from robomem.records import FrameSet, Proposition
from robomem.robot.transforms import Array, vector

COVER_OFFSET_M = 0.022  # between the middles of a cup and what it covers
COVER_GAP_M = 0.015  # under the cup
_FOLLOW_M = 0.03  # how far a fragment may stick out of where its cup was expected
_CLEAR_WIN_M = 0.008
_SWAP_NS = 500_000_000  # two cups out of sight for this long may have changed places


def follow(
    cups: Sequence[Track], fragments: Sequence[Detection], now_ns: int
) -> tuple[set[Detection], set[Track]]:
    """Moves each cup just enough to take in its fragments. Returns those used, and the cups now in doubt."""
    claimed: dict[Track, list[Detection]] = {}
    doubted: set[Track] = set()
    for fragment in fragments:
        fits = {cup: _misfit(cup, fragment, now_ns) for cup in cups if cup.hue == fragment.blob.hue}
        if fits and min(fits.values()) < _FOLLOW_M:
            best, *others = sorted(fits, key=fits.__getitem__)
            claimed.setdefault(best, []).append(fragment)
            if others and fits[others[0]] - fits[best] < _CLEAR_WIN_M:
                doubted |= {best, others[0]}
    for cup, own in claimed.items():
        if cup.entity.seen_ns != now_ns:
            cup.see(_take_in(cup, np.hstack([fragment.blob.points for fragment in own]), now_ns), now_ns)
    return {fragment for own in claimed.values() for fragment in own}, doubted


def lost_together(cups: Sequence[Track], view: View, now_ns: int) -> set[Track]:
    """Look-alikes that something other than the robot has hidden for long enough to swap them."""
    lost = [cup for cup in cups if now_ns - cup.entity.seen_ns > _SWAP_NS and cup.entity.state != "gone"]
    return look_alikes([cup for cup in lost if not view.robot_hides(top_points(cup.entity))])


def look_alikes(tracks: Iterable[Track]) -> set[Track]:
    """The cups that could be taken for another of these."""
    cups = [track for track in tracks if track.entity.shape == "cup"]
    return {cup for cup in cups if sum(other.hue == cup.hue for other in cups) > 1}


def keep_covered(track: Track, cups: Mapping[str, Track], frames: FrameSet) -> bool:
    """Whether an entity that is out of sight is under a cup; if so it goes where the cup goes."""
    if track.cover_id is None:
        track.cover_id = next((cup.id for cup in cups.values() if _is_over(cup, track)), None)
    cup = cups.get(track.cover_id or "")
    if cup is None or cup.entity.state == "gone" or abs(gap_m(track, cup)) > COVER_GAP_M:
        track.cover_id = None
        return False
    position = vector([*cup.entity.position[:2], track.entity.position[2]])
    track.entity = track.entity.but(position=position, state="hidden")
    if cup.entity.seen_ns == frames.stamp_ns:
        track.confidence = min(track.confidence or 1.0, cup.confidence or 1.0)
        track.read(Proposition.of("covered_by", track.id, cup.id), frames)
    return True


def under_own_hue(track: Track, cups: Iterable[Track]) -> bool:
    """Whether a cup stands over it whose wall could be taken for a glimpse of it."""
    alike = (cup for cup in cups if cup.hue == track.hue and cup.entity.state != "gone")
    return any(_is_over(cup, track) and abs(gap_m(track, cup)) <= COVER_GAP_M for cup in alike)


def offset_m(track: Track, cup: Track) -> float:
    return math.dist(track.entity.position[:2], cup.entity.position[:2])


def gap_m(track: Track, cup: Track) -> float:
    return cup.entity.position[2] - track.entity.position[2]


def _is_over(cup: Track, track: Track) -> bool:
    return offset_m(track, cup) < COVER_OFFSET_M and cup.entity.radius_m > track.entity.radius_m


def _reach_m(cup: Track) -> float:
    return cup.entity.radius_m * (1.0 if cup.entity.is_round else math.sqrt(2))


def _misfit(cup: Track, fragment: Detection, now_ns: int) -> float:
    x, y, bottom = cup.predicted(now_ns)
    points = fragment.blob.points
    aside = np.hypot(points[0] - x, points[1] - y).max() - _reach_m(cup)
    return float(max(aside, bottom - points[2].min(), points[2].max() - bottom - cup.entity.size[2], 0.0))


def _take_in(cup: Track, points: Array, now_ns: int) -> Array:
    position = cup.predicted(now_ns)
    for _ in range(6):
        offsets = points[:2] - position[:2, None]
        distances = np.hypot(*offsets)
        farthest = distances.argmax()
        position[:2] += offsets[:, farthest] * max(1 - _reach_m(cup) / distances[farthest], 0.0)
    position[2] = min(max(position[2], points[2].max() - cup.entity.size[2]), points[2].min())
    return position
