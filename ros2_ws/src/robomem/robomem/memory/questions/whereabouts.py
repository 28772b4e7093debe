"""Answers about where things are, now or at a time."""

from dataclasses import replace

from robomem.memory.places import PlaceRow
from robomem.memory.questions.context import (
    CHANGED,
    MOST_LISTED,
    Answer,
    CannotTellError,
    Context,
    counted,
    listed,
    sentence,
)
from robomem.memory.schema import places
from robomem.memory.world import Period
from robomem.planning.rules.names import kind_of
from robomem.records import SECOND_NS, TABLE
from robomem.records.past import GONE, UNKNOWN

_CATCHING_UP_NS = 60 * SECOND_NS  # a change that is noted so soon after a blind spell happened during it
_INDEFINITE = ("a ", "an ", "any ")


def where(context: Context) -> Answer:
    return _joined([locate(context, name) for name in _meant(context)])


def locate(context: Context, entity_id: str) -> Answer:
    """Say where one thing is, and how old the evidence is."""
    name, chain, verb = context.name(entity_id), _chain(context, entity_id), _tense(context)
    if doubt := _doubt(context, entity_id, chain):
        text = f"I can't tell where {name} {verb}{_then(context)}: {doubt}. {_last_sight(context, entity_id)}"
        return Answer(text.strip(), [entity_id], chain, known=False)
    arrival = _arrival(context, chain[0])
    evidence = f"I have known that since {context.clock(arrival.wall_ns)}." if arrival.wall_ns else ""
    seen_ns, at_ns = context.world.seen_ns.get(entity_id), context.query.at_ns
    if seen_ns and not context.query.order and (at_ns is None or seen_ns < at_ns):
        evidence += f" I last saw it {context.when(seen_ns)}."
    elif not seen_ns:
        evidence = f"That was recorded {context.when(arrival.wall_ns)}."
    text = sentence(f"{name} {verb} {_places(context, chain)}{_then(context)}")
    outer = [row for row in chain[1:] if row.object_id != TABLE]
    holders = [row.object_id for row in chain if row.object_id in context.world.things]
    return Answer(f"{text} {evidence.strip()}".strip(), [entity_id, *holders], [arrival, *outer])


def is_at(context: Context) -> Answer:
    is_any = context.is_about_everything and "every" not in context.query.thing
    if is_any or context.query.thing.casefold().startswith(_INDEFINITE) or context.period != Period():
        found = contents(context)
        return (
            replace(found, text=f"{'Yes' if found.entity_ids else 'No'}. {found.text}")
            if found.known
            else found
        )
    names = _meant(context)
    answers = [locate(context, name) for name in names]
    if not all(answer.known or context.is_gone(name) for name, answer in zip(names, answers, strict=True)):
        return replace(_joined(answers), known=False)
    depths = {_depth(context, name) for name in names}
    verdict = {0: "Yes", 1: "Not directly", None: "No"}[depths.pop()] if len(depths) == 1 else "Not all"
    joined = _joined([a if a.known else _absence(context, a.entity_ids[0]) for a in answers])
    return replace(joined, text=f"{verdict}. {joined.text}")


def contents(context: Context) -> Answer:
    """Name and count the things at a place, or all that are there if the query has none."""
    if context.period != Period():
        return _visitors(context)
    for holder in context.holders:
        if holder != TABLE and len(context.holders) == 1 and not (located := locate(context, holder)).known:
            return located
    chains = {name: _chain(context, name) for name in context.things if name not in context.holders}
    doubts = [name for name, chain in chains.items() if _doubt(context, name, chain)]
    depths = {name: _depth(context, name) for name in chains if name not in doubts}
    direct, indirect = ([name for name in depths if depths[name] == depth] for depth in (0, 1))
    unsure = [name for name in doubts if chains[name] and chains[name][-1].predicate != GONE]
    unsure = [name for name in unsure if context.query.at_ns or not context.is_gone(name)]
    verb, there = _tense(context, len(direct)), _there(context) + _then(context)
    if direct:
        parts = [f"{_tally(context, direct)} {verb} {there}: {_members(context, direct, chains)}"]
    else:
        kind = "nothing" if context.is_about_everything else "no such thing"
        parts = [f"{kind} that I know of {_tense(context)}{' directly' * bool(indirect)} {there}"]
    parts += [
        f"{context.name(n)} {_tense(context)} {_places(context, chains[n])}" for n in indirect[:MOST_LISTED]
    ]
    if unsure:
        parts.append(f"I can't tell where {context.names(unsure)} {_tense(context, len(unsure))}")
    found = [*direct, *indirect]
    evidence = [_arrival(context, chains[name][0]) for name in found]
    if not found and (last := _last_departure(context)):
        evidence.append(last)
    text = " ".join([*map(sentence, parts), _age(context, [*found, *context.holders], evidence)])
    return Answer(text.strip(), found, evidence, known=bool(found or not unsure))


