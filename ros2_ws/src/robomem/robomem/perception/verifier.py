"""Judges an attempt from the frames since the arm came to rest."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

from robomem.perception.claims import deltas_for, phrase, proposal
from robomem.perception.hand import PRESS_DEPTH_M
from robomem.perception.track import GONE, Track
from robomem.records import Attempt, Delta, Event, FrameSet, Measurement, Proposal, Proposition, Task, Verdict

_VERBS = {"pick": "Picked up", "place": "Put", "press": "Pressed"}


@dataclass(frozen=True)
class _Finding:
    outcome: Literal["success", "failure", "ambiguous"]
    reason: str = ""
    looks: tuple[FrameSet, ...] = ()
    deltas: tuple[Delta, ...] = ()
    measurements: tuple[Measurement, ...] = ()


def verify(
    task: Task,
    attempt: Attempt,
    tracks: Mapping[str, Track],
    beliefs: Collection[Proposition],
    *,
    since_ns: int,
    watching_since_ns: int,
    latest: FrameSet,
) -> Proposal:
    skill = attempt.skill
    expected = skill.postconditions[0]
    subject, acted_on = tracks.get(expected.subject), tracks.get(skill.subject_id)
    summary = (
        f"{_VERBS.get(skill.kind, skill.kind)} the {acted_on.entity.label if acted_on else skill.subject_id}"
    )
    if subject is None or acted_on is None:
        finding = _Finding("ambiguous", f"{expected.subject} has not been seen")
    elif expected.predicate == "pressed":
        finding = _press(
            subject, attempt, since_ns, watched_throughout=watching_since_ns <= attempt.started_ns
        )
    else:
        finding = _placement(expected, subject, acted_on, tracks, beliefs, since_ns)
        if skill.kind == "place":
            summary += (
                f" {phrase(expected, tracks)}" if subject is acted_on else f" over the {subject.entity.label}"
            )
    event = Event.new(
        task.rollout_id,
        "skill_completed",
        summary,
        action_type=skill.kind,
        actor="robot",
        source="skill_verifier",
        predicate_deltas=finding.deltas,
        evidence_refs=attempt.before_frame_ids,
        policy_training_eligible=True,
    )
    verdict = Verdict(
        outcome=finding.outcome,
        reason=finding.reason,
        target_visible=bool(finding.looks),
        attempt_id=attempt.attempt_id,
        subgoal_id=attempt.subgoal_id,
        instruction=task.instruction,
        before_frame_ids=attempt.before_frame_ids,
    )
    claim = proposal("skill_completion", event, finding.looks or [latest])
    return claim.but(verdict=verdict, measurements=finding.measurements)


def _placement(
    expected: Proposition,
    subject: Track,
    acted_on: Track,
    tracks: Mapping[str, Track],
    beliefs: Collection[Proposition],
    since_ns: int,
) -> _Finding:
    # A covered block cannot show that its cover was let go; only the cover can.
    for track in dict.fromkeys([acted_on, subject]):
        looks, reading = track.evidence(since_ns), track.reading
        if not looks or not reading or reading.predicate == GONE:
            return _Finding("ambiguous", f"the {track.entity.label} cannot be seen clearly")
        if reading != expected and (track is subject or reading.predicate == "held_by"):
            return _Finding("failure", f"the {track.entity.label} is {phrase(reading, tracks)}", looks)
    deltas = deltas_for(subject, beliefs) + (deltas_for(acted_on, beliefs) if acted_on is not subject else [])
    if expected in beliefs:
        deltas.append(
            Delta(fact=expected, before="true", after="true", confidence=round(subject.confidence, 2))
        )
    return _Finding("success", looks=looks or (), deltas=tuple(deltas))


def _press(button: Track, attempt: Attempt, since_ns: int, *, watched_throughout: bool) -> _Finding:
    looks = button.evidence(since_ns)
    if not looks or (button.reading and button.reading.predicate == GONE):
        return _Finding("ambiguous", f"the {button.entity.label} cannot be seen clearly")
    if button.pressed and button.pressed[0].stamp_ns >= attempt.started_ns:
        frames, depth_m = button.pressed
        delta = Delta(
            fact=attempt.skill.postconditions[0], after="true", confidence=round(button.confidence, 2)
        )
        depth = Measurement(name="press_depth_m", value=depth_m, low=PRESS_DEPTH_M[0], high=PRESS_DEPTH_M[1])
        earlier = (frames,) if frames.stamp_ns < looks[0].stamp_ns else ()
        return _Finding("success", looks=(*earlier, *looks), deltas=(delta,), measurements=(depth,))
    if watched_throughout:
        return _Finding("failure", f"the fingers never pushed the {button.entity.label} down", looks)
    return _Finding("ambiguous", "the cameras missed part of the press", looks)
