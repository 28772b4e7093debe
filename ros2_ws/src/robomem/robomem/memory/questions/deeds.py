"""Answers about what was done to things: moves, picks and presses."""

from collections import Counter
from dataclasses import dataclass

from robomem.memory.places import PlaceRow, mover_of
from robomem.memory.questions.context import (
    MOST_LISTED,
    Answer,
    QueryContext,
    counted,
    sentence,
)
from robomem.memory.questions.locating import is_there
from robomem.memory.schema import places
from robomem.memory.world_model import CHANGED, MOVED
from robomem.records import TABLE, Event
from robomem.records.past import GONE, UNKNOWN, Mover

MOVERS = {"robot": "I", "other": "someone else", "unknown": "someone or something"}


@dataclass(frozen=True)
class Deed:
    """One move, pick or press of a thing: who did it, when, and the record of it."""

    entity_id: str
    mover: Mover
    wall_ns: int | None
    evidence: PlaceRow | Event  # an event for a press


def did(context: QueryContext) -> Answer:
    """Say whether, and how often, the query's deed was done."""
    deeds = _by_mover(context, _deeds(context))
    if not deeds:
        return _no_record(context)
    counts = Counter(deed.entity_id for deed in deeds)
    shares = ", ".join(f"{context.name(name)} {count}" for name, count in counts.most_common(MOST_LISTED))
    opening = f"{'yes, ' * (context.query.kind == 'did')}{times_text(len(deeds))}{context.during()}"
    latest = f"{'most recently, ' * (len(deeds) > 1)}{told(context, deeds[-1])}"
    parts = (opening + f": {shares}" * (len(counts) > 1), latest)
    return Answer(" ".join(map(sentence, parts)), list(counts), [deed.evidence for deed in deeds])


def last_moved(context: QueryContext) -> Answer:
    """Tell the last such deed, or the first: who did it, when, from where, and for which task."""
    deeds = _by_mover(context, _deeds(context))
    if not deeds:
        return _no_record(context)
    deed = deeds[0 if context.query.order == "first" else -1]
    parts = [told(context, deed)]
    event = deed.evidence if isinstance(deed.evidence, Event) else context.world.event(deed.evidence.position)
    if deed.mover == "robot" and (task := context.world.task(event.trajectory_id)) and task.instruction:
        parts.append(f'that was for the task "{task.instruction.rstrip(".")}"')
    told_of = [deed]
    if context.query.kind == "who_moved" and not context.query.order:
        told_of += [one for one in deeds if one.mover != deed.mover][-1:]
        parts += [f"before that, {told(context, one)}" for one in told_of[1:]]
    evidence, now = [one.evidence for one in told_of], context.world.present.get(deed.entity_id)
    if isinstance(deed.evidence, PlaceRow) and now:
        only = [CHANGED, places.c.sequence > deed.evidence.sequence]
        if context.world.rows([deed.entity_id], only=only, limit=1):
            parts.append(f"it is now {context.place(now)}")
            evidence.append(now)
    if context.query.kind == "who_moved" and any(one.mover == "other" for one in told_of):
        parts.append("I cannot tell one person from another")
    if is_open := deed.mover == "unknown" and context.query.kind == "who_moved":
        parts.insert(0, "I can't tell who it was")
    text = " ".join([*map(sentence, parts), _carried(context, deed.entity_id)])
    names = [one.entity_id for one in told_of]
    return Answer(text.strip(), names, evidence, known=not is_open, wall_ns=deed.wall_ns)


def history(context: QueryContext) -> Answer:
    """List what was done to the things. With no filter, also when they were first seen, hidden or lost."""
    query = context.query
    if query.negated:  # only the things count
        return Answer("", [deed.entity_id for deed in _by_mover(context, _deeds(context))])
    if query.order:
        return last_moved(context)
    if query.mover or query.place or query.relation or query.action != "move" or context.is_about_everything:
        deeds = _by_mover(context, _deeds(context))
    else:
        shown = CHANGED & (places.c.predicate != "held_by")
        starts = [context.world.place_at(name, query.since_ns or 0) for name in context.things]
        deeds = [deed_of(row._replace(change="noted", actor="unknown")) for row in starts if row]
        deeds += map(deed_of, context.world.rows(context.things, context.period, only=[shown]))
    if not deeds:
        return _no_record(context)
    names, latest = list(dict.fromkeys(deed.entity_id for deed in deeds)), deeds[-MOST_LISTED:]
    opening = f"{counted(len(names), 'thing')}{context.during()}: {context.names(names)}"
    cut = f"of {len(deeds)} entries, these are the last {len(latest)}"
    parts = [opening] * (len(names) > 1) + [cut] * (deeds != latest) + [told(context, d) for d in latest]
    return Answer(" ".join(map(sentence, parts)), names, [deed.evidence for deed in latest])


