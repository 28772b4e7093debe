"""The things, facts and goals of the full memory, in words."""

from collections.abc import Iterable

from robomem.planning.rules.affordances import is_upturned
from robomem.planning.vlm.views import Views
from robomem.records import ARM, GOALS_SET, TABLE, Entity, Proposition, Situation, Vector
from robomem.records.predicates import OWN_PLACEMENTS

_STATES = {"hidden": "out of sight", "unresolved": "may be any of its look-alikes"}


def beliefs(situation: Situation, views: Views) -> str:
    things = [e for e in situation.entities if e.state != "gone" and e.entity_id not in (TABLE, ARM)]
    facts = [fact for fact in situation.facts if fact.is_direct and fact.predicate in OWN_PLACEMENTS]
    met = met_goals(situation)
    goals = next((e.goals for e in reversed(situation.events) if e.event_type == GOALS_SET), ())
    lines = [
        f"Known things, with points in the {views.lead.camera} view, metres ahead of the robot (x) and "
        "to its left (y), and length, width and height. Others need a point of yours:",
        *(_thing(entity, views) for entity in things),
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


def _thing(entity: Entity, views: Views) -> str:
    point = views.point_of(top_of(entity))
    where = f"at {point[0]:.0f}, {point[1]:.0f}" if point else "outside the view"
    state = f", {_STATES[entity.state]}" if entity.state in _STATES else ""
    state += ", upside down" if is_upturned(entity) else ""
    (x, y, _), size = entity.position, "x".join(f"{side_m * 100:.0f}" for side_m in entity.size)
    return f"{entity.entity_id}: {entity.label} {where}{state} (x {x:.2f}, y {y:.2f}; {size} cm)"


def _listed(title: str, relations: Iterable[Proposition]) -> str:
    text = ", ".join(map(str, relations))
    return text and f"{title}: {text}"
