"""Answers about what is at a place, or there at all, and about the evidence for that."""

from collections.abc import Iterable
from dataclasses import replace

from robomem.language.nouns import kind_of
from robomem.memory.places import PlaceRow
from robomem.memory.questions.context import (
    MOST_LISTED,
    Answer,
    CannotTellError,
    QueryContext,
    counted,
    listed,
    sentence,
)
from robomem.memory.questions.locating import (
    age_note,
    arrival_of,
    chain_of,
    chain_text,
    doubt_of,
    is_there,
    meant,
    tense,
    then,
)
from robomem.memory.questions.whereabouts import absence, joined, locate, where
from robomem.memory.world_model import CHANGED, Period
from robomem.records import TABLE
from robomem.records.past import GONE
from robomem.records.predicates import PREDICATES

_DEFINITE = ("the ", "my ", "all ", "both ", "every", "each ")


def is_at(context: QueryContext) -> Answer:
    """Say whether the things are at the place.

    "The blocks" must all be; of "a block" or "blocks", one will do.
    """
    is_any = len(context.things) > 1 and not context.query.thing.casefold().startswith(_DEFINITE)
    if is_any or context.period != Period():
        found = contents(context)
        verdict = "Yes. " if found.entity_ids else "No. "
        return replace(found, text=verdict + found.text) if found.known else found
    names = meant(context)
    answers = [locate(context, name) for name in names]
    if not all(answer.known or context.is_gone(name) for name, answer in zip(names, answers, strict=True)):
        return replace(joined(answers), known=False)
    depths = {_depth(context, name) for name in names}
    verdict = {0: "Yes", 1: "Not directly", None: "No"}[depths.pop()] if len(depths) == 1 else "Not all"
    told = joined([a if a.known else absence(context, a.entity_ids[0]) for a in answers])
    return replace(told, text=f"{verdict}. {told.text}")


def contents(context: QueryContext) -> Answer:
    """Name and count the things at a place, or all that are there if the query has none."""
    if context.period != Period():
        return _visitors(context)
    for holder in context.holders:
        if holder != TABLE and len(context.holders) == 1 and not (located := locate(context, holder)).known:
            return located
        if (
            (thing := context.world.things.get(holder))
            and thing.drawer
            and not thing.drawer.rim_m
            and context.query.relation == "in"
        ):
            return Answer(f"I can't tell: I have not seen inside {context.name(holder)}.", known=False)
    chains = {name: chain_of(context, name) for name in context.things if [name] != context.holders}
    doubts = [name for name, chain in chains.items() if doubt_of(context, name, chain)]
    depths = {name: _depth(context, name) for name in chains if name not in doubts}
    direct, indirect = ([name for name in depths if depths[name] == depth] for depth in (0, 1))
    unsure = [name for name in doubts if chains[name] and chains[name][-1].predicate != GONE]
    unsure = [name for name in unsure if context.query.at_ns or not context.is_gone(name)]
    verb, there = (
        tense(context, len(direct)),
        _there(context, (chains[name][0] for name in direct)) + then(context),
    )
    if direct:
        parts = [f"{_tally(context, direct)} {verb} {there}: {_members(context, direct, chains)}"]
    else:
        kind = "nothing" if context.is_about_everything else "no such thing"
        parts = [f"{kind} that I know of {tense(context)}{' directly' * bool(indirect)} {there}"]
    parts += [
        f"{context.name(n)} {tense(context)} {chain_text(context, chains[n])}" for n in indirect[:MOST_LISTED]
    ]
    if unsure:
        parts.append(f"I can't tell where {context.names(unsure)} {tense(context, len(unsure))}")
    found = [*direct, *indirect]
    evidence = [arrival_of(context, chains[name][0]) for name in found]
    if not found and (last := _last_departure(context)):
        evidence.append(last)
    text = " ".join([*map(sentence, parts), age_note(context, [*found, *context.holders], evidence)])
    return Answer(text.strip(), found, evidence, known=bool(found or not unsure))


def why(context: QueryContext) -> Answer:
    """Give the belief, and the events that it rests on."""
    query = context.query
    belief = (where if not query.relation else is_at if query.thing else contents)(context)
    rows = [row for row in belief.evidence if isinstance(row, PlaceRow)]
    reasons = []
    for row in rows[:MOST_LISTED]:
        event = context.world.event(row.position)
        frames = len(context.world.stored_frames(event.evidence_refs))
        source = f"the {event.source.replace('_', ' ')}" if event.source else "an event"
        reasons.append(
            f'{context.when(row.wall_ns)}, {source} recorded "{event.summary or event.event_type}", with '
            f"confidence {event.confidence:.2f} and {counted(frames, 'stored frame')}"
        )
    text = belief.text.removeprefix("Yes. ").replace("No. ", "I do not believe that. ", 1)
    return replace(belief, text=" ".join([text, *map(sentence, dict.fromkeys(reasons))]))


