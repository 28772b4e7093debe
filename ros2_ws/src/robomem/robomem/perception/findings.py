"""What the frames since an attempt say of each postcondition, and of a push."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from robomem.perception.claims import carriers, deltas_for, phrase
from robomem.perception.recent import Recent
from robomem.perception.relations.buttons import PRESS_DEPTH_M, TRAVEL_M
from robomem.perception.tracking.track import GONE, Track
from robomem.records import Attempt, Delta, FrameSet, Measurement, Proposition
from robomem.records.predicates import PREDICATES
from robomem.skills.pushes import standoff_m

_PUSHED_M = 0.035  # a pushed thing turns and drifts


@dataclass(frozen=True)
class Finding:
    outcome: Literal["success", "failure", "ambiguous"]
    reason: str = ""
    looks: tuple[FrameSet, ...] = ()
    deltas: tuple[Delta, ...] = ()
    measurements: tuple[Measurement, ...] = ()


@dataclass(frozen=True)
class AttemptCheck:
    attempt: Attempt
    tracks: Mapping[str, Track]
    beliefs: Collection[Proposition]
    recent: Recent
    since_ns: int  # the arm has been at rest from then on
    watched_throughout: bool

    def postcondition(self, expected: Proposition) -> Finding:
        subject = self.tracks.get(expected.subject)
        if subject is None:
            return Finding("ambiguous", f"{expected.subject} has not been seen")
        looks, reading = subject.evidence(self.since_ns), subject.reading
        if not looks or not reading or reading.predicate == GONE:
            return _unclear(subject)
        row = PREDICATES.get(expected.predicate)
        if not row or row.measured_by == "brightness":
            return Finding("ambiguous", f"the cameras cannot tell whether {expected}")
        if row.measured_by == "travel":
            return self._press(expected, subject, looks)
        chain = carriers(subject, self.tracks) if row.measured_by == "carrier" else [subject]
        if unclear := [track for track in chain if not track.evidence(self.since_ns)]:
            return _unclear(unclear[0])
        seen = [track.reading for track in chain if track.reading]
        if row.measured_by == "presence":
            seen = [expected]
        elif row.measured_by == "carrier" and seen[-1].predicate == "on":
            seen[-1] = seen[-1].but(predicate="at")
        if (seen[-1].predicate, seen[-1].object) != (expected.predicate, expected.object):
            return Finding("failure", f"the {subject.entity.label} is {phrase(reading, self.tracks)}", looks)
        deltas = [delta for track in chain for delta in deltas_for(track, self.beliefs)]
        deltas += [self._true(fact, subject) for fact in seen if all(delta.fact != fact for delta in deltas)]
        return Finding("success", looks=looks, deltas=tuple(deltas))

    def release(self) -> Finding:
        """A covered thing cannot show that its cover was let go; only the cover can."""
        track = self.tracks.get(self.attempt.skill.carried_id)
        if track is None:
            return Finding("success")
        looks, reading = track.evidence(self.since_ns), track.reading
        if not looks or not reading or reading.predicate == GONE:
            return _unclear(track)
        if reading.predicate == "held_by":
            return Finding("failure", f"the {track.entity.label} is {phrase(reading, self.tracks)}", looks)
        return Finding("success", deltas=tuple(deltas_for(track, self.beliefs)))

    def push(self) -> Finding:
        """Whether the thing has arrived where the stroke was to leave it. This shows no fact."""
        skill = self.attempt.skill
        track, start, end = self.tracks.get(skill.target.entity_id), skill.target.pose, skill.waypoints[-1]
        if not (track and start):
            return Finding("ambiguous", f"{skill.target.entity_id} has not been seen")
        looks = track.evidence(self.since_ns)
        if not looks or track.entity.state != "visible":
            return _unclear(track)
        stroke = np.subtract(end.position[:2], start.position[:2])
        length_m = math.hypot(*stroke)
        goal = end.position[:2] + stroke / length_m * standoff_m(track.entity, stroke / length_m)
        miss_m = math.dist(track.entity.position[:2], goal)
        miss = Measurement(name="miss_m", value=miss_m, low=0.0, high=min(_PUSHED_M, length_m / 2))
        if miss.passes:
            return Finding("success", looks=looks, measurements=(miss,))
        return Finding("failure", f"the {track.entity.label} is {miss_m * 1000:.0f} mm from its goal", looks)

    def _press(self, expected: Proposition, button: Track, looks: tuple[FrameSet, ...]) -> Finding:
        if (press := button.pressed) and press.frames.stamp_ns >= self.attempt.started_ns:
            depth = Measurement(
                name="press_depth_m", value=press.depth_m, low=PRESS_DEPTH_M[0], high=PRESS_DEPTH_M[1]
            )
            travel = Measurement(
                name="travel_m", value=press.travel_m or 0.0, low=TRAVEL_M[0], high=TRAVEL_M[1]
            )
            if travel.passes:
                return Finding(
                    "success", "", (press.frames, *looks), (self._true(expected, button),), (depth, travel)
                )
            seen = "the hand hid whether it moved" if press.travel_m is None else "it was not seen to move"
            return Finding("ambiguous", f"the fingers pushed on the {button.entity.label}, but {seen}", looks)
        if self.watched_throughout:
            return Finding("failure", f"the fingers never pushed the {button.entity.label} down", looks)
        return Finding("ambiguous", "the cameras missed part of the press", looks)

    def _true(self, fact: Proposition, track: Track) -> Delta:
        before: Literal["true", "unknown"] = "true" if fact in self.beliefs else "unknown"
        return Delta(fact=fact, before=before, after="true", confidence=round(track.confidence, 2))


def _unclear(track: Track) -> Finding:
    return Finding("ambiguous", f"the {track.entity.label} cannot be seen clearly")
