"""Answers a typed query from the ledger."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from robomem.memory.questions import contents, deeds, states, summaries, whereabouts
from robomem.memory.questions.context import Answer, CannotTellError, QueryContext, sentence
from robomem.memory.schema import places
from robomem.memory.world_model import WorldModel
from robomem.records import Event
from robomem.records.queries import Query, QueryKind, QueryResult

_MOST_CITED = 50  # events; the latest are kept
_DEED = "thing relation place action mover since_ns until_ns"
_STATE = "thing relation place at_ns since_ns until_ns order"


class _Kind(NamedTuple):
    answer: Callable[[QueryContext], Answer]
    fields: str  # those that it heeds


_KINDS: Mapping[QueryKind, _Kind] = {
    "where": _Kind(whereabouts.where, "thing at_ns order"),
    "last_seen": _Kind(whereabouts.last_seen, "thing"),
    "missing": _Kind(whereabouts.missing, "thing"),
    "state": _Kind(states.state, "thing relation"),
    "beside": _Kind(whereabouts.beside, "thing place"),
    "is_at": _Kind(contents.is_at, _STATE),
    "contents": _Kind(contents.contents, f"{_STATE} negated"),
    "count": _Kind(contents.contents, f"{_STATE} negated"),
    "why": _Kind(contents.why, "thing relation place at_ns"),
    "things": _Kind(contents.things, "thing"),
    "names": _Kind(contents.given_names, ""),
    "did": _Kind(deeds.did, _DEED),
    "how_often": _Kind(deeds.did, _DEED),
    "last_moved": _Kind(deeds.last_moved, f"{_DEED} order"),
    "who_moved": _Kind(deeds.last_moved, f"{_DEED} order"),
    "history": _Kind(deeds.history, f"{_DEED} order negated"),
    "changes": _Kind(summaries.changes, "thing place mover since_ns until_ns"),
    "activity": _Kind(summaries.activity, "since_ns until_ns order"),
    "rules": _Kind(summaries.rules, ""),
}


def answer(query: Query, world: WorldModel, now_ns: int) -> QueryResult:
    """Answer a query. One with a field that its kind ignores is refused, as it asks something else."""
    query = _simplified(query)
    kind = _KINDS[query.kind]
    try:
        if unheeded := query.model_dump(exclude_defaults=True).keys() - {"kind", *kind.fields.split()}:
            fields = " or ".join(sorted(name.removesuffix("_ns") for name in unheeded))
            raise CannotTellError(f': a question of the kind "{query.kind}" takes no "{fields}"')
        if max(query.at_ns or 0, query.since_ns or 0) > now_ns:
            raise CannotTellError(": that time is yet to come")
        context = _from_below(QueryContext(query, world, now_ns))
        if query.until_ns is not None and not world.has_event_until(query.until_ns):
            raise CannotTellError(f": my record has nothing from before {context.clock(query.until_ns)}")
        found = _complement(context, kind.answer(context)) if query.negated else kind.answer(context)
    except CannotTellError as error:
        return QueryResult(answer=f"I can't tell{error}.", known=False)
    cited = (
        one if isinstance(one, Event) else world.event(one.position) for one in found.evidence[-_MOST_CITED:]
    )
    events = {event.event_id: event for event in cited}
    frame_ids = list(dict.fromkeys(name for event in events.values() for name in event.evidence_refs))
    stored = world.stored_frames(frame_ids)
    return QueryResult(
        answer=found.text,
        known=found.known,
        entity_ids=tuple(dict.fromkeys(found.entity_ids)),
        event_ids=tuple(events),
        frame_ids=tuple(name for name in frame_ids if name in stored),
        wall_ns=found.wall_ns,
    )


def _complement(context: QueryContext, found: Answer) -> Answer:
    """Name the things that the answer leaves out, of those whose places are known."""
    left_out = (name for name in context.things if name not in found.entity_ids and [name] != context.holders)
    located = [one for name in left_out if (one := whereabouts.locate(context, name)).known]
    names = [one.entity_ids[0] for one in located]
    text = sentence(f"{context.names(names) or 'none'}, by my records{context.during()}")
    return Answer(text, names, [row for one in located for row in one.evidence], found.known)


def _from_below(context: QueryContext) -> QueryContext:
    """Read "the cup on the block" as "the block under the cup", if the cup has ever hidden it."""
    query, world = context.query, context.world
    if query.relation != "on" or not query.place or context.is_about_everything or len(context.things) > 1:
        return context
    covered = [places.c.predicate == "covered_by", places.c.object_id.in_(context.things)]
    if not world.rows(context.holders, only=covered, limit=1):
        return context
    return QueryContext(
        query.but(thing=query.place, relation="under", place=query.thing), world, context.now_ns
    )


def _simplified(query: Query) -> Query:
    """Rewrite a query in its canonical form, as several kinds can ask the same thing."""
    if query.relation in states.STATES:
        return query.but(kind="state")
    if query.kind == "where" and (query.since_ns, query.until_ns) != (None, None):
        return query.but(kind="history")
    if query.kind in ("where", "last_seen") and query.order == "last":
        return query.but(kind="last_seen", order="")
    if query.kind == "last_seen" and query.order == "first":
        return query.but(kind="where")
    if query.kind in ("is_at", "contents", "count") and query.order == "last":
        return query.but(kind="last_moved")
    if query.kind == "activity" and query.mover == "robot":
        return query.but(mover="")
    return query
