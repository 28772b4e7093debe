"""Answers about one thing after another: where it is, when it was seen, and what is beside it."""

import math

from robomem.memory.questions.context import (
    MOST_LISTED,
    Answer,
    CannotTellError,
    QueryContext,
    sentence,
)
from robomem.memory.questions.locating import (
    age_note,
    arrival_of,
    chain_of,
    chain_text,
    doubt_of,
    meant,
    tense,
    then,
)
from robomem.memory.schema import places
from robomem.records import TABLE, Entity
from robomem.records.past import GONE, UNKNOWN


def where(context: QueryContext) -> Answer:
    return joined([locate(context, name) for name in meant(context)])


def locate(context: QueryContext, entity_id: str) -> Answer:
    """Say where one thing is, and how old the evidence is."""
    name, chain, verb = context.name(entity_id), chain_of(context, entity_id), tense(context)
    if doubt := doubt_of(context, entity_id, chain):
        text = f"I can't tell where {name} {verb}{then(context)}: {doubt}. {_last_sight(context, entity_id)}"
        return Answer(text.strip(), [entity_id], chain, known=False)
    arrival = arrival_of(context, chain[0])
    evidence = f"I have known that since {context.clock(arrival.wall_ns)}." if arrival.wall_ns else ""
    seen_ns, at_ns = context.world.seen_ns.get(entity_id), context.query.at_ns
    if seen_ns and not context.query.order and (at_ns is None or seen_ns < at_ns):
        evidence += f" I last saw it {context.when(seen_ns)}."
    elif not seen_ns:
        evidence = f"I noted that {context.when(arrival.wall_ns)}."
    text = sentence(f"{name} {verb} {chain_text(context, chain)}{then(context)}")
    outer = [row for row in chain[1:] if row.object_id != TABLE]
    holders = [row.object_id for row in chain if row.object_id in context.world.things]
    return Answer(f"{text} {evidence.strip()}".strip(), [entity_id, *holders], [arrival, *outer])


def last_seen(context: QueryContext) -> Answer:
    answers = []
    for name in context.things:
        rows = context.world.rows([name], only=[places.c.predicate.not_in((GONE, UNKNOWN))], limit=1)
        text = _last_sight(context, name, context.name(name))
        answers.append(
            Answer(text or f"I can't tell when I saw {context.name(name)}.", [name], rows, bool(text))
        )
    return joined(answers)


def missing(context: QueryContext) -> Answer:
    gone = [absence(context, name) for name in context.things if context.is_gone(name)]
    lost = [locate(context, name) for name in context.things if not context.is_gone(name)]
    answers = [*gone, *(answer for answer in lost if not answer.known)]
    return joined(answers) if answers else Answer("Nothing that I know of is missing.")


def beside(context: QueryContext) -> Answer:
    """Say how far each thing is from the place, and on which side as the robot sees it, nearest first."""
    measured = {
        name: thing
        for name, thing in context.world.things.items()
        if any(thing.size) and not doubt_of(context, name, chain_of(context, name))
    }
    if len(context.holders) != 1 or not (middle := measured.get(context.holders[0])):
        raise CannotTellError(": that needs one thing whose position I know")
    others = [measured[name] for name in context.things if name in measured and name != middle.entity_id]
    if not others:
        raise CannotTellError(": I do not know where the other things are")
    others.sort(key=lambda thing: math.dist(thing.position[:2], middle.position[:2]))
    parts = [f"{context.name(thing.entity_id)} is {_offset_text(thing, middle)}" for thing in others]
    names = [thing.entity_id for thing in others]
    rows = [context.world.present[name] for name in (middle.entity_id, *names)]
    text = f"From the middle of {context.name(middle.entity_id)}: {'; '.join(parts[:MOST_LISTED])}."
    return Answer(f"{text} {age_note(context, [middle.entity_id, *names], rows)}".strip(), names, rows)


def _offset_text(thing: Entity, origin: Entity) -> str:
    ahead_m, left_m = (thing.position[axis] - origin.position[axis] for axis in (0, 1))
    sides = ((left_m, "to my left", "to my right"), (ahead_m, "farther from me", "nearer me"))
    least_m = max(abs(ahead_m), abs(left_m), 0.03) / 3
    words = [plus if offset_m > 0 else minus for offset_m, plus, minus in sides if abs(offset_m) > least_m]
    return ", ".join([f"{math.hypot(ahead_m, left_m) * 100:.0f} cm away", *words])


def absence(context: QueryContext, entity_id: str) -> Answer:
    text = f"{sentence(f'{context.name(entity_id)} is gone')} {_last_sight(context, entity_id)}"
    return Answer(text.strip(), [entity_id], chain_of(context, entity_id))


def joined(answers: list[Answer]) -> Answer:
    more = f" And {len(answers) - MOST_LISTED} more." if len(answers) > MOST_LISTED else ""
    return Answer(
        " ".join(answer.text for answer in answers[:MOST_LISTED]) + more,
        [name for answer in answers for name in answer.entity_ids],
        [row for answer in answers for row in answer.evidence],
        any(answer.known for answer in answers),
    )


def _last_sight(context: QueryContext, entity_id: str, name: str = "it") -> str:
    shown = places.c.predicate.not_in((GONE, UNKNOWN, "covered_by"))
    rows = context.world.rows([entity_id], only=[shown], limit=1) if context.query.at_ns is None else []
    if not rows:
        return ""
    if seen_ns := context.world.seen_ns.get(entity_id):
        return f"I last saw {name} {context.when(seen_ns)}, {context.place(rows[0])}."
    return f"I last noted {name} {context.when(rows[0].wall_ns)}, {context.place(rows[0])}."