def things(context: QueryContext) -> Answer:
    names = [name for name in context.things if not context.is_gone(name)]
    parts = []
    for thing in (context.world.things[name] for name in names):
        size = " × ".join(f"{side_m * 100:.0f}" for side_m in thing.size)
        unseen = thing.state != "visible" and "out of sight"
        details = (thing.entity_id, thing.name and thing.color, any(thing.size) and f"{size} cm", unseen)
        parts.append(f"the {thing.label} ({', '.join(detail for detail in details if detail)})")
    rows = [context.world.present[name] for name in names if name in context.world.present]
    text = f"I know of {counted(len(names), 'thing')}{': ' * bool(parts)}{', '.join(parts)}."
    return Answer(f"{text} {age_note(context, names, rows)}".strip(), names, rows)


def given_names(context: QueryContext) -> Answer:
    """Give the words for each thing, one a line, so that a reader can find them in a question."""
    return Answer("\n".join(sorted({thing.name for thing in context.world.things.values()} - {""})))


def _depth(context: QueryContext, entity_id: str) -> int | None:
    """Return 0 if the thing is at the query's place, 1 if only by way of another, and None if it is not."""
    relation, holders, chain = context.query.relation, context.holders, chain_of(context, entity_id)
    if (
        not chain
        or chain[0].predicate == GONE
        or (context.query.at_ns is None and context.is_gone(entity_id))
    ):
        return None
    if relation == "under" and any(
        r.object_id == entity_id for h in holders for r in chain_of(context, h)[:1]
    ):
        return 0
    if is_there(context, chain[0]):
        return 0
    outer = [row for row in chain[1:] if is_there(context, row)]
    return None if not outer else 0 if outer[0].predicate == "inside" else 1


def _visitors(context: QueryContext) -> Answer:
    """Name the things that were at the place at some time in the period."""
    since_ns, names = context.period.since_ns, [n for n in context.things if [n] != context.holders]
    earlier = [context.world.place_at(name, since_ns) for name in names] if since_ns else []
    rows = [*filter(None, earlier), *context.world.rows(names, context.period, only=[CHANGED])]
    visits = {row.entity_id: row for row in rows if row.predicate != GONE and is_there(context, row)}
    there = _there(context, visits.values()) + context.during()
    if not visits:
        which = (
            "anything" if context.is_about_everything else " or ".join(map(context.name, names[:MOST_LISTED]))
        )
        return Answer(f"I have no record of {which or 'that'} {there}.")
    parts = [
        f"{context.name(name)}, last noted there {context.when(row.wall_ns)}" for name, row in visits.items()
    ]
    text = f"{counted(len(visits), 'thing')} {'was' if len(visits) == 1 else 'were'} {there} at some time"
    return Answer(f"{text}: {'; '.join(parts[:MOST_LISTED])}.", list(visits), list(visits.values()))


def _last_departure(context: QueryContext) -> PlaceRow | None:
    """Return a present place that shows how the query's place came to be empty."""
    rows = context.world.present.values() if context.query.at_ns is None and context.holders else ()
    left = (row for row in rows if (origin := context.world.origin(row)) and is_there(context, origin))
    return max(left, default=None)


def _tally(context: QueryContext, names: list[str]) -> str:
    """Return words such as "2 blocks"."""
    kinds = {kind_of(context.world.things[name]) for name in names}
    is_one_kind = len(kinds) == 1 and not context.is_about_everything
    return counted(len(names), kinds.pop() if is_one_kind else "thing")


def _members(context: QueryContext, names: list[str], chains: dict[str, list[PlaceRow]]) -> str:
    """List the things, each with its own place if the query's place leaves that open."""
    if len(context.holders) == 1 or not (context.holders or context.query.relation == "under"):
        return context.names(names)
    return listed([f"{context.name(name)} {context.place(chains[name][0])}" for name in names])


def _there(context: QueryContext, rows: Iterable[PlaceRow]) -> str:
    """Return the query's place in words, with the relation that the things there really have."""
    relation = context.query.relation
    if not context.holders:
        return {"held": "in my hand", "under": "hidden", "": "there"}.get(relation) or _no_place()
    wordings = {PREDICATES[row.predicate].wording for row in rows if row.object_id in context.holders}
    word = wordings.pop() if len(wordings) == 1 else relation or "at"
    return f"{word} {' or '.join(map(context.name, context.holders[:MOST_LISTED]))}"


def _no_place() -> str:
    raise CannotTellError(" which place is meant")
