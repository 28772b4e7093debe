"""Lays steps out for one hand: joins a pick to its place, and unrolls repetitions."""

from dataclasses import replace

from robomem.planning.rules.beliefs import THE_TABLE, Beliefs
from robomem.planning.rules.commands import Command
from robomem.planning.rules.errors import CannotError, check_length
from robomem.planning.rules.steps import Step


def schedule(grounded: list[tuple[Command, list[Step]]], beliefs: Beliefs) -> list[Step]:
    """Return the commands' steps as one sequence for one hand. `beliefs` are those before the first step."""
    fixed: list[Step] = []  # repeated already, so no later count reaches them
    free: list[Step] = []
    for command, steps in grounded:
        if command.negated or (command.verb != "repeat" and not steps):
            continue
        steps = _take_over(free, steps)
        if command.times is None and command.verb != "repeat":
            free += steps
        else:
            start = 0 if command.verb == "repeat" else _start_of_round(free, steps)
            fixed += free[:start] + _unroll(free[start:] + steps, command)
            free = []
        check_length(len(fixed) + len(free))
    if [step.kind for step in free[-2:]] == ["pick", "pick"] and _lists_at_once(last := grounded[-1][0]):
        raise CannotError(f'I have one hand, so I cannot do "{last.text}"; say "then" between them.')
    plan = _make_room(fixed + free, beliefs)
    check_length(len(plan))
    return plan


def _lists_at_once(command: Command) -> bool:
    said = command.text.split()
    return (
        len(command.things) > 1 and "and" in said and "then" not in said and "order" not in command.particles
    )


def _take_over(earlier: list[Step], steps: list[Step]) -> list[Step]:
    """Make one move of "pick it up and put it in the bowl", and remove the pick from `earlier`."""
    joined = []
    for step in steps:
        for index in reversed(range(len(earlier))):
            if not earlier[index].passing or step.skill:
                break
            if earlier[index].thing == step.thing:
                pick = earlier.pop(index)
                step = replace(step, reveals_id=pick.reveals_id or step.reveals_id, lifted=pick.lifted)
                break
        joined.append(step)
    return joined


def _start_of_round(earlier: list[Step], steps: list[Step]) -> int:
    """Return the index in `earlier` from which a count repeats.

    In "put it on the tray and back on the table three times" it includes the way there.
    """
    returning = {step.thing for step in steps if step.kind == "move" and step.place == THE_TABLE}
    start = len(earlier)
    while start and earlier[start - 1].thing in returning:
        start -= 1
        returning.remove(earlier[start].thing)
    return start


def _unroll(steps: list[Step], command: Command) -> list[Step]:
    if not steps:
        raise CannotError(f'I cannot tell what "{command.text}" is to repeat.')
    if not command.times:
        raise CannotError(f'"{command.text}" needs a count of one or more.')
    rounds = command.times + (command.verb == "repeat" and "more" in command.particles)
    check_length(rounds * len(steps))
    placed = {step.thing for step in steps if step.place != THE_TABLE}
    # The way back to the table is not what is being counted.
    steps = [replace(s, counted=s.place != THE_TABLE or s.thing not in placed, passing=False) for s in steps]
    return steps * rounds


def _make_room(steps: list[Step], beliefs: Beliefs) -> list[Step]:
    """Puts down what is in the hand, and takes a thing off the place where it is to be put again."""
    plan: list[Step] = []
    for index, step in enumerate(steps):
        if step.kind == "pick" and index < len(steps) - 1:
            step = replace(step, kind="move")
        if step.kind == "move":
            if step.lifted and beliefs.holds(step.outcome):
                step = replace(step, counted=True)
            elif step.passing and beliefs.holds(step.outcome):
                raise CannotError(f"The {step.thing.label} is on the table; say where it is to go.")
            elif step.counted and step.place != THE_TABLE and beliefs.holds(step.outcome):
                plan.append(Step("move", step.thing))
            step.take(beliefs)
        plan.append(step)
    return plan
