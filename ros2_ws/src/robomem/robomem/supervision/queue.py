"""The queue's rules, as functions from one task to the next."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from robomem.drawers import in_the_way, is_in
from robomem.records import TABLE, Entity, Proposition, Skill, Subgoal, Task
from robomem.skills.kinds.open import Open

_ROOM_FOR_MORE_M = 0.12  # what is wider need not be cleared before another thing is put on it


def subgoal_id(earlier: int) -> str:
    """Return the id of the subgoal that is queued after this many. None is ever removed, so it is fresh."""
    return f"s{earlier + 1}"


def insert(task: Task, index: int, subgoals: Iterable[Subgoal]) -> Task:
    fresh = [s.but(subgoal_id=subgoal_id(n)) for n, s in enumerate(subgoals, start=len(task.subgoals))]
    return task.but(subgoals=(*task.subgoals[:index], *fresh, *task.subgoals[index:]))


def update(task: Task, changed: Subgoal) -> Task:
    return task.but(
        subgoals=tuple(changed if s.subgoal_id == changed.subgoal_id else s for s in task.subgoals)
    )


def current(task: Task) -> Subgoal | None:
    """The active subgoal, or else the one that runs next."""
    return next((subgoal for subgoal in task.subgoals if subgoal.is_open), None)


def has_just_waited(task: Task) -> bool:
    """Whether the last thing done was a wait, and nothing has been tried since."""
    begun = [subgoal for subgoal in task.subgoals if subgoal.status != "pending" or subgoal.failures]
    return bool(begun) and begun[-1].status == "done" and begun[-1].skills[-1].kind == "wait"


def advance(task: Task, subgoal: Subgoal) -> Task:
    """Move past the subgoal's next skill, which has been verified, and close the attempt."""
    done = subgoal.skills_done + 1
    status = "done" if done == len(subgoal.skills) else "active"
    return update(task, subgoal.but(skills_done=done, status=status)).but(attempt=None)


def restart(task: Task, subgoal: Subgoal, *, failures: int) -> Task:
    return update(task, subgoal.but(status="pending", skills_done=0, failures=failures)).but(attempt=None)


def add_repair(task: Task, repair: Subgoal) -> Task:
    """Queue a repair: right after the active subgoal if they share an entity, and else last."""
    subgoals = task.subgoals
    if any(subgoal.is_open and subgoal.postconditions == repair.postconditions for subgoal in subgoals):
        return task
    begun = [index for index, subgoal in enumerate(subgoals) if subgoal.status in ("active", "done")]
    index = len(subgoals)
    if begun and (subgoals[begun[-1]].entity_ids & repair.entity_ids) - {TABLE}:
        index = begun[-1] + 1
        # Earlier repairs keep their turn, and what was cleared is used before anything is put back on it.
        while index < len(subgoals) and (
            subgoals[index].origin == "repair" or subgoals[index - 1].origin == "clearing"
        ):
            index += 1
    return insert(task, index, [repair])


def amend(task: Task, subgoals: Sequence[Subgoal]) -> Task:
    """Queue new subgoals in place of the pending ones that act on the same entities, or else last."""
    pending = [old for old in task.subgoals if old.status == "pending"]
    replaced = [old for old in pending if any(_moves(old) == _moves(new) for new in subgoals)]
    task = insert(task, task.subgoals.index(replaced[0]) if replaced else len(task.subgoals), subgoals)
    for old in replaced:
        task = update(task, old.but(status="replaced"))
    return task


def clearing_for(
    subgoal: Subgoal, beliefs: Collection[Proposition], entities: Mapping[str, Entity]
) -> Subgoal | None:
    """Return a subgoal that must come first, if any: opening a drawer, or putting an obstacle aside."""
    if not (moved := _moves(subgoal)):  # a free motion, or a wait
        return None
    needed = [moved, *(skill.target.entity_id for skill in subgoal.skills)]
    for belief in sorted(beliefs, key=lambda belief: (belief.predicate != "held_by", str(belief))):
        obstacle = None
        if belief.predicate == "held_by" and belief.subject != moved:
            obstacle = belief.subject
        elif belief.predicate == "covered_by" and belief.subject in needed:
            obstacle = belief.object
        elif belief.predicate == "on" and belief.object in needed and _is_stack(belief, entities):
            obstacle = belief.subject
        if obstacle and obstacle != moved:
            return _aside(entities[obstacle])
    return _for_drawers(subgoal, beliefs, entities)


def _aside(thing: Entity) -> Subgoal:
    name = thing.entity_id
    skills = Skill.pick(name), Skill.place(name, TABLE, Proposition.of("on", name, TABLE))
    return Subgoal(text=f"Put the {thing.label} aside", origin="clearing", skills=skills)


def _for_drawers(
    subgoal: Subgoal, beliefs: Collection[Proposition], entities: Mapping[str, Entity]
) -> Subgoal | None:
    """Open the drawer that the subgoal reaches into, or free the way of one that it opens."""
    needed = {skill.target.entity_id for skill in subgoal.skills}
    reached = {goal.object for goal in subgoal.postconditions if goal.predicate == "inside"}
    on_table = [
        entities[b.subject] for b in sorted(beliefs, key=str) if b.predicate == "on" and b.object == TABLE
    ]
    for drawer in (entity for entity in entities.values() if entity.drawer):
        opening = Open().on(drawer.entity_id)
        if opening in subgoal.skills:
            obstacles = (thing for thing in in_the_way(drawer, on_table) if not thing.drawer)
            return next(map(_aside, obstacles), None)
        holds_one = any(is_in(drawer, entities[name]) for name in needed & entities.keys())
        if (holds_one or drawer.entity_id in reached) and opening.postconditions[0] not in beliefs:
            return Subgoal(text=f"Open the {drawer.label}", origin="clearing", skills=(opening,))
    return None


def activate(task: Task, subgoal: Subgoal, beliefs: Collection[Proposition]) -> Task:
    """Make a subgoal the active one. Its pick is skipped if the thing is in the hand already."""
    held = {belief.subject for belief in beliefs if belief.predicate == "held_by"}
    in_hand = _moves(subgoal) in held and len(subgoal.skills) > 1
    return update(task, subgoal.but(status="active", skills_done=int(in_hand)))


def _moves(subgoal: Subgoal) -> str:
    return subgoal.skills[0].subject_id


def _is_stack(belief: Proposition, entities: Mapping[str, Entity]) -> bool:
    return belief.object in entities and min(entities[belief.arguments[1]].size[:2]) < _ROOM_FOR_MORE_M
