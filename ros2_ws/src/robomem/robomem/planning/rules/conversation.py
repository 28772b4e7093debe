"""Reads an instruction as the next turn of a conversation, so that "it" and "again" reach earlier tasks.

The last few instructions are read once more, each in the scene that it was given in.
"""

from collections.abc import Sequence
from typing import NamedTuple

from robomem.language.nouns import Names
from robomem.language.spelling import split_words
from robomem.planning.rules.beliefs import THE_TABLE, Beliefs
from robomem.planning.rules.commands import Command
from robomem.planning.rules.errors import CannotError, UnsureError
from robomem.planning.rules.grammar import parse
from robomem.planning.rules.grounding import GroundedPlan, Grounder
from robomem.planning.rules.recall import MoveHistory
from robomem.planning.rules.references import Discourse
from robomem.planning.rules.standing import rule_changes
from robomem.records import ARM, Entity, Proposition, Situation
from robomem.records.past import Past

_TASKS_READ = 5


class _Turn(NamedTuple):
    """An instruction, with the discourse and the history that its words referred to."""

    order: str
    context: Discourse
    history: MoveHistory
    before: "_Turn | None" = None


def plan(order: str, situation: Situation, remember: bool) -> GroundedPlan:
    """Plan an instruction, after reading the last few tasks again for what its words may refer to."""
    past, names = situation.past if remember else Past(), Names(situation.entities)
    context, turn = Discourse(), None
    for index in range(len(past.tasks))[-_TASKS_READ:]:
        beliefs = _before(index, situation)
        moved = MoveHistory(past.but(tasks=past.tasks[: index + 1])).moved_in_last_task()
        before, previous = context, turn
        turn = _Turn(past.tasks[index].instruction, context, beliefs.history, previous)
        try:
            turn = turn._replace(order=rule_changes(turn.order, situation.entities, Past()).order)
            read, turn = _plan(turn, previous, beliefs, names)
            # The scene of that time is known only roughly, so what was moved has the last word.
            is_true = not moved or any(step.thing.entity_id in moved for step in read.steps)
            context = _closed(read.context, before, beliefs) if is_true else _only(moved, beliefs)
        except (CannotError, UnsureError):
            context = _only(moved, beliefs)
    beliefs = Beliefs(situation, remember)
    read = _plan(_Turn(order, context, beliefs.history), turn, beliefs, names)[0]
    if {"instead", "meant"} & set(split_words(order)):
        _check_replacement(context, read.context, beliefs)
    return read


def _check_replacement(before: Discourse, after: Discourse, beliefs: Beliefs) -> None:
    """Refuse "the blue one instead" if it leaves the last task's thing at the place that both were given."""
    left = [thing for thing in _found(_ids(before.subjects), beliefs) if thing not in after.handled]
    if left and after.place not in (None, THE_TABLE) and _ids([before.place]) == _ids([after.place]):
        raise CannotError(f'That does not say where the {left[0].label} is to go instead; say "undo" first.')


def _plan(turn: _Turn, previous: _Turn | None, beliefs: Beliefs, names: Names) -> tuple[GroundedPlan, _Turn]:
    """Return the plan, and the turn that a following "again" repeats."""
    commands = parse(turn.order, names)
    verbs = {command.verb for command in commands}
    if "undo" in verbs and previous and _is_undo(previous.order, names):
        raise CannotError("The last task was itself an undo; say what to put back.")
    if len(commands) == 1 and verbs == {"repeat"} and not (commands[0].negated or commands[0].condition):
        if previous and _is_undo(previous.order, names) and commands[0].verb_typed in ("do", "redo"):
            previous = previous.before if beliefs.history.moved_in_last_task() else None
        if not (previous and previous.order) or _is_undo(previous.order, names):
            raise CannotError(f'I cannot tell what "{commands[0].text}" is to repeat.')
        turn, repeat = previous, commands[0]
        commands, beliefs.history = parse(turn.order, names), turn.history
        if repeat.times not in (None, 1):
            commands.append(Command("repeat", repeat.text, times=repeat.times, turn=len(commands)))
    return Grounder(beliefs, _opened(turn.context, beliefs)).plan(commands), turn


