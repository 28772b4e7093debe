"""Finds where a thing is at the time of a query, and says so."""

from robomem.memory.places import PlaceRow
from robomem.memory.questions.context import (
    QueryContext,
)
from robomem.memory.schema import places
from robomem.memory.world_model import CHANGED, Period
from robomem.records import SECOND_NS, TABLE
from robomem.records.past import GONE, UNKNOWN

_CATCHING_UP_NS = 60 * SECOND_NS  # a change that is noted so soon after a blind spell happened during it


def meant(context: QueryContext) -> list[str]:
    """Return the things that the query means. Those that are gone count only for the past, or if all are."""
    there = [name for name in context.things if not context.is_gone(name)]
    return there if there and context.query.at_ns is None else context.things


def chain_of(context: QueryContext, entity_id: str) -> list[PlaceRow]:
    """Return the thing's place, then that of what it is in, on or under, and so on."""
    chain: dict[str, PlaceRow] = {}
    while entity_id not in chain and (row := _row(context, entity_id)):
        chain[entity_id], entity_id = row, row.object_id
    return list(chain.values())


def doubt_of(context: QueryContext, entity_id: str, chain: list[PlaceRow]) -> str:
    """Return why the thing's place is not known, or an empty string if it is."""
    query, world = context.query, context.world
    if not chain:
        return "I have no record of its place" + (" from then" if query.at_ns is not None else "")
    is_now = query.at_ns is None and not query.order
    if chain[-1].predicate == GONE or (is_now and context.is_gone(entity_id)):
        inside = f"{context.place(chain[0])}, which {tense(context)} " if len(chain) > 1 else ""
        return f"it {tense(context)} {inside}gone"
    if chain[0].predicate == UNKNOWN or (is_now and world.things[entity_id].state == "unresolved"):
        return "I lost track of it"
    if query.at_ns and (spell := world.blind_spell(query.at_ns)) and spell.until_ns:
        after = Period(spell.until_ns, spell.until_ns + _CATCHING_UP_NS)
        for row in world.rows([entity_id], after, only=[CHANGED], limit=1, earliest=True):
            if row.actor != "robot":
                return (
                    f"I saw nothing{context.during(spell)}. Before that it was {context.place(chain[0])}, "
                    f"and afterwards {context.place(row)}"
                )
    return ""


def arrival_of(context: QueryContext, row: PlaceRow) -> PlaceRow:
    """Return the row with which the thing came to this place, before any that only measure it again."""
    only = [CHANGED, places.c.sequence <= row.sequence]
    return row if row.change != "measured" else context.world.rows([row.entity_id], only=only, limit=1)[0]


def is_there(context: QueryContext, row: PlaceRow) -> bool:
    """Whether the row is at the query's place. People say "in" of a tray too, and of a cup that covers."""
    relation = context.query.relation
    if relation == "held":
        return row.predicate == "held_by"
    if context.holders and row.object_id not in context.holders:
        return False
    if not relation:
        return True
    return relation != "on" if row.predicate == "covered_by" else relation != "under" and row.is_resting


def chain_text(context: QueryContext, chain: list[PlaceRow]) -> str:
    said = [row for row in chain[1:] if row.object_id != TABLE]
    return f", which {tense(context)} ".join(map(context.place, [chain[0], *said]))


def tense(context: QueryContext, count: int = 1) -> str:
    is_past = context.query.at_ns is not None or context.query.order == "first"
    return ("was" if count == 1 else "were") if is_past else "is" if count == 1 else "are"


def then(context: QueryContext) -> str:
    if context.query.at_ns is not None:
        return f" at {context.clock(context.query.at_ns)}"
    return " at first" if context.query.order == "first" else ""


def age_note(context: QueryContext, entity_ids: list[str], rows: list[PlaceRow]) -> str:
    """Say how old the oldest evidence is."""
    seen, noted = context.world.seen_ns, {row.entity_id: row.wall_ns for row in rows}
    times = [wall_ns for name in entity_ids if (wall_ns := seen.get(name) or noted.get(name))]
    if context.query.at_ns is not None or context.query.order or not times:
        return ""
    return f"The oldest evidence is from {context.when(min(times)).removeprefix('at ')}."


def _row(context: QueryContext, entity_id: str) -> PlaceRow | None:
    if context.query.order == "first":
        return next(iter(context.world.rows([entity_id], limit=1, earliest=True)), None)
    if context.query.at_ns is not None:
        return context.world.place_at(entity_id, context.query.at_ns)
    return context.world.present.get(entity_id)
