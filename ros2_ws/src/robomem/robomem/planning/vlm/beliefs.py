"""The things, facts and goals of the full memory, in words."""

import math
from collections.abc import Iterable, Sequence

from robomem.planning.rules.affordances import is_upturned
from robomem.planning.vlm.views import Views
from robomem.records import ARM, GOALS_SET, TABLE, Entity, Fact, Proposition, Situation, Vector
from robomem.records.predicates import OWN_PLACEMENTS

_STATES = {"hidden": "out of sight", "unresolved": "may be any of its look-alikes"}
_SURE = 0.9  # halfway from the least confidence that the memory takes to certainty


def beliefs(situation: Situation, views: Views) -> str:
    things = [e for e in situation.entities if e.state != "gone" and e.entity_id not in (TABLE, ARM)]
    covered = {belief.subject for belief in believed(situation, "covered_by")}
    facts = [
        fact
        for fact in situation.facts
        if (fact.is_direct and fact.predicate not in ("at", "present"))
        or (fact.predicate == "at" and fact.subject_entity_id in covered)
    ]
    met = met_goals(situation)
    goals = next((e.goals for e in reversed(situation.events) if e.event_type == GOALS_SET), ())
    lines = [
        f"Things as the system sees them, which may err, with points in the {views.lead.camera} "
        "view, and length, width and height. Others need a point of yours:",
        *(_thing(entity, views, facts) for entity in things),
        _listed("Facts", (fact.proposition for fact in facts if fact.value == "true")),
        _listed("No longer certain", (fact.proposition for fact in facts if fact.value == "unresolved")),
        _listed("Goals met", met),
        _listed("Goals broken", (goal for goal in goals if goal not in met)),
    ]
    return "\n".join(filter(None, lines))


def met_goals(situation: Situation) -> list[Proposition]:
    return [fact.goal for fact in situation.facts if fact.goal]


def believed(situation: Situation, predicate: str) -> list[Proposition]:
    return [f.proposition for f in situation.facts if f.predicate == predicate and f.value == "true"]


def top_of(entity: Entity) -> Vector:
    return (entity.position[0], entity.position[1], entity.top_m)


def _thing(entity: Entity, views: Views, facts: Sequence[Fact]) -> str:
    point = views.point_of(top_of(entity))
    where = f"at {point[0]:.0f}, {point[1]:.0f}" if point else "outside the view"
    state = f", {_STATES[entity.state]}" if entity.state in _STATES else ""
    state += ", upside down" if is_upturned(entity) else ""
    places = [f for f in facts if f.subject_entity_id == entity.entity_id and f.predicate in OWN_PLACEMENTS]
    if not places:
        state += ", doubtful: not confirmed"
    elif all(fact.confidence < _SURE for fact in places):
        state += ", doubtful: may be another thing"
    yaw = "" if entity.is_round else f", yaw {round(math.degrees(math.remainder(entity.yaw, math.pi)))}"
    (x, y, _), size = entity.position, "x".join(f"{side_m * 100:.0f}" for side_m in entity.size)
    return f"{entity.entity_id}: {entity.label} {where}{state} (x {x:.3f}, y {y:.3f}; {size} cm{yaw})"


def _listed(title: str, relations: Iterable[Proposition]) -> str:
    text = ", ".join(map(str, relations))
    return text and f"{title}: {text}"