def _is_undo(order: str, names: Names) -> bool:
    try:
        return any(command.verb == "undo" for command in parse(order, names))
    except CannotError:
        return False


def _before(index: int, situation: Situation) -> Beliefs:
    """Return the beliefs as they were when this one of the past tasks began."""
    past = situation.past
    later = {situation.rollout_id, *(task.rollout_id for task in past.tasks[index:])}
    origins = {m.destination.entity_id: m.origin for m in reversed(past.moves) if m.rollout_id in later}
    places = {name: place for name, place in origins.items() if place}
    entities = tuple(
        entity.but(position=place.position or entity.position, state="visible")
        if (place := places.get(entity.entity_id))
        else entity
        for entity in situation.entities
    )
    then = past.but(tasks=past.tasks[:index], moves=tuple(m for m in past.moves if m.rollout_id not in later))
    facts = tuple(fact for fact in situation.facts if fact.subject_entity_id not in places)
    beliefs = Beliefs(situation.but(entities=entities, facts=facts, events=(), past=then), remember=True)
    for name, place in places.items():
        if beliefs.by_id(name):
            beliefs.assume(Proposition.of(place.predicate, name, place.object_id or ARM))
    return beliefs


def _closed(context: Discourse, before: Discourse, beliefs: Beliefs) -> Discourse:
    """Return the part of a finished task's discourse that the next task may refer to."""
    if not context.mentioned:
        return Discourse()
    # "Them" is not the blocks and also the bowl that they are in.
    earlier = [
        e
        for e in context.handled
        if not (e.is_container and any(e in beliefs.below(h) for h in context.handled))
    ]
    place = context.place if context.last and context.last.tail else None
    if len(earlier) == 1 and place not in (None, THE_TABLE) and _ids([place]) == _ids([before.place]):
        earlier = [*(entity for entity in before.earlier if _ids([entity]) != _ids(earlier)), *earlier]
    lately = [e for e in before.lately if _ids([e]) != _ids(context.handled)] + context.handled
    return Discourse(
        subjects=context.subjects if context.handled else [],
        place=place,
        link=context.link,
        last=context.last if set(context.handled) <= set(context.subjects) else None,
        recent=context.recent if context.handled else [],
        earlier=earlier,
        earlier_mentioned=context.mentioned,
        lately=lately if len(context.handled) == 1 else [],
    )


def _only(moved_ids: list[str], beliefs: Beliefs) -> Discourse:
    """Return the discourse of a task that cannot be read again: the thing that it moved, if just one."""
    things = _found(moved_ids, beliefs) if len(moved_ids) == 1 else []
    return Discourse(subjects=things, recent=things, earlier=things, earlier_mentioned=things)


def _opened(context: Discourse, beliefs: Beliefs) -> Discourse:
    """Return the context with its things as they are now. What is in the hand is "it"."""
    subjects, recent, earlier, mentioned, places = (
        _found(_ids(things), beliefs)
        for things in (
            context.subjects,
            context.recent,
            context.earlier,
            context.earlier_mentioned,
            [context.place],
        )
    )
    if beliefs.held:
        subjects, recent = [beliefs.held], [beliefs.held, *recent]
    return Discourse(
        subjects=subjects,
        place=next(iter(places), None),
        link=context.link,
        last=context.last,
        recent=recent,
        earlier=earlier,
        earlier_mentioned=mentioned,
        lately=_found(_ids(context.lately), beliefs),
    )


def _ids(entities: Sequence[Entity | None]) -> list[str]:
    return [entity.entity_id for entity in entities if entity]


def _found(entity_ids: list[str], beliefs: Beliefs) -> list[Entity]:
    """Return the entities with these ids, or an empty list if any of them is gone."""
    found = [entity for name in entity_ids if (entity := beliefs.by_id(name))]
    return found if len(found) == len(entity_ids) else []
