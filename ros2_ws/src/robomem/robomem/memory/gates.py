"""The checks that a proposal must pass. Each returns why it does not, or None."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from robomem.memory.projector import conflict
from robomem.records import (
    ARM,
    MIN_CONFIDENCE,
    MIN_SEPARATION_NS,
    PLACEMENTS,
    SECOND_NS,
    TABLE,
    Attempt,
    Delta,
    Entity,
    Gate,
    Proposal,
    Proposition,
    Task,
    Verdict,
)
from robomem.records.predicates import ENCLOSURES, PREDICATES
from robomem.skills.registry import by_predicate

_OPERATOR = "operator"


class Failure(NamedTuple):
    check: str
    reason: str


@dataclass(frozen=True)
class Case:
    """A proposal, and what the memory knows that bears on it."""

    proposal: Proposal
    task: Task
    entities: Mapping[str, Entity]
    frame_ids: Container[str]  # carried or stored

    @property
    def deltas(self) -> tuple[Delta, ...]:
        return self.proposal.event.predicate_deltas

    @property
    def asserted(self) -> list[Proposition]:
        return [delta.fact for delta in self.deltas if delta.after == "true"]

    @property
    def verdict(self) -> Verdict:
        assert self.proposal.verdict, "ownership is checked first"
        return self.proposal.verdict

    @property
    def attempt(self) -> Attempt:
        assert self.task.attempt, "ownership is checked first"
        return self.task.attempt


def judge(case: Case) -> Failure | None:
    """Run the checks of the proposal's gate, and return the first that fails, or None if all pass."""
    for check in (_rollout, _frames, *_GATES[case.proposal.gate]):
        if reason := check(case):
            return Failure(check.__name__.lstrip("_"), reason)
    return None


def cited_frame_ids(proposal: Proposal) -> list[str]:
    observed = (name for observation in proposal.observations for name in observation.frame_ids)
    return [*proposal.event.evidence_refs, *observed]


def _rollout(case: Case) -> str | None:
    own, current = case.proposal.event.trajectory_id, case.task.rollout_id
    return None if own == current else f"the event is of rollout '{own}', but '{current}' is current"


def _frames(case: Case) -> str | None:
    for frame_id in cited_frame_ids(case.proposal):
        if frame_id not in case.frame_ids:
            return f"frame '{frame_id}' is cited, but neither carried nor stored"
    return None


def _grounded(case: Case) -> str | None:
    for name in (*case.proposal.event.entity_ids, *(name for d in case.deltas for name in d.fact.arguments)):
        if name not in case.entities and name not in (TABLE, ARM):
            return f"'{name}' is not a known entity"
    return None


def _resolved(case: Case) -> str | None:
    for relation in case.asserted:
        for name in relation.arguments:
            if name in case.entities and case.entities[name].state == "unresolved":
                return f"{relation} cannot be asserted while the identity of '{name}' is unresolved"
    return None


def _allowed(case: Case) -> str | None:
    for relation in (delta.fact for delta in case.deltas):
        if not (row := PREDICATES.get(relation.predicate)) and relation.predicate not in by_predicate():
            return f"'{relation.predicate}' is not one of {', '.join(sorted({*PREDICATES, *by_predicate()}))}"
        if len(relation.arguments) != (arity := row.arity if row else 1):
            return (
                f"{relation}: '{relation.predicate}' takes {'two entities' if arity == 2 else 'one entity'}"
            )
    return None


def _noncontradictory(case: Case) -> str | None:
    held = {relation.subject for relation in case.asserted if relation.predicate == "held_by"}
    absent = {d.fact.subject for d in case.deltas if d.fact.predicate == "present" and d.after == "false"}
    for relation in case.asserted:
        if relation.subject == relation.object:
            return f"{relation} relates an entity to itself"
        if relation.predicate in PLACEMENTS and relation.subject in absent:
            return f"{relation} places an entity that is said not to be present"
        if relation.predicate in PLACEMENTS - {"held_by"} and relation.subject in held:
            return f"'{relation.subject}' cannot be held while {relation}"
    return conflict(case.deltas)


def _confidence(case: Case) -> str | None:
    lowest = min([case.proposal.event.confidence, *(delta.confidence for delta in case.deltas)])
    return None if lowest >= MIN_CONFIDENCE else f"confidence {lowest:g} is below {MIN_CONFIDENCE:g}"


def _visual_evidence(case: Case) -> str | None:
    for observation in case.proposal.observations:
        if not observation.frame_ids:
            return f"observation '{observation.observation_id}' has no frame"
    return None


def _distinct_observations(case: Case) -> str | None:
    observations = case.proposal.observations
    if len({observation.observation_id for observation in observations}) < len(observations):
        return "an observation is given twice"
    if len({frozenset(observation.frame_ids) for observation in observations}) < len(observations):
        return "two observations are of the same frames"
    return None