def deed_of(row: PlaceRow) -> Deed:
    return Deed(row.entity_id, row.actor, row.wall_ns, row)


def told(context: QueryContext, deed: Deed) -> str:
    """Return a clause such as "I moved the mug at 14:03 today: it was in the bowl, and then on the tray"."""
    who, name, row = MOVERS[deed.mover], context.name(deed.entity_id), deed.evidence
    when = context.when(deed.wall_ns)
    if isinstance(row, Event):
        return f"{who} pressed {name} {when}"
    when = f" {when}" if deed.mover == "robot" else f", as I noticed {when}"
    if row.predicate == "held_by" and deed.mover != "unknown":
        return f"{who} picked up {name}{when}"
    if row.predicate == UNKNOWN:
        return f"I lost track of {name} {context.when(deed.wall_ns)}"
    if row.change != "moved":
        if row.predicate == "covered_by" and deed.mover != "unknown":
            return f"{who} hid {name} {context.place(row)}{when}"
        return f"{name} was {context.place(row)} {context.when(deed.wall_ns)}"
    origin = context.world.origin(row)
    if not origin:
        return f"{who} put {name} {context.place(row)}{when}"
    if row.predicate == GONE:
        return f"{who} took {name} away{when}: it was {context.place(origin)}"
    return f"{who} moved {name}{when}: it was {context.place(origin)}, and then {context.place(row)}"


def times_text(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def _deeds(context: QueryContext) -> list[Deed]:
    """Return what was done to the query's things in its period, by anyone, oldest first."""
    query, world = context.query, context.world
    if query.action == "press":
        presses = (
            (name, *dated)
            for name in context.things
            for dated in world.indexed("pressed", name, context.period)
        )
        deeds = [Deed(name, mover_of(event), wall_ns, event) for name, event, wall_ns in presses]
        return sorted(deeds, key=lambda deed: deed.wall_ns or 0)
    if query.action == "pick" or query.relation in ("under", "held"):
        kind = places.c.predicate == ("covered_by" if query.relation == "under" else "held_by")
    else:
        in_hand = [row.sequence for row in world.present.values() if row.predicate == "held_by"]
        kind = MOVED | places.c.sequence.in_(in_hand)
    rows = world.rows(context.things, context.period, only=[kind])
    if query.action == "remove":
        return [deed_of(row) for row in rows if _is_removal(context, row)]
    return [deed_of(row) for row in rows if is_there(context, row)]


def _is_removal(context: QueryContext, row: PlaceRow) -> bool:
    origin = context.world.origin(row)
    if not context.holders:
        return row.predicate == GONE or bool(origin and origin.predicate == "inside")
    return bool(origin and origin.object_id in context.holders and row.object_id != origin.object_id)


def _by_mover(context: QueryContext, deeds: list[Deed]) -> list[Deed]:
    return [deed for deed in deeds if context.query.mover in ("", deed.mover)]


def _no_record(context: QueryContext) -> Answer:
    """Say that it did not happen, or that it is not known who did it."""
    others = _deeds(context)
    names = [] if context.is_about_everything else context.things
    if unowned := [deed for deed in others if deed.mover == "unknown"]:
        text = f"I can't tell who it was. {sentence(told(context, unowned[-1]))}"
        return Answer(text, [unowned[-1].entity_id], [unowned[-1].evidence], known=False)
    opening = {"did": "No. ", "how_often": "0 times. "}.get(context.query.kind, "")
    parts = [f"{opening}I have no record of that{context.during()}."]
    evidence = [deed.evidence for deed in others[-1:]]
    parts += [sentence(told(context, deed)) for deed in others[-1:]]
    if len(names) == 1 and not others and (now := context.world.present.get(names[0])):
        parts += [
            sentence(f"{context.name(names[0])} is now {context.place(now)}"),
            _carried(context, names[0]),
        ]
        evidence.append(now)
    return Answer(" ".join(parts).strip(), names, evidence)


def _carried(context: QueryContext, entity_id: str) -> str:
    """Return a sentence if the thing's container, support or cover has been moved since it came there."""
    row = context.world.present.get(entity_id)
    if not row or row.object_id in ("", TABLE):
        return ""
    moves = context.world.rows([row.object_id], only=[MOVED, places.c.sequence > row.sequence], limit=1)
    return "".join(f"It went along when {told(context, deed_of(move))}." for move in moves)