def last_seen(context: Context) -> Answer:
    answers = []
    for name in context.things:
        rows = context.world.rows([name], only=[places.c.predicate.not_in((GONE, UNKNOWN))], limit=1)
        text = _last_sight(context, name, context.name(name))
        answers.append(
            Answer(text or f"I can't tell when I saw {context.name(name)}.", [name], rows, bool(text))
        )
    return _joined(answers)


def why(context: Context) -> Answer:
    """Give the belief, and the events that it rests on."""
    belief = is_at(context) if context.query.relation else where(context)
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


def things(context: Context) -> Answer:
    names = [name for name in context.things if not context.is_gone(name)]
    parts = []
    for thing in (context.world.things[name] for name in names):
        size = " × ".join(f"{side_m * 100:.0f}" for side_m in thing.size)
        details = (thing.entity_id, thing.name and thing.color, any(thing.size) and f"{size} cm")
        parts.append(f"the {thing.label} ({', '.join(detail for detail in details if detail)})")
    rows = [context.world.present[name] for name in names if name in context.world.present]
    text = f"I know of {counted(len(names), 'thing')}{': ' * bool(parts)}{', '.join(parts)}."
    return Answer(f"{text} {_age(context, names, rows)}".strip(), names, rows)


def missing(context: Context) -> Answer:
    gone = [_absence(context, name) for name in context.things if context.is_gone(name)]
    lost = [locate(context, name) for name in context.things if not context.is_gone(name)]
    answers = [*gone, *(answer for answer in lost if not answer.known)]
    return _joined(answers) if answers else Answer("Nothing that I know of is missing.")


def _meant(context: Context) -> list[str]:
    """Of several that fit, those that are gone are not meant, unless the question is about the past."""
    there = [name for name in context.things if not context.is_gone(name)]
    return there if there and context.query.at_ns is None else context.things


def _row(context: Context, entity_id: str) -> PlaceRow | None:
    if context.query.order == "first":
        return next(iter(context.world.rows([entity_id], limit=1, earliest=True)), None)
    if context.query.at_ns is not None:
        return context.world.place_at(entity_id, context.query.at_ns)
    return context.world.present.get(entity_id)


def _chain(context: Context, entity_id: str) -> list[PlaceRow]:
    """Return the thing's place, then that of what it is in, on or under, and so on."""
    chain: dict[str, PlaceRow] = {}
    while entity_id not in chain and (row := _row(context, entity_id)):
        chain[entity_id], entity_id = row, row.object_id
    return list(chain.values())


def _doubt(context: Context, entity_id: str, chain: list[PlaceRow]) -> str:
    """Return why its place is not known, or nothing if it is."""
    query, world = context.query, context.world
    if not chain:
        return "I have no record of its place" + (" from then" if query.at_ns is not None else "")
    is_now = query.at_ns is None and not query.order
    if chain[-1].predicate == GONE or (is_now and context.is_gone(entity_id)):
        inside = f"{context.place(chain[0])}, which {_tense(context)} " if len(chain) > 1 else ""
        return f"it {_tense(context)} {inside}gone"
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


def _depth(context: Context, entity_id: str) -> int | None:
    """Return 0 if the thing is at the query's place, 1 if only by way of another, and None if it is not."""
    relation, holders, chain = context.query.relation, context.holders, _chain(context, entity_id)
    if (
        not chain
        or chain[0].predicate == GONE
        or (context.query.at_ns is None and context.is_gone(entity_id))
    ):
        return None
    if relation == "under" and any(r.object_id == entity_id for h in holders for r in _chain(context, h)[:1]):
        return 0
    if is_there(context, chain[0]):
        return 0
    outer = [row for row in chain[1:] if is_there(context, row)]
    return None if not outer else 0 if outer[0].predicate == "inside" else 1


def is_there(context: Context, row: PlaceRow) -> bool:
    """Whether the row is at the query's place. People say "in" and "on" alike, of a tray for one."""
    relation = context.query.relation
    if relation == "held":
        return row.predicate == "held_by"
    if context.holders and row.object_id not in context.holders:
        return False
    if not relation:
        return True
    return row.predicate == "covered_by" if relation == "under" else row.is_resting


