"""Settles which things one command is about, and where each is to go."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from robomem.language.nouns import called
from robomem.language.vocabulary import BEARINGS, LEVELS, MOVERS, RETURNS
from robomem.planning.rules.affordances import can_cover, fits_in, is_fixture, is_receptacle, is_surface
from robomem.planning.rules.beliefs import THE_TABLE, listed
from robomem.planning.rules.commands import Command, Phrase, PhraseRelation
from robomem.planning.rules.errors import CannotError, MissingError, UnsureError
from robomem.planning.rules.references import References
from robomem.planning.rules.scopes import place_scopes, subject_scopes
from robomem.planning.rules.skill_verbs import is_target
from robomem.planning.rules.visits import visited
from robomem.records import Entity


@dataclass
class Reading:
    """One interpretation of a command in the scene: its things, and where each is to go."""

    things: list[Entity]
    link: str = ""
    pairs: list[tuple[Entity, Entity]] = field(default_factory=list)  # each thing with its destination
    spoken_of: list[Entity] | None = None  # if not the things that move
    holder: Entity | None = None  # in "on the tray next to the cup", the tray
    tail: list[PhraseRelation] = field(default_factory=list, compare=False)  # the words for the destination


def read(command: Command, references: References) -> Reading:
    """Interpret a command in the scene.

    "The block in the bowl on the tray" can be cut in two ways, of which the scene must allow just one.
    """
    if command.verb == "uncover":
        return _read_uncovering(command, references)
    if command.verb_typed == "get" and (moving := _as_move(command, references)):
        command = moving
    tail = command.tail or _implied_destination(command, references)
    if tail and command.shared and not any(relation.is_goal for relation in tail):
        with suppress(CannotError):  # it is not there now, so that is where it is to go
            return _read_cut(command, tail + command.shared, len(tail), references)
    if not tail:
        return Reading(_things(command, references, None))
    cuts = [index for index, relation in enumerate(tail) if relation.is_goal]
    if len(cuts) > 1:
        raise CannotError(f'"{command.text}" names more than one destination.')
    readings, errors = [], []
    for cut in cuts or range(len(tail)):
        try:
            readings.append(_read_cut(command, tail, cut, references))
        except CannotError as error:
            errors.append(error)
    if any(replace(reading, holder=None) != replace(readings[0], holder=None) for reading in readings):
        raise CannotError(f'"{command.text}" is ambiguous; mark the destination with "into" or "onto".')
    if not readings:
        raise errors[-1]
    return readings[0]


def _as_move(command: Command, references: References) -> Command | None:
    """Read "get the block in the bowl" as a move, if no such thing is there to be fetched."""
    phrase = command.things[-1]
    if command.tail or command.particles or [r.link for r in phrase.relations] not in (["in"], ["on"]):
        return None
    with suppress(MissingError):
        references.matches(phrase)
        return None
    return replace(
        command, things=[*command.things[:-1], replace(phrase, relations=[])], tail=phrase.relations
    )


def _implied_destination(command: Command, references: References) -> list[PhraseRelation]:
    if command.verb == "cover":
        return [PhraseRelation("with", Phrase("what to cover it with"), is_goal=True)]
    if command.verb not in ("put", "drop", "fill") or command.particles & {
        "down",
        "out",
        "adjacent",
        *RETURNS,
    }:
        return []
    if (command.particles & {"likewise", "too"} or command.verb_typed == "add") and references.context.place:
        return [PhraseRelation("on", Phrase("there", pronoun="there"), is_goal=True)]
    if _follows_cues(command):
        return [PhraseRelation("in", Phrase("the bowl or tray to put them in"), is_goal=True)]
    return []


def _read_uncovering(command: Command, references: References) -> Reading:
    if command.tail or command.excepted:
        raise CannotError(f'I cannot follow "{command.text}"; say what to lift.')
    reading = Reading([])
    for phrase in command.things:
        cover = Phrase(
            f"what covers {phrase.text}", plural=True, relations=[PhraseRelation("hiding", phrase)]
        )
        reading.things += references.find(cover, [references.beliefs.movable])
    revealed = [references.context.reveals.get(cover.entity_id) for cover in reading.things]
    reading.spoken_of = [entity for entity in references.beliefs.entities if entity.entity_id in revealed]
    return reading


def _read_cut(command: Command, tail: list[PhraseRelation], cut: int, references: References) -> Reading:
    if command.excepted and cut:
        command = replace(command, excepted=_describe_last(command.excepted, tail[:cut]))
    else:
        command = replace(command, things=_describe_last(command.things, tail[:cut]))
    holder, said = _surface(tail[cut:], references), tail[cut:]
    link, phrase, _ = said[bool(holder)]
    phrase = _describe_last([phrase], said[bool(holder) + 1 :])[0]
    phrase.matching |= "matching" in command.particles
    if (
        "too" in command.particles
        and phrase.pronoun == "it"
        and (link not in BEARINGS or link == references.context.link)
    ):
        phrase.pronoun = "there"
    things = _things(command, references, phrase)
    covers = link in ("with", "under") or command.verb == "cover"
    if covers and link not in ("with", "under"):
        raise CannotError(f'"{command.text}" does not say what to cover it with.')
    if covers:
        movable = references.beliefs.movable
        lids = references.find(phrase, [[e for e in movable if can_cover(e, things[0])], movable], things)
        if len(lids) != len(things):
            raise CannotError(f'"{command.text}" needs one cover for each thing.')
        return Reading(lids, "over", list(zip(lids, things, strict=True)), things, tail=said)
    place = None if phrase.matching else _place(phrase, link, things, references)
    pairs = [(t, place or _place(replace(phrase, color=t.color), link, [t], references)) for t in things]
    link = references.context.link if phrase.pronoun == "there" else link
    _check_vessels(command, [thing for thing, to in pairs if references.beliefs.holder(thing) != to])
    return Reading(things, link, pairs, holder=holder, tail=said)


def _surface(tail: list[PhraseRelation], references: References) -> Entity | None:
    """Return the tray of "on the tray next to the cup", if the cup is on it and so cannot describe it."""
    if len(tail) < 2 or tail[0].link not in ("on", "in") or tail[1].link not in BEARINGS:
        return None
    for surface in filter(is_surface, _only_match(tail[0].phrase, references)):
        bearers = [references.beliefs.holder(anchor) for anchor in _only_match(tail[1].phrase, references)]
        if tail[0].phrase.is_table or surface in bearers:
            return surface
    return None


def _describe_last(phrases: list[Phrase], relations: list[PhraseRelation]) -> list[Phrase]:
    """Attach the relations to the last phrase as a chain, so that each describes the phrase before it."""
    last = replace(phrases[-1], relations=list(phrases[-1].relations))
    if relations:
        link, phrase, _ = relations[0]
        last.relations.append(PhraseRelation(link, _describe_last([phrase], relations[1:])[0]))
    return [*phrases[:-1], last]


def _things(command: Command, references: References, destination: Phrase | None) -> list[Entity]:
    context, beliefs = references.context, references.beliefs
    named = _only_match(destination, references)
    there = [entity for entity in beliefs.entities if beliefs.holder(entity) in named]
    excepted = [e for phrase in command.excepted for e in _all_meant(phrase, command, references)]
    things: list[Entity] = []
    for phrase in command.things:
        previous = things or context.own_subjects
        scopes = subject_scopes(phrase, beliefs, previous, command.acts_on)
        scopes = [[entity for entity in scope if entity not in named] for scope in scopes]
        if phrase.pronoun == "tower" and command.verb != "unstack":
            raise CannotError(f'I cannot move "{phrase.text}" as a whole; say "unstack", or name a thing.')
        if phrase.text == "anything" and not (phrase.relations or command.negated):
            raise CannotError('"anything" may be one thing or all; say "something" or "everything".')
        if phrase.pronoun == "it":
            found = _it(phrase, command, references)
        elif _follows_cues(command):
            found = references.matches(phrase, scopes)
        else:
            # One that is there already is a poor choice for "a block", but it is one of "the blocks".
            chooses = phrase.count is not None and not phrase.definite
            avoid = [*named, *things, *excepted, *(there if chooses else ())]
            if "out" in command.particles and not (phrase.plural or phrase.relations or destination):
                avoid += [entity for entity in beliefs.entities if beliefs.holder(entity) == THE_TABLE]
            found = references.find(phrase, scopes, avoid)
        if phrase.echoes and phrase.forms and found == previous[-1:]:
            raise CannotError(
                f'"{phrase.text}" may be the {found[0].label} again; say what kind of thing it is.'
            )
        if phrase.plural and "out" in command.particles and not (phrase.relations or destination):
            found = _in_one_place(found, references)
        elif phrase.is_thing and phrase.plural and (destination or not _sorts(command)):
            found = _loads([e for e in found if e not in excepted], named, references)
        things += [entity for entity in found if entity not in (*things, *excepted)]
    if _follows_cues(command):
        things = _by_cues([e for e in things if e not in context.spared], there, references)
    if not things:
        raise CannotError(f'Nothing is left to move in "{command.text}".')
    return things[::-1] if "reversed" in command.particles else things


def _sorts(command: Command) -> bool:
    """Whether each thing has a place of its own, so that a container does not stand for its contents."""
    return command.verb == "tidy" or bool(command.particles & RETURNS)


def _check_vessels(command: Command, found: list[Entity]) -> None:
    """Ask whether "everything" means the bowls and cups too, which may be there only to put things in."""
    vessels = [entity for entity in found if entity.shape in ("bowl", "cup") and not entity.name]
    (phrase, *others) = command.things
    is_all = phrase.is_thing and phrase.plural and not (phrase.color or phrase.forms or phrase.history)
    if is_all and not (others or phrase.relations) and 0 < len(vessels) < len(found):
        raise UnsureError(
            f'Does "{phrase.text}" also mean {listed(vessels)}? Answer `robomem review abort`, '
            'and name the kinds, as in "all the blocks and the cup".'
        )


def _in_one_place(found: list[Entity], references: References) -> list[Entity]:
    """Narrow "take the blocks out" to those that are in something, if just one thing holds any."""
    holder = references.beliefs.holder
    holders = {holder(entity) for entity in found} - {THE_TABLE}
    return [entity for entity in found if holder(entity) in holders] if len(holders) == 1 else found


def _loads(everything: list[Entity], destination: list[Entity], references: References) -> list[Entity]:
    """Return what must be carried. A container takes its contents along, or is emptied if it does not fit."""
    too_large = [
        e for e in everything for d in destination if e.is_container and d.is_container and not fits_in(e, d)
    ]
    carried = [entity for entity in everything if entity not in too_large]
    if destination == [THE_TABLE]:
        beliefs = references.beliefs
        return [e for e in carried if beliefs.holder(e) != THE_TABLE or e == beliefs.held] or carried
    carriers = [entity for entity in carried if is_receptacle(entity)]
    return [entity for entity in carried if references.beliefs.holder(entity) not in carriers]


def _all_meant(phrase: Phrase, command: Command, references: References) -> list[Entity]:
    beliefs = references.beliefs
    kinds = [called(t.noun, beliefs.entities, is_plural=t.plural) for t in command.things if t.noun]
    scopes = [*kinds, *subject_scopes(phrase, beliefs, acts_on=command.acts_on)]
    picks = phrase.side or phrase.count is not None
    return (references.find if picks else references.matches)(phrase, scopes)


def _only_match(phrase: Phrase | None, references: References) -> list[Entity]:
    if phrase is None or phrase.other or not (phrase.noun or phrase.is_table or phrase.is_thing):
        return []
    try:
        return references.find(phrase)[:1]
    except CannotError:  # it is reported once the things are known, which may settle it
        return []


def _it(phrase: Phrase, command: Command, references: References) -> list[Entity]:
    context = references.context
    if command.skill and command.acts_on:
        found = [e for e in context.earlier_mentioned + context.mentioned if is_target(command.skill, e)][-1:]
    elif len(context.subjects) <= 1 or command.verb == "unstack" or context.is_mass:
        found = context.subjects
    else:  # "put the blocks in the bowl and move it"
        found = [
            e for e in context.recent[:1] if any(references.beliefs.holder(s) == e for s in context.subjects)
        ]
        found = found or [entity for entity in context.recent[:1] if entity.is_container]
    if not found:
        raise CannotError(f'I cannot tell what "{phrase.text}" refers to.')
    return list(found)


def _place(phrase: Phrase, link: str, things: list[Entity], references: References) -> Entity:
    context = references.context
    if phrase.pronoun == "tower":
        return references.matches(phrase)[-1 if link in BEARINGS else 0]
    if phrase.pronoun:
        stacks = link not in ("in", "to") and len(things) == 1 and not things[0].is_container
        places = [e for e in context.recent if is_receptacle(e) or (stacks and not is_fixture(e))]
        places = context.recent if link in (*BEARINGS, "formerly") else places
        found = [entity for entity in places if entity not in things][:1]
        if phrase.pronoun == "there" and context.place:
            found = [context.place]
        elif link in BEARINGS and context.link not in ("on", link) and found != [context.place]:
            found = []  # after "to the left of the cup", "to its right" may be about either thing
        if (link == "on" and not found) or phrase.pronoun == "there":
            found = _top(found or context.subjects, things, phrase, references) or found
        if not found or phrase.pronoun == "them":
            raise CannotError(f'I cannot tell which place "{phrase.text}" refers to.')
        return found[0]
    if phrase.side and phrase.side not in LEVELS and phrase.text.split()[-1] != "one" and phrase.echoes:
        raise CannotError(f'"{phrase.text}" is no place; say "to the left of" a thing, or "the left one".')
    previous = [entity for entity in (context.mentioned and context.place, things[-1]) if entity]
    scopes = place_scopes(phrase, link, references.beliefs, previous)
    if link in BEARINGS and phrase.side and len(references.matches(phrase, scopes)) == 1:
        raise CannotError(f'I cannot follow "{phrase.text}"; say "to the left of" or "to the right of".')
    if phrase.visited or (phrase.nth and phrase.history not in MOVERS):
        places = references.matches(replace(phrase, visited="", nth=0), scopes)
        return visited(phrase, things[0], places, references.beliefs.story())
    found = references.find(replace(phrase, plural=False) if phrase.matching else phrase, scopes, things)
    if len(found) > 1:
        raise CannotError(f'"{phrase.text}" is more than one place; name one.')
    return found[0]


def _top(meant: list[Entity], things: list[Entity], phrase: Phrase, references: References) -> list[Entity]:
    """Return the top of the tower that was just built, which is where "on top" and "there" now are."""
    if phrase.pronoun == "there" and references.context.link in BEARINGS:
        return []
    towers = [t for t in references.beliefs.towers() if set(meant) <= set(t) and not set(things) & set(t)]
    return towers[0][:1] if meant and towers else []


def _follows_cues(command: Command) -> bool:
    """A list, as in "red, blue and green, in that order", gives the order itself."""
    return "recalled" in command.particles or ("order" in command.particles and len(command.things) == 1)


def _by_cues(candidates: list[Entity], there: list[Entity], references: References) -> list[Entity]:
    if references.beliefs.remember:
        colors = references.beliefs.cues()
    else:
        colors = list(dict.fromkeys(entity.color for entity in candidates))
        references.context.guessed = True
    free = sorted(candidates, key=lambda entity: (entity in there, entity.state != "visible"))
    chosen: list[Entity] = []
    for color in colors:
        block = next((entity for entity in free if entity.color == color and entity not in chosen), None)
        if block is None:
            raise CannotError(
                f"The cues were {', '.join(colors)}, and I have too few {color} blocks for that."
            )
        chosen.append(block)
    return chosen
