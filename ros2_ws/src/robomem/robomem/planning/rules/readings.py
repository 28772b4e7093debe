"""Settles which things one command is about, and where each is to go."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from robomem.planning.rules.beliefs import MOVABLE
from robomem.planning.rules.commands import Command, Phrase, Relation
from robomem.planning.rules.objections import CannotError
from robomem.planning.rules.references import References
from robomem.planning.rules.visits import visited
from robomem.records import Entity

_CONTAINERS = ("bowl", "tray", "bin")


@dataclass
class Reading:
    things: list[Entity]
    link: str = ""
    pairs: list[tuple[Entity, Entity]] = field(default_factory=list)  # each thing with its destination
    spoken_of: list[Entity] | None = None  # if not the things that move


def read(command: Command, references: References) -> Reading:
    """There are two ways to cut "the block in the bowl on the tray"; the scene must allow just one."""
    if command.verb == "uncover":
        return _read_uncovering(command, references)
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
    if len(readings) > 1:
        raise CannotError(f'"{command.text}" is ambiguous; mark the destination with "into" or "onto".')
    if not readings:
        raise errors[-1]
    return readings[0]


def _implied_destination(command: Command, references: References) -> list[Relation]:
    if command.verb not in ("put", "drop", "fill") or command.particles & {"down", "back", "out"}:
        return []
    if command.particles & {"likewise", "too"} and references.context.place:
        return [Relation("on", Phrase("there", pronoun="there"), is_goal=True)]
    if _follows_cues(command):
        return [Relation("in", Phrase("the bowl or tray to put them in"), is_goal=True)]
    return []


def _read_uncovering(command: Command, references: References) -> Reading:
    if command.tail or command.excepted:
        raise CannotError(f'I cannot follow "{command.text}"; say which cup to lift.')
    reading = Reading([])
    for phrase in command.things:
        cup = Phrase(f"a cup over {phrase.text}", shape="cup", plural=True)
        reading.things += references.find(replace(cup, relations=[Relation("hiding", phrase)]))
    revealed = [references.context.reveals.get(cup.entity_id) for cup in reading.things]
    reading.spoken_of = [entity for entity in references.beliefs.entities if entity.entity_id in revealed]
    return reading


def _read_cut(command: Command, tail: list[Relation], cut: int, references: References) -> Reading:
    if command.excepted and cut:
        command = replace(command, excepted=_describe_last(command.excepted, tail[:cut]))
    else:
        command = replace(command, things=_describe_last(command.things, tail[:cut]))
    link, phrase, _ = tail[cut]
    phrase = _describe_last([phrase], tail[cut + 1 :])[0]
    phrase.matching |= "matching" in command.particles
    if "too" in command.particles and phrase.pronoun:
        phrase.pronoun = "there"
    things = _things(command, references, phrase)
    covers = link in ("with", "under") or command.verb == "cover"
    if covers and link not in ("with", "under"):
        raise CannotError(f'"{command.text}" does not say what to cover it with.')
    if covers:
        cups = references.find(phrase, ("cup",))
        if len(cups) != len(things):
            raise CannotError(f'"{command.text}" needs one cup for each block.')
        return Reading(cups, "over", list(zip(cups, things, strict=True)), spoken_of=things)
    place = None if phrase.matching else _place(phrase, link, things, references)
    pairs = [(t, place or _place(replace(phrase, color=t.color), link, [t], references)) for t in things]
    return Reading(things, "on" if phrase.pronoun == "there" else link, pairs)


def _describe_last(phrases: list[Phrase], relations: list[Relation]) -> list[Phrase]:
    """Each relation describes the phrase just before it."""
    last = replace(phrases[-1], relations=list(phrases[-1].relations))
    if relations:
        link, phrase, _ = relations[0]
        last.relations.append(Relation(link, _describe_last([phrase], relations[1:])[0]))
    return [*phrases[:-1], last]


def _things(command: Command, references: References, destination: Phrase | None) -> list[Entity]:
    context, beliefs = references.context, references.beliefs
    named = _only_match(destination, references)
    there = [entity for entity in beliefs.entities if beliefs.holder(entity) in named]
    excepted = [e for phrase in command.excepted for e in _all_meant(phrase, command, references)]
    things: list[Entity] = []
    for phrase in command.things:
        shapes = _shapes(phrase, command, things or context.subjects)
        if phrase.pronoun == "it":
            found = _it(phrase, command, references)
        elif _follows_cues(command):
            found = references.matches(phrase, shapes)
        else:
            # One that is there already is a poor choice for "a block", but it is one of "the blocks".
            chooses = phrase.count is not None and not phrase.definite
            found = references.find(phrase, shapes, [*named, *things, *excepted, *(there if chooses else ())])
        if phrase.shape == "thing" and phrase.plural:
            bowls = [entity for entity in found if entity.shape == "bowl"]
            into_bowl = any(entity.shape == "bowl" for entity in named)
            found = [e for e in found if (e not in bowls if into_bowl else beliefs.holder(e) not in bowls)]
        things += [entity for entity in found if entity not in (*things, *excepted)]
    if _follows_cues(command):
        things = _by_cues([e for e in things if e not in context.spared], there, references)
    if not things:
        raise CannotError(f'Nothing is left to move in "{command.text}".')
    return things[::-1] if "reversed" in command.particles else things


def _all_meant(phrase: Phrase, command: Command, references: References) -> list[Entity]:
    shapes = [thing.shape for thing in command.things if thing.shape in (*MOVABLE, "button")] or ["block"]
    picks = phrase.side or phrase.count is not None
    return (references.find if picks else references.matches)(phrase, shapes)


def _only_match(phrase: Phrase | None, references: References) -> list[Entity]:
    if phrase is None or phrase.pronoun or phrase.other or not phrase.shape:
        return []
    try:
        return references.find(phrase)[:1]
    except CannotError:  # it is reported once the things are known, which may settle it
        return []


def _shapes(phrase: Phrase, command: Command, previous: list[Entity]) -> list[str]:
    if command.verb == "press":
        return ["button"]
    if any(relation.link == "hiding" for relation in phrase.relations):
        return ["cup"]
    return [*(entity.shape for entity in previous[-1:] if phrase.echoes), "block"]


def _it(phrase: Phrase, command: Command, references: References) -> list[Entity]:
    context = references.context
    if command.verb == "press":
        found = [entity for entity in context.mentioned if entity.shape == "button"][-1:]
    elif len(context.subjects) <= 1:
        found = context.subjects
    else:  # "put the blocks in the bowl and move it"
        found = [
            e for e in context.recent[:1] if any(references.beliefs.holder(s) == e for s in context.subjects)
        ]
        found = found or [entity for entity in context.recent[:1] if entity.shape == "bowl"]
    if not found:
        raise CannotError(f'I cannot tell what "{phrase.text}" refers to.')
    return list(found)


def _place(phrase: Phrase, link: str, things: list[Entity], references: References) -> Entity:
    context = references.context
    if phrase.pronoun:
        shapes: tuple[str, ...] = (
            _CONTAINERS if link == "in" or len(things) > 1 else (*_CONTAINERS, "block", "cup")
        )
        shapes = ("tray",) if things[0].shape == "bowl" else shapes
        found = [entity for entity in context.recent if entity.shape in shapes and entity not in things][:1]
        if phrase.pronoun == "there" and context.place:
            found = [context.place]
        if not found or phrase.pronoun == "them":
            raise CannotError(f'I cannot tell which place "{phrase.text}" refers to.')
        return found[0]
    echoed = [entity.shape for entity in (context.place, things[-1]) if entity and phrase.echoes]
    hints = [*(shape for shape in echoed if shape in _CONTAINERS), *_CONTAINERS] if link == "in" else echoed
    if phrase.visited or phrase.nth:
        places = references.matches(replace(phrase, visited="", nth=0), hints)
        return visited(phrase, things[0], places, references.beliefs.story())
    found = references.find(replace(phrase, plural=False) if phrase.matching else phrase, hints, things)
    if len(found) > 1:
        raise CannotError(f'"{phrase.text}" is more than one place; name one.')
    return found[0]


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