def _visitors(context: Context) -> Answer:
    """Name the things that were at the place at some time in the period."""
    since_ns, names = context.period.since_ns, [n for n in context.things if n not in context.holders]
    earlier = [context.world.place_at(name, since_ns) for name in names] if since_ns else []
    rows = [*filter(None, earlier), *context.world.rows(names, context.period, only=[CHANGED])]
    visits = {row.entity_id: row for row in rows if row.predicate != GONE and is_there(context, row)}
    there = _there(context) + context.during()
    if not visits:
        return Answer(f"I have no record of {'anything' if context.is_about_everything else 'that'} {there}.")
    parts = [
        f"{context.name(name)}, last noted there {context.when(row.wall_ns)}" for name, row in visits.items()
    ]
    text = f"{counted(len(visits), 'thing')} {'was' if len(visits) == 1 else 'were'} {there} at some time"
    return Answer(f"{text}: {'; '.join(parts[:MOST_LISTED])}.", list(visits), list(visits.values()))


def _arrival(context: Context, row: PlaceRow) -> PlaceRow:
    """Return the row with which the thing came to this place, before any that only measure it again."""
    only = [CHANGED, places.c.sequence <= row.sequence]
    return row if row.change != "measured" else context.world.rows([row.entity_id], only=only, limit=1)[0]


def _last_departure(context: Context) -> PlaceRow | None:
    """Return a present place that shows how the query's place came to be empty."""
    rows = context.world.present.values() if context.query.at_ns is None and context.holders else ()
    left = (row for row in rows if (origin := context.world.origin(row)) and is_there(context, origin))
    return max(left, default=None)


def _absence(context: Context, entity_id: str) -> Answer:
    text = f"{sentence(f'{context.name(entity_id)} is gone')} {_last_sight(context, entity_id)}"
    return Answer(text.strip(), [entity_id], _chain(context, entity_id))


def _last_sight(context: Context, entity_id: str, name: str = "it") -> str:
    shown = places.c.predicate.not_in((GONE, UNKNOWN, "covered_by"))
    rows = context.world.rows([entity_id], only=[shown], limit=1) if context.query.at_ns is None else []
    if not rows:
        return ""
    if seen_ns := context.world.seen_ns.get(entity_id):
        return f"I last saw {name} {context.when(seen_ns)}, {context.place(rows[0])}."
    return f"I last noted {name} {context.when(rows[0].wall_ns)}, {context.place(rows[0])}."


def _age(context: Context, entity_ids: list[str], rows: list[PlaceRow]) -> str:
    """Say how old the oldest evidence is."""
    seen, noted = context.world.seen_ns, {row.entity_id: row.wall_ns for row in rows}
    times = [wall_ns for name in entity_ids if (wall_ns := seen.get(name) or noted.get(name))]
    if context.query.at_ns is not None or context.query.order or not times:
        return ""
    return f"The oldest evidence is from {context.when(min(times)).removeprefix('at ')}."


def _tally(context: Context, names: list[str]) -> str:
    """Return words such as "2 blocks"."""
    kinds = {kind_of(context.world.things[name]) for name in names}
    is_one_kind = len(kinds) == 1 and not context.is_about_everything
    return counted(len(names), kinds.pop() if is_one_kind else "thing")


def _members(context: Context, names: list[str], chains: dict[str, list[PlaceRow]]) -> str:
    """Where the query's place leaves it open, say of each where it is."""
    if len(context.holders) == 1 or not (context.holders or context.query.relation == "under"):
        return context.names(names)
    return listed([f"{context.name(name)} {context.place(chains[name][0])}" for name in names])


def _places(context: Context, chain: list[PlaceRow]) -> str:
    said = [row for row in chain[1:] if row.object_id != TABLE]
    return f", which {_tense(context)} ".join(map(context.place, [chain[0], *said]))


def _there(context: Context) -> str:
    relation = context.query.relation
    if not context.holders:
        return {"held": "in my hand", "under": "hidden", "": "there"}.get(relation) or _no_place()
    holder = context.world.things.get(context.holders[0])
    is_open = holder and holder.appearance and relation != "under"
    word = ("in" if holder and holder.is_container else "on") if is_open else relation or "at"
    return f"{word} {' or '.join(map(context.name, context.holders[:MOST_LISTED]))}"


def _no_place() -> str:
    raise CannotTellError(" which place is meant")


def _tense(context: Context, count: int = 1) -> str:
    is_past = context.query.at_ns is not None or context.query.order == "first"
    return ("was" if count == 1 else "were") if is_past else "is" if count == 1 else "are"


def _then(context: Context) -> str:
    if context.query.at_ns is not None:
        return f" at {context.clock(context.query.at_ns)}"
    return " at first" if context.query.order == "first" else ""


def _joined(answers: list[Answer]) -> Answer:
    more = f" And {len(answers) - MOST_LISTED} more." if len(answers) > MOST_LISTED else ""
    return Answer(
        " ".join(answer.text for answer in answers[:MOST_LISTED]) + more,
        [name for answer in answers for name in answer.entity_ids],
        [row for answer in answers for row in answer.evidence],
        any(answer.known for answer in answers),
    )