def _ordered_observations(case: Case) -> str | None:
    for earlier, later in pairwise(case.proposal.observations):
        if later.stamp_ns <= earlier.stamp_ns:
            return f"observation '{later.observation_id}' is not later than '{earlier.observation_id}'"
    return None


def _agreement(case: Case) -> str | None:
    for observation in case.proposal.observations:
        if not observation.agrees:
            return f"observation '{observation.observation_id}' disagrees"
    return None


def _separation(case: Case) -> str | None:
    observations = case.proposal.observations
    if len(observations) < 2:
        return f"two observations are needed, not {len(observations)}"
    span_ns = observations[-1].stamp_ns - observations[0].stamp_ns
    if span_ns < MIN_SEPARATION_NS:
        return f"the observations span {span_ns / SECOND_NS:g} s, under {MIN_SEPARATION_NS / SECOND_NS:g} s"
    return None


def _measured(case: Case) -> str | None:
    return None if case.proposal.measurements else "a relation that cannot be seen needs a measurement"


def _measurements(case: Case) -> str | None:
    for measured in case.proposal.measurements:
        if not measured.passes:
            return f"{measured.name} is {measured.value:g}, outside {measured.low:g} to {measured.high:g}"
    return None


def _only_unknown(case: Case) -> str | None:
    for delta in case.deltas:
        if delta.after != "unknown":
            return f"a lost track cannot show that {delta.fact} is {delta.after}"
    return None


def _ownership(case: Case) -> str | None:
    verdict, attempt = case.proposal.verdict, case.task.attempt
    if verdict is None:
        return "there is no verdict"
    if attempt is None:
        return "no attempt is open"
    for what, judged, current in (
        ("attempt", verdict.attempt_id, attempt.attempt_id),
        ("subgoal", verdict.subgoal_id, attempt.subgoal_id),
        ("instruction", verdict.instruction, case.task.instruction),
    ):
        if judged != current:
            return f"the verdict is for {what} '{judged}', not '{current}'"
    return None


def _failure(case: Case) -> str | None:
    return (case.verdict.reason or "the skill failed") if case.verdict.outcome == "failure" else None


def _ambiguous(case: Case) -> str | None:
    return (case.verdict.reason or "the outcome is unclear") if case.verdict.outcome == "ambiguous" else None


def _target_visible(case: Case) -> str | None:
    return None if case.verdict.target_visible else "the target is not visible"


def _before_frames(case: Case) -> str | None:
    cited = case.verdict.before_frame_ids
    if not cited or set(cited) != set(case.attempt.before_frame_ids):
        return "the verdict does not cite the views from before the attempt"
    return next(
        (f"before frame '{name}' is not stored" for name in cited if name not in case.frame_ids), None
    )


def _after_start(case: Case) -> str | None:
    for observation in case.proposal.observations:
        if observation.stamp_ns <= case.attempt.started_ns:
            return f"observation '{observation.observation_id}' is not later than the attempt's start"
    return None


def _postconditions(case: Case) -> str | None:
    shown = case.asserted
    contained = [relation for relation in shown if relation.predicate in ENCLOSURES]
    for at in shown:  # it grows: a thing is at the place of what contains it
        if at.predicate == "at":
            derived = (
                at.but(arguments=(c.subject, *at.arguments[1:])) for c in contained if c.object == at.subject
            )
            shown += [relation for relation in derived if relation not in shown]
    unmet = (goal for goal in case.attempt.skill.postconditions if goal not in shown)
    return next((f"the postcondition {goal} is not asserted" for goal in unmet), None)


def _provenance(case: Case) -> str | None:
    event = case.proposal.event
    return None if event.source == event.actor == _OPERATOR else f"source and actor must be '{_OPERATOR}'"


def _no_deltas(case: Case) -> str | None:
    return "a command or a note cannot change facts" if case.deltas else None


_SCENE = (
    _grounded,
    _resolved,
    _allowed,
    _noncontradictory,
    _confidence,
    _visual_evidence,
    _distinct_observations,
    _ordered_observations,
    _agreement,
    _separation,
    _measurements,
)
_VERDICT = (_ownership, _failure, _ambiguous, _target_visible, _before_frames, _after_start, _postconditions)
_GATES: Mapping[Gate, tuple[Callable[[Case], str | None], ...]] = {
    "scene_relation": _SCENE,
    "geometric": (*_SCENE, _measured),
    "lost_track": (_only_unknown, _grounded, _allowed),
    "skill_completion": (*_VERDICT, *_SCENE),
    "operator": (_provenance, _grounded, _allowed, _noncontradictory),
    "record": (_no_deltas,),
}
