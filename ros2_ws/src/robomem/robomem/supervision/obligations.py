"""Goals: which ones a plan commits to, which are broken, and when they count as seen."""

import math
from collections.abc import Iterable
from itertools import dropwhile, product

from robomem.records import GOALS_SET, Entity, Event, MemoryState, Proposition, Scene, Skill, Subgoal, Task
from robomem.records.predicates import ENCLOSURES
from robomem.records.skills import AT_SPOT_M
from robomem.skills.registry import by_predicate

CONFIRM_NS = 500_000_000
_SAME_SIZE = 0.3


def goals_of(subgoals: Iterable[Subgoal]) -> tuple[Proposition, ...]:
    """Return what a plan should leave true at its end. An outcome that a later subgoal undoes is left out."""
    goals: list[Proposition] = []
    for subgoal in subgoals:
        if subgoal.origin == "nominal" and subgoal.status not in ("skipped", "replaced"):
            goals = [goal for goal in goals if not _disturbs(subgoal, goal) and goal.predicate != "held_by"]
            goals += subgoal.postconditions
    return tuple(goals)


def unsupported(task: Task, state: MemoryState) -> list[Proposition]:
    met = {fact.goal for fact in state.facts}
    return [goal for goal in task.goals if goal not in met]


def broken(task: Task, state: MemoryState, dependencies: str) -> list[Proposition]:
    """Return the goals that have lost their support, and that no queued subgoal will see to."""
    match dependencies:
        case "explicit":
            lacking = unsupported(task, state)
        case "recompute":
            direct = {fact.proposition for fact in state.facts if fact.is_direct and fact.value == "true"}
            lacking = [goal for goal in task.goals if not _follows(goal, direct)]
        case _:
            lacking = []
    queued = [subgoal for subgoal in task.subgoals if subgoal.is_open]
    return [goal for goal in lacking if not any(_disturbs(subgoal, goal) for subgoal in queued)]


def repair_for(goal: Proposition, task: Task, state: MemoryState) -> Subgoal:
    """Return a subgoal that restores a goal, by repeating the one that first met it."""
    original = next(subgoal for subgoal in reversed(task.subgoals) if goal in subgoal.postconditions)
    about = [fact for fact in state.facts if fact.is_direct and fact.subject_entity_id in goal.arguments]
    trigger = max(about, key=lambda fact: (fact.proposition == goal, fact.sequence), default=None)
    return Subgoal(
        text=original.text,
        origin="repair",
        trigger_event_id=trigger.evidence_ids[0] if trigger else "",
        counted=original.counted,
        skills=original.skills,
    )


def unseen(task: Task, scene: Scene, retracted_ns: int) -> list[str]:
    """Return, in words, the goals that the cameras have not shown for long enough since the arm drew back."""
    steady = {
        s.relation for s in scene.sightings if scene.stamp_ns - max(s.since_ns, retracted_ns) >= CONFIRM_NS
    }
    seen_ids = {relation.subject for relation in steady}
    hidden_ids = {entity.entity_id for entity in scene.entities if entity.state == "hidden"}
    lacking = []
    for goal in task.goals:
        through_container = (
            goal.predicate in ENCLOSURES and goal.subject in hidden_ids and goal.object in seen_ids
        )
        shows = goal.object or ((owner := by_predicate().get(goal.predicate)) and owner.is_observed)
        if shows and goal not in steady and not through_container:
            lacking.append(str(goal))
    last = next((subgoal for subgoal in reversed(task.subgoals) if subgoal.status == "done"), None)
    if last and last.reveals_id and last.reveals_id not in seen_ids:
        lacking.append(f"{last.reveals_id} where its cover was")
    return lacking


def accidental_counts(task: Task, events: Iterable[Event]) -> list[Event]:
    """Return the arm's mishaps that brought about what the task counts, such as a drop onto the target."""
    counted = {goal for subgoal in task.subgoals if subgoal.counted for goal in subgoal.postconditions}
    return [
        event
        for event in events
        if event.event_type == "unexpected_outcome"
        and any(d.fact in counted and d.after == "true" != d.before for d in event.predicate_deltas)
    ]


def off_spot(skill: Skill, entities: Iterable[Entity]) -> str:
    """Say how far a thing is from the spot where a skill was to put it; an empty string if it is near."""
    carried = next((entity for entity in entities if entity.entity_id == skill.carried_id), None)
    if not (carried and skill.target.pose):
        return ""
    miss_m = math.dist(carried.position[:2], skill.target.pose.position[:2])
    return f"the {carried.label} is {miss_m * 1000:.0f} mm from its spot" if miss_m > AT_SPOT_M else ""


def mistakable(task: Task, scene: Scene, events: Iterable[Event]) -> str:
    """Name a thing that turned up while the plan ran, and may be the one that a goal is about.

    The observer may have kept that one's id on something else. This does not matter if both meet the goal.
    """
    since_plan = dropwhile(lambda event: event.event_type != GOALS_SET, events)
    deltas = (delta for event in since_plan for delta in event.predicate_deltas if delta.after == "true")
    appeared = {delta.fact.subject for delta in deltas if delta.fact.predicate == "present"}
    visible = {entity.entity_id: entity for entity in scene.entities if entity.state == "visible"}
    seen, known = {sighting.relation for sighting in scene.sightings}, {goal.subject for goal in task.goals}
    for goal, name in product(task.goals, sorted((appeared - known) & visible.keys())):
        own, other = visible.get(goal.subject), visible[name]
        if (
            own
            and goal.object
            and _look_alike(own, other)
            and Proposition.of(goal.predicate, name, goal.object) not in seen
        ):
            return f"{name} has turned up, and may be the {own.label} of {goal}"
    return ""


def _look_alike(first: Entity, second: Entity) -> bool:
    sides = zip(sorted(first.size), sorted(second.size), strict=True)
    return first.color == second.color and all(math.isclose(a, b, rel_tol=_SAME_SIZE) for a, b in sides)


def _disturbs(subgoal: Subgoal, goal: Proposition) -> bool:
    """Whether the subgoal decides the goal anew: it acts on its subject, or takes its cover away."""
    acted_on = subgoal.skills[0].subject_id
    return acted_on == goal.subject or (goal.predicate == "covered_by" and acted_on == goal.object)


def _follows(goal: Proposition, direct: set[Proposition]) -> bool:
    carriers = [goal.subject]
    for carrier in carriers:
        if goal.but(arguments=(carrier, *goal.arguments[1:])) in direct:
            return True
        if goal.predicate == "at":
            carriers += [
                fact.arguments[1]
                for fact in direct
                if fact.subject == carrier and fact.predicate in ENCLOSURES
            ]
    return False
