"""Puts a skill into the words that a learned policy was trained on."""

import re
from collections.abc import Collection, Mapping, Sequence

from robomem.config.policy import Wording
from robomem.records import Entity, Proposition, Skill
from robomem.records.predicates import PREDICATES
from robomem.skills.registry import needs_grounding

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_LEVEL_M = 0.03  # things that are closer than this from side to side have no left and right


def words_for(
    skills: Sequence[Skill],
    wording: Wording,
    entities: Mapping[str, Entity],
    beliefs: Collection[Proposition],
) -> str:
    """Return the instruction for one skill, or for a pick and its place. A skill's own text is kept."""
    skill = skills[-1]
    plain = f"{skill.kind} the {{object}}" if needs_grounding(skill.kind) else None
    template = wording.pick_and_place if len(skills) > 1 else wording.model_dump().get(skill.kind, plain)
    if skill.text or not template:
        return skill.text
    # What is in the hand needs no telling apart, and nobody would fetch a look-alike that is already there.
    rivals = [] if skills[0].kind == "place" else look_alikes(skill.subject_id, entities)
    rivals = [rival for rival in rivals if outcomes_for(rival, skill).isdisjoint(beliefs)]
    places = [e for e in look_alikes(skill.target.entity_id, entities) if e.entity_id != skill.carried_id]
    return _filled(
        template,
        object=_name(skill.subject_id, rivals, wording, entities),
        target=_name(skill.target.entity_id, places, wording, entities),
        preposition=next((PREDICATES[p.predicate].placing for p in skill.postconditions if p.object), "")
        or "on",
    )


def look_alikes(entity_id: str, entities: Mapping[str, Entity]) -> list[Entity]:
    """Return the other visible entities that have the same label."""
    entity = entities.get(entity_id)
    others = (other for other in entities.values() if other is not entity and other.state == "visible")
    return [other for other in others if entity and other.label == entity.label]


def outcomes_for(other: Entity, skill: Skill) -> set[Proposition]:
    """The skill's postconditions, had it acted on the other entity."""
    swap = {skill.subject_id: other.entity_id}
    return {
        Proposition.of(outcome.predicate, *(swap.get(name, name) for name in outcome.arguments))
        for outcome in skill.postconditions
        if skill.subject_id in outcome.arguments
    }


def _name(entity_id: str, rivals: Sequence[Entity], wording: Wording, entities: Mapping[str, Entity]) -> str:
    entity = entities.get(entity_id)
    if entity is None or not rivals:
        return entity.label if entity else entity_id
    sideways, sign = "xy".index(wording.left[1]), 1 if wording.left[0] == "+" else -1
    lefter = [sign * (rival.position[sideways] - entity.position[sideways]) for rival in rivals]
    # Facing so that `left` is on the left: for +y, along +x.
    ahead = sign if sideways else -sign
    nearer = [ahead * (entity.position[1 - sideways] - rival.position[1 - sideways]) for rival in rivals]
    before, (first, last) = lefter, ("left", "right")
    if min(map(abs, lefter)) < min(_LEVEL_M, *map(abs, nearer)):
        before, (first, last) = nearer, ("near", "far")
    rank = sum(distance > 0 for distance in before)
    sides = {len(rivals) / 2: "middle", 0: first, len(rivals): last}
    if rank in sides:
        return _filled(wording.identical, side=sides[rank], label=entity.label)
    rank, side = min((rank, first), (len(rivals) - rank, last))
    ordinal = _ORDINALS[rank] if rank < len(_ORDINALS) else f"number {rank + 1}"
    return _filled(wording.identical_counted, ordinal=ordinal, side=side, label=entity.label)


def _filled(template: str, **fields: str) -> str:
    """Fill in a template's fields. Unlike `str.format`, this leaves any other braces alone."""
    return re.sub(r"\{(\w+)\}", lambda match: fields.get(match[1], match[0]), template)
