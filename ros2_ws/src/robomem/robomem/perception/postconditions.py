"""Checks a skill's postconditions against the frames since its attempt ended."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from robomem.config import GripperConfig
from robomem.perception.captures import RecentCaptures
from robomem.perception.claims import carriers, deltas_for, phrase
from robomem.perception.skill_facts import state_changes
from robomem.perception.tracking.track import GONE, Track
from robomem.records import Attempt, Delta, FrameSet, Measurement, Proposition
from robomem.records.predicates import PREDICATES
from robomem.skills.definition import Aftermath, Outcome, SkillDefinition
from robomem.skills.registry import by_predicate


@dataclass(frozen=True)
class PostconditionResult:
    """The outcome of one check, with the frames, deltas and measurements that support it."""

    outcome: Outcome
    reason: str = ""
    evidence: tuple[FrameSet, ...] = ()
    deltas: tuple[Delta, ...] = ()
    measurements: tuple[Measurement, ...] = ()


@dataclass(frozen=True)
class AttemptCheck:
    """Checks the results of one attempt against the tracks."""

    attempt: Attempt
    tracks: Mapping[str, Track]
    beliefs: Collection[Proposition]
    recent: RecentCaptures
    since_ns: int  # the arm has been at rest from then on
    watched_throughout: bool
    gripper: GripperConfig | None

    def postcondition(self, expected: Proposition) -> PostconditionResult:
        """Check whether the cameras show the expected relation."""
        subject = self.tracks.get(expected.subject)
        if subject is None:
            return PostconditionResult("ambiguous", f"{expected.subject} has not been seen")
        evidence, reading = subject.evidence(self.since_ns), subject.reading
        if not evidence or not reading or reading.predicate == GONE:
            return _unclear(subject)
        if owner := by_predicate().get(expected.predicate):
            return self.judged_by(owner, expected.subject)
        row = PREDICATES.get(expected.predicate)
        if not row or row.measured_by == "brightness":
            return PostconditionResult("ambiguous", f"the cameras cannot tell whether {expected}")
        chain = carriers(subject, self.tracks) if row.measured_by == "carrier" else [subject]
        if unclear := [track for track in chain if not track.evidence(self.since_ns)]:
            return _unclear(unclear[0])
        seen = [track.reading for track in chain if track.reading]
        if row.measured_by == "presence":
            seen = [expected]
        elif row.measured_by == "carrier" and seen[-1].predicate == "on":
            seen[-1] = seen[-1].but(predicate="at")
        if (seen[-1].predicate, seen[-1].object) != (expected.predicate, expected.object):
            return PostconditionResult(
                "failure", f"the {subject.entity.label} is {phrase(reading, self.tracks)}", evidence
            )
        deltas = [delta for track in chain for delta in deltas_for(track, self.beliefs)]
        deltas += [self._true(fact, subject) for fact in seen if all(delta.fact != fact for delta in deltas)]
        return PostconditionResult("success", evidence=evidence, deltas=tuple(deltas))

    def release(self) -> PostconditionResult:
        """Check that the carried thing was let go. A postcondition about what it covers cannot show that."""
        track = self.tracks.get(self.attempt.skill.carried_id)
        if track is None:
            return PostconditionResult("success")
        evidence, reading = track.evidence(self.since_ns), track.reading
        if not evidence or not reading or reading.predicate == GONE:
            return _unclear(track)
        if reading.predicate == "held_by":
            return PostconditionResult(
                "failure", f"the {track.entity.label} is {phrase(reading, self.tracks)}", evidence
            )
        return PostconditionResult("success", deltas=tuple(deltas_for(track, self.beliefs)))

    def judged_by(self, definition: SkillDefinition, entity_id: str) -> PostconditionResult:
        """Let a skill's own module judge what was done to a thing."""
        if (track := self.tracks.get(entity_id)) is None:
            return PostconditionResult("ambiguous", f"{entity_id} has not been seen")
        if not (evidence := track.evidence(self.since_ns)) or track.entity.state == "gone":
            return _unclear(track)
        contact = track.contacts.get(definition.kind)
        contact = contact if contact and contact.frames.stamp_ns >= self.attempt.started_ns else None
        judged = definition.judge(
            Aftermath(self.attempt.skill, track.entity, contact, self.watched_throughout, self.gripper)
        )
        if judged.outcome != "success":
            return PostconditionResult(judged.outcome, judged.reason, evidence)
        facts = [Proposition.of(definition.predicate, entity_id)] if definition.predicate else []
        deltas = (*state_changes(track, self.beliefs), *(self._true(fact, track) for fact in facts))
        return PostconditionResult(
            "success", "", (contact.frames, *evidence) if contact else evidence, deltas, judged.measurements
        )

    def _true(self, fact: Proposition, track: Track) -> Delta:
        before: Literal["true", "unknown"] = "true" if fact in self.beliefs else "unknown"
        return Delta(fact=fact, before=before, after="true", confidence=round(track.confidence, 2))


def _unclear(track: Track) -> PostconditionResult:
    return PostconditionResult("ambiguous", f"the {track.entity.label} cannot be seen clearly")
