"""Goals about whatever fits a description: "all the cans", and "nothing in the bowl".

A plan moves the things that are known when it is made. These goals are checked again on the final scene,
which may show more things, or other things in the bowl.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from robomem.planning.rules.beliefs import THE_TABLE, Beliefs, listed
from robomem.planning.rules.commands import Command, Phrase
from robomem.planning.rules.errors import HOW_TO_NAME, CannotError, UnsureError
from robomem.planning.rules.references import References
from robomem.planning.rules.scopes import subject_scopes
from robomem.planning.rules.steps import Step, move
from robomem.records import GOALS_SET, OBJECT, TABLE, Entity, Event, Record, Situation


class UniversalGoal(Record):
    text: str  # the clause that states it
    noun: str
    color: str
    is_thing: bool
    source_id: str  # it is about what is in or on this; if empty, about all that is in the workspace
    place_id: str  # where they belong; empty if a further one cannot simply be put there too
    exempt_ids: tuple[str, ...]  # these fit, and the instruction leaves them out
    spared_ids: tuple[str, ...]  # these are not to be touched
    acts_on: str = ""  # the only kind of thing that the verb is for, if there is one


class Scope(NamedTuple):
    """What a phrase ranged over when the plan was made."""

    phrase: Phrase
    source_id: str
    members: list[Entity]


def scopes_of(command: Command, references: References) -> list[Scope]:
    """Return the command's phrases that mean all things of a kind. Call it before their steps are taken."""
    scopes = []
    for phrase in command.things if not command.particles & {"order", "recalled"} else ():
        if (
            not phrase.plural
            or phrase.count
            or phrase.pronoun
            or phrase.history
            or phrase.side
            or phrase.pointed
        ):
            continue
        if phrase.hidden or any(link not in ("from", "in", "on") for link, *_ in phrase.relations):
            continue
        source_ids = [""]
        if phrase.relations:
            with suppress(CannotError):
                source_ids = [e.entity_id for e in references.find(phrase.relations[0].phrase)]
        for source_id in source_ids:
            scopes.append(Scope(phrase, source_id, _members(phrase, command.acts_on, source_id, references)))
    return scopes


def goal_for(
    scope: Scope, command: Command, steps: Sequence[Step], spared: Iterable[Entity]
) -> UniversalGoal:
    phrase, moved = scope.phrase, [step.thing for step in steps]
    places = {step.place for step in steps}
    is_plain = (
        all(step.kind == "move" and not (step.covers or step.spot) for step in steps) and len(places) == 1
    )
    is_plain &= not (
        phrase.forms or command.times or command.verb == "stack" or "matching" in command.particles
    )
    exempt = [*(entity for entity in scope.members if entity not in moved), *places]
    return UniversalGoal(
        text=command.text,
        acts_on=command.acts_on,
        noun=phrase.noun or (steps[0].thing.shape if phrase.echoes and not phrase.is_thing else ""),
        color=phrase.color,
        is_thing=phrase.is_thing,
        source_id=scope.source_id,
        place_id=steps[0].place.entity_id if is_plain else "",
        exempt_ids=tuple(dict.fromkeys(entity.entity_id for entity in exempt)),
        spared_ids=tuple(entity.entity_id for entity in spared),
    )


def steps_left(goals: Sequence[UniversalGoal], situation: Situation, remember: bool) -> list[Step]:
    """Return the moves that the goals still call for. Raise `UnsureError` where that is not clear."""
    now, references = Beliefs(situation, remember), References(Beliefs(situation, remember))
    by_id = {entity.entity_id: entity for entity in (*now.entities, THE_TABLE)}
    settled_ids = _with_own_goals(situation.events)
    steps: dict[Entity, Step] = {}
    for goal in goals:  # a later one may send a thing on
        place = by_id.get(goal.place_id)
        exempt = {by_id[name].label for name in goal.exempt_ids if name in by_id}
        for thing in _strays(goal, references, settled_ids):
            if not place or thing.label in exempt or thing.entity_id in goal.spared_ids:
                raise _unsure(goal, [thing], ".")
            now.check_identity(thing)
            steps[thing] = move(thing, "on", place, references.beliefs)
            steps[thing].take(references.beliefs)
    return [step for step in steps.values() if not now.holds(step.outcome)]


def _strays(goal: UniversalGoal, references: References, settled_ids: set[str]) -> list[Entity]:
    """Return the things that the goal is about, and that are not where it wants them."""
    beliefs = references.beliefs
    phrase = Phrase(goal.text, noun=goal.noun, color=goal.color, is_thing=goal.is_thing)
    members = _members(phrase, goal.acts_on, goal.source_id, references)
    astray = [
        entity
        for entity in beliefs.entities
        if entity.entity_id not in (*settled_ids, *goal.exempt_ids)
        and _is_at(entity, goal.source_id, beliefs)
        and not (goal.place_id and _is_at(entity, goal.place_id, beliefs))
    ]
    # What has neither a name nor a plain shape may be one of the kind, or a pile of them.
    nameless = [e for e in astray if e.shape == OBJECT and not e.name and goal.color in ("", e.color)]
    if goal.noun and (unknown := [entity for entity in nameless if entity not in members]):
        raise _unsure(goal, unknown, f", which may be a pile. {HOW_TO_NAME}")
    # Of "everything", a container takes its contents along.
    return [e for e in astray if e in members and not (goal.is_thing and beliefs.holder(e) in members)]


def _unsure(goal: UniversalGoal, things: list[Entity], ending: str) -> UnsureError:
    return UnsureError(
        f'I cannot tell whether "{goal.text}" also means {listed(things)}{ending} '
        "Answer `robomem review confirm` if the task is done as it is."
    )


def _members(phrase: Phrase, acts_on: str, source_id: str, references: References) -> list[Entity]:
    beliefs = references.beliefs
    kind = Phrase(phrase.text, noun=phrase.noun, color=phrase.color, is_thing=phrase.is_thing, plural=True)
    try:
        found = references.matches(kind, subject_scopes(kind, beliefs, acts_on=acts_on))
    except CannotError:
        return []
    return [entity for entity in found if _is_at(entity, source_id, beliefs)]


def _is_at(thing: Entity, source_id: str, beliefs: Beliefs) -> bool:
    places = [entity.entity_id for entity in beliefs.below(thing)]
    return not source_id or source_id in (places or [TABLE])


def _with_own_goals(events: Sequence[Event]) -> set[str]:
    """Return the things whose place the plan itself decides. The supervisor looks after those."""
    goals = next((event.goals for event in reversed(events) if event.event_type == GOALS_SET), ())
    return {name for goal in goals for name in goal.arguments[: 1 + (goal.predicate == "covered_by")]}
