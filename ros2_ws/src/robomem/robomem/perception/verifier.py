"""Judges an attempt from the frames since the arm came to rest."""

from collections.abc import Mapping

from robomem.perception.claims import phrase, proposal
from robomem.perception.postconditions import AttemptCheck
from robomem.perception.tracking.track import Track
from robomem.records import Event, Proposal, Skill, Task, Verdict
from robomem.records.predicates import SUPPORTS
from robomem.records.proposals import LOOK_AT
from robomem.skills.registry import definitions

_WORST_FIRST = ("failure", "ambiguous", "success")


def verify(task: Task, check: AttemptCheck) -> Proposal:
    """Return a proposal with the verdict on an attempt. Success needs every postcondition to hold.

    A push is also judged by its own measurements, since its postconditions may hold though nothing moved.
    """
    attempt, skill = check.attempt, check.attempt.skill
    results = [check.postcondition(expected) for expected in skill.postconditions]
    if skill.kind == "place":
        results.insert(0, check.release())
    if skill.kind == "push":
        results.append(check.judged_by(definitions()[skill.kind], skill.target.entity_id))
    worst = min(results, key=lambda result: _WORST_FIRST.index(result.outcome))
    if worst.outcome != "success":
        results = [worst]
    evidence = sorted(
        {frame_set for result in results for frame_set in result.evidence},
        key=lambda frame_set: frame_set.stamp_ns,
    )
    event = Event.new(
        task.rollout_id,
        "skill_completed",
        _summary(skill, check.tracks),
        action_type=skill.kind,
        actor="robot",
        source="skill_verifier",
        predicate_deltas=tuple({d.fact: d for result in results for d in result.deltas}.values()),
        evidence_refs=attempt.before_frame_ids,
        policy_training_eligible=True,
    )
    verdict = Verdict(
        outcome=worst.outcome,
        reason=worst.reason,
        target_visible=bool(evidence),
        attempt_id=attempt.attempt_id,
        subgoal_id=attempt.subgoal_id,
        instruction=task.instruction,
        before_frame_ids=attempt.before_frame_ids,
    )
    recent = check.recent
    claim = proposal(
        "skill_completion", event, evidence or recent.evidence(check.since_ns) or [recent.captures[-1].frames]
    )
    if worst.outcome == "success" and not event.predicate_deltas:
        claim = claim.but(event=claim.event.but(confidence=1.0))
    return claim.but(
        verdict=verdict, measurements=tuple(m for result in results for m in result.measurements)
    )


def undecided(claim: Proposal, track: Track) -> Proposal:
    """Turn a success into an ambiguous verdict, for a thing that was not seen inside its container."""
    if not (claim.verdict and claim.verdict.outcome == "success" and track.reading):
        return claim
    reason = f"the cameras cannot tell whether the {track.entity.label} went in, or fell behind"
    return claim.but(
        verdict=claim.verdict.but(outcome="ambiguous", reason=reason),
        event=claim.event.but(metadata=claim.event.metadata | {LOOK_AT: track.reading.arguments[1]}),
    )


def _summary(skill: Skill, tracks: Mapping[str, Track]) -> str:
    acted_on, definition = tracks.get(skill.subject_id), definitions().get(skill.kind)
    if skill.kind == "instruct":
        return f"Had the policy do: {skill.text}"
    what = f"the {acted_on.entity.label}" if acted_on else "what was pointed at"
    summary = f"{((definition and definition.past_tense) or skill.kind).capitalize()} {what}"
    if skill.kind != "place":
        return summary
    for outcome in skill.postconditions:
        if outcome.subject == skill.carried_id and outcome.predicate in SUPPORTS:
            return f"{summary} {phrase(outcome, tracks)}"
        if outcome.predicate == "covered_by" and outcome.subject in tracks:
            return f"{summary} over the {tracks[outcome.subject].entity.label}"
    return f"{summary} down"
