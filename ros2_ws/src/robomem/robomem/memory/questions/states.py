"""Answers whether a drawer is open or closed."""

from robomem.drawers import is_closed, is_open
from robomem.memory.questions.context import Answer, QueryContext, sentence
from robomem.memory.questions.locating import age_note, meant
from robomem.memory.questions.whereabouts import joined

STATES = ("open", "closed")


def state(context: QueryContext) -> Answer:
    names = meant(context)
    drawers = [name for name in names if context.world.things[name].drawer]
    return joined([_state_of(context, name) for name in drawers or names])


def _state_of(context: QueryContext, entity_id: str) -> Answer:
    name, asked = context.name(entity_id), context.query.relation
    facts = [f for f in context.world.facts if f.subject_entity_id == entity_id and f.predicate in STATES]
    thing = context.world.things[entity_id]
    is_ajar = thing.drawer and not (is_open(thing) or is_closed(thing))
    if not (facts or is_ajar) or context.is_gone(entity_id):
        return Answer(f"I can't tell whether {name} is open or closed.", [entity_id], known=False)
    found = next((fact.predicate for fact in facts if fact.value == "true"), "partly open")
    verdict = "" if asked not in STATES else "Yes. " if found.endswith(asked) else "No. "
    events = [context.world.event_with_id(fact.evidence_ids[0]) for fact in facts]
    text = f"{verdict}{sentence(f'{name} is {found}')} {age_note(context, [entity_id], [])}"
    return Answer(text.strip(), [entity_id], events)
