"""Answers that sum up: what has changed, the tasks, and the standing rules."""

from collections import Counter

from robomem.memory.places import PlaceRow
from robomem.memory.questions.context import (
    MOST_LISTED,
    Answer,
    QueryContext,
    counted,
    sentence,
)
from robomem.memory.questions.deeds import MOVERS, deed_of, times_text, told
from robomem.memory.schema import places
from robomem.memory.world_model import CHANGED, MOVED, Period
from robomem.records import SECOND_NS, TASK_STARTED, Event

_DAY_NS = 86_400 * SECOND_NS


def changes(context: QueryContext) -> Answer:
    """Say of each thing that changed how it was before and after. With no time, over the last day."""
    period = Period(context.now_ns - _DAY_NS) if context.period == Period() else context.period
    world, parts, evidence = context.world, [], []
    knew_table = period.since_ns and world.rows(world.things, Period(None, period.since_ns), limit=1)
    for name in context.things:
        rows = world.rows([name], period, only=[CHANGED])
        before = world.rows([name], only=[places.c.sequence < rows[0].sequence], limit=1) if rows else []
        if rows and not (before or knew_table or rows[0].change == "moved"):  # it was there from the start
            before, rows = rows[:1], rows[1:]
        if not rows or (context.query.mover and all(row.actor != context.query.mover for row in rows)):
            continue
        if context.holders and not any(row.object_id in context.holders for row in (*before, *rows)):
            continue
        movers = Counter(MOVERS[row.actor] for row in rows if row.change == "moved")
        moves = " and ".join(f"{mover} moved it {times_text(count)}" for mover, count in movers.items())
        start = f"was {context.place(before[0])}, and then" if before else "is new, and was"
        change = f"{context.name(name)} {start} {context.place(rows[-1])} {context.when(rows[-1].wall_ns)}"
        parts.append(f"{change}; {moves}" if moves else change)
        evidence.append(rows[-1])
    if not parts:
        return Answer(f"I have no record of a change{context.during(period)}.")
    opening = f"{counted(len(parts), 'thing')} changed{context.during(period)}"
    text = " ".join(map(sentence, [opening, *parts[:MOST_LISTED]]))
    return Answer(text, [row.entity_id for row in evidence], evidence)


def activity(context: QueryContext) -> Answer:
    """List the tasks with their outcomes, and what the arm moved."""
    world, order = context.world, context.query.order
    started = world.indexed(TASK_STARTED, period=context.period, limit=1 if order == "last" else None)
    started = started[:1] if order else started
    tasks = [(task, wall_ns) for event, wall_ns in started if (task := world.task(event.trajectory_id))]
    moves = world.rows(world.things, context.period, only=[MOVED, places.c.actor == "robot"])
    if order and tasks:
        later = (row for row in moves if (row.wall_ns or 0) >= (tasks[0][1] or 0))
        moves = [row for row in later if world.event(row.position).trajectory_id == tasks[0][0].rollout_id]
    elif order:
        moves = moves[:1] if order == "first" else moves[-1:]
    if not (tasks or moves):
        return Answer(f"I have no record of doing anything{context.during()}.")
    outcomes = Counter(task.status for task, _ in tasks)
    summary = ", ".join(f"{count} {status}" for status, count in outcomes.items())
    opening = f"I was given {counted(len(tasks), 'task')}{context.during()}: {summary}"
    parts = [opening] if tasks and not order else []
    if len(tasks) > MOST_LISTED:
        parts.append(f"these are the last {MOST_LISTED}")
    for task, wall_ns in tasks[-MOST_LISTED:]:
        reason = f" ({task.reason.rstrip('.')})" if task.reason and task.status != "succeeded" else ""
        parts.append(f'{context.when(wall_ns)}, "{task.instruction.rstrip(".")}": {task.status}{reason}')
    names = list(dict.fromkeys(row.entity_id for row in moves))
    if order or not tasks:
        parts += [told(context, deed_of(row)) for row in moves[-MOST_LISTED:]]
    elif moves:
        parts.append(f"I made {counted(len(moves), 'move')}, of {context.names(names)}")
    evidence: list[PlaceRow | Event] = [
        *(event for event, _ in started[-MOST_LISTED:]),
        *moves[-MOST_LISTED:],
    ]
    end_ns = max(wall_ns or 0 for wall_ns in (*(ns for _, ns in tasks), *(row.wall_ns for row in moves)))
    return Answer(" ".join(map(sentence, parts)), names, evidence, wall_ns=end_ns or None)


def rules(context: QueryContext) -> Answer:
    stated = context.world.rules()
    parts = [
        f'{r.rule_id}, from {r.author or "an operator"} {context.when(r.wall_ns)}: "{r.text}"' for r in stated
    ]
    text = f"I have {counted(len(stated), 'standing rule')}{': ' * bool(parts)}{'; '.join(parts)}."
    return Answer(text, evidence=[context.world.event_with_id(rule.event_id) for rule in stated])
