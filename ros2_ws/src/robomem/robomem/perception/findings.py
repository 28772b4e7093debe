"""What the frames since an attempt say of each postcondition, and of the motion itself."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from robomem.perception.claims import carriers, deltas_for, phrase
from robomem.perception.hand import PRESS_DEPTH_M, SHUT_M
from robomem.perception.pushing import standoff_m
from robomem.perception.recent import Recent
from robomem.perception.track import GONE, Track
from robomem.records import PLACEMENTS, Attempt, Delta, FrameSet, Measurement, Pose, Proposition

_REACHED_M = 0.015
_PUSHED_M = 0.035  # a pushed thing turns and drifts
_WIDTH_M = 0.004


@dataclass(frozen=True)
class Finding:
    outcome: Literal["success", "failure", "ambiguous"]
    reason: str = ""
    looks: tuple[FrameSet, ...] = ()
    deltas: tuple[Delta, ...] = ()
    measurements: tuple[Measurement, ...] = ()


@dataclass(frozen=True)
class Inquiry:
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
        if expected.predicate == "pressed":
            return self._press(expected, subject, looks)
        if expected.predicate not in (*PLACEMENTS, "present"):
            return Finding("ambiguous", f"the cameras cannot tell whether {expected}")
        chain = carriers(subject, self.tracks) if expected.predicate == "at" else [subject]
        if unclear := [track for track in chain if not track.evidence(self.since_ns)]:
            return _unclear(unclear[0])
        seen = [track.reading for track in chain if track.reading]
        if expected.predicate == "present":
            seen = [expected]
        elif expected.predicate == "at" and seen[-1].predicate == "on":
            seen[-1] = seen[-1].but(predicate="at")
        if (seen[-1].predicate, seen[-1].object) != (expected.predicate, expected.object):
            return Finding("failure", f"the {subject.entity.label} is {phrase(reading, self.tracks)}", looks)
        deltas = [delta for track in chain for delta in deltas_for(track, self.beliefs)]
        deltas += [self._true(fact, subject) for fact in seen if all(delta.fact != fact for delta in deltas)]
        return Finding("success", looks=looks, deltas=tuple(deltas))

    def release(self) -> Finding:
        """A covered block cannot show that its cover was let go; only the cover can."""
        track = self.tracks.get(self.attempt.skill.carried_id)
        if track is None:
            return Finding("success")
        looks, reading = track.evidence(self.since_ns), track.reading
        if not looks or not reading or reading.predicate == GONE:
            return _unclear(track)
        if reading.predicate == "held_by":
            return Finding("failure", f"the {track.entity.label} is {phrase(reading, self.tracks)}", looks)
        return Finding("success", deltas=tuple(deltas_for(track, self.beliefs)))

    def motion(self) -> Finding:
        """Whether the arm did as it was told, by its joints. This shows no fact."""
        skill, looks = self.attempt.skill, self.recent.evidence(self.since_ns)
        if not looks:
            return Finding("ambiguous", "too few frames have come since the skill")
        width_m = self.recent.looks[-1].posture.gripper_width_m
        fingers = f"the fingers are {width_m * 1000:.0f} mm apart"
        match skill.kind:
            case "push" if (track := self.tracks.get(skill.target.entity_id)) and skill.target.pose:
                return self._push(track, skill.target.pose, skill.waypoints[-1])
            case "move" | "push":
                return self._reach(skill.waypoints[-1], looks)
            case "press" if skill.target.pose:
                return self._reach(skill.target.pose, looks)
            case "pick":
                grip = Measurement(
                    name="gripper_width_m", value=width_m, low=SHUT_M, high=skill.width_m - _WIDTH_M
                )
                return _measured(grip, f"{fingers}, and hold nothing", looks)
            case "place" | "gripper":  # closing on something stops the fingers short, as it should
                gap = Measurement(
                    name="gripper_width_m", value=width_m, low=skill.width_m - _WIDTH_M, high=1.0
                )
                return _measured(gap, f"{fingers}, not {skill.width_m * 1000:.0f}", looks)
        return Finding("success", looks=looks)

    def _reach(self, pose: Pose, looks: tuple[FrameSet, ...]) -> Finding:
        miss_m = self.recent.closest_m(pose.position, self.attempt.started_ns)
        if miss_m > _REACHED_M and not self.watched_throughout:
            return Finding("ambiguous", "the cameras missed part of the motion", looks)
        miss = Measurement(name="miss_m", value=miss_m, low=0.0, high=_REACHED_M)
        return _measured(miss, f"the tool came no nearer than {miss_m * 1000:.0f} mm to its target", looks)

    def _push(self, track: Track, start: Pose, end: Pose) -> Finding:
        looks = track.evidence(self.since_ns)
        if not looks or track.entity.state != "visible":
            return _unclear(track)
        stroke = np.subtract(end.position[:2], start.position[:2])
        length_m = math.hypot(*stroke)
        goal = end.position[:2] + stroke / length_m * standoff_m(track.entity, stroke / length_m)
        miss_m = math.dist(track.entity.position[:2], goal)
        miss = Measurement(name="miss_m", value=miss_m, low=0.0, high=min(_PUSHED_M, length_m / 2))
        return _measured(miss, f"the {track.entity.label} is {miss_m * 1000:.0f} mm from its goal", looks)

    def _press(self, expected: Proposition, button: Track, looks: tuple[FrameSet, ...]) -> Finding:
        if button.pressed and button.pressed[0].stamp_ns >= self.attempt.started_ns:
            frames, depth_m = button.pressed
            low, high = PRESS_DEPTH_M
            depth = Measurement(name="press_depth_m", value=depth_m, low=low, high=high)
            return Finding("success", "", (frames, *looks), (self._true(expected, button),), (depth,))
        if self.watched_throughout:
            return Finding("failure", f"the fingers never pushed the {button.entity.label} down", looks)
        return Finding("ambiguous", "the cameras missed part of the press", looks)

    def _true(self, fact: Proposition, track: Track) -> Delta:
        before: Literal["true", "unknown"] = "true" if fact in self.beliefs else "unknown"
        return Delta(fact=fact, before=before, after="true", confidence=round(track.confidence, 2))


def _unclear(track: Track) -> Finding:
    return Finding("ambiguous", f"the {track.entity.label} cannot be seen clearly")


def _measured(measurement: Measurement, fault: str, looks: tuple[FrameSet, ...]) -> Finding:
    if measurement.passes:
        return Finding("success", looks=looks, measurements=(measurement,))
    return Finding("failure", fault, looks, measurements=(measurement,))
