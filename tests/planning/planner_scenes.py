"""Small scenes for the planner's tests, and a short way to write a plan."""

from robomem.planning import RulesPlanner
from robomem.records import Delta, Entity, Event, Fact, Proposition, Situation


def scene(*things, facts=(), cues=()):
    """Things are "id color shape [state]", left to right; facts are "predicate subject object [value]"."""
    entities = []
    for index, thing in enumerate(things):
        name, color, shape, state = [*thing.split(), "visible"][:4]
        position = (0.5, 0.4 - 0.1 * index, 0.0)
        entities.append(Entity(entity_id=name, color=color, shape=shape, state=state, position=position))
    records = []
    for index, fact in enumerate(facts):
        predicate, subject, other, value = [*fact.split(), "true"][:4]
        records.append(
            Fact(
                fact_id=f"f{index}",
                predicate=predicate,
                subject_entity_id=subject,
                object_entity_id=other,
                value=value,
                confidence=1.0,
                evidence_ids=("e",),
                sequence=index,
                trajectory_id="r",
            )
        )
    changes = [(name, after) for name in cues for after in ("true", "false")]
    events = [
        Event(
            event_id=f"e{index}",
            trajectory_id="r",
            timestamp_ns=index,
            event_type="observed",
            predicate_deltas=(Delta(fact=Proposition.of("present", name), after=after),),
        )
        for index, (name, after) in enumerate(changes)
    ]
    return Situation(rollout_id="r", instruction="", entities=entities[::-1], facts=records, events=events)


def decide(situation, instruction, remember=True, patience_s=0):
    return RulesPlanner(remember, patience_s).decide(situation.but(instruction=instruction))


def plan(situation, instruction, remember=True):
    """`a>b` moves, `^a` picks up, `!a` presses; `*` marks a counted move and `?b` what it reveals."""
    decision = decide(situation, instruction, remember)
    if decision.outcome != "act":
        return f"{decision.outcome}: {decision.note}"
    return " ".join(map(brief, decision.subgoals))


def brief(subgoal):
    last = subgoal.skills[-1]
    if last.kind == "press":
        return f"!{last.subject_id}"
    if last.kind in ("open", "close"):
        return f"{last.kind}:{last.subject_id}"
    text = f"{last.subject_id}>{last.target.entity_id}" if last.kind == "place" else f"^{last.subject_id}"
    return text + "*" * subgoal.counted + (f"?{subgoal.reveals_id}" if subgoal.reveals_id else "")


_BASICS = ("red red block", "blue blue block", "green green block", "bowl white bowl", "tray grey tray")
PLAIN = scene(*_BASICS, "cup purple cup", "button yellow button")
LOADED = scene(*_BASICS, facts=("inside red bowl", "on blue tray", "on green table", "on bowl table"))
TWINS = scene(
    "r1 red block", "r2 red block", "blue blue block", "white white bowl", "dish blue bowl", "tray grey tray"
)
CUPS = ("c1 grey cup", "c2 grey cup", "c3 grey cup")
SHELLS = scene(
    *CUPS, "red red block hidden", "blue blue block", "bowl white bowl", facts=("covered_by red c2",)
)
CUED = scene(
    *("g green block", "r1 red block", "b blue block", "r2 red block", "bowl white bowl"),
    *("button black button", "k1 red card gone", "k2 blue card gone", "k3 green card gone"),
    cues=("k1", "k2", "k1", "k3"),
)


def measured(table, facts=()):
    """Rows are "id | name | color shape [round] [state] | length width height in cm", left to right."""
    entities = []
    for index, row in enumerate(table.strip().splitlines()):
        entity_id, name, looks, size_cm = map(str.strip, row.split("|"))
        color, shape, *notes = looks.split()
        entities.append(
            Entity(
                entity_id=entity_id,
                name=name,
                color=color.strip("-"),
                shape=shape,
                circular="round" in notes,
                state=next((note for note in notes if note != "round"), "visible"),
                floor_m=0.004 * (shape in ("bowl", "container")),
                size=[float(side) / 100 for side in size_cm.split()],
                position=(0.5, 0.6 - 0.1 * index, 0.0),
            )
        )
    return scene(facts=facts).but(entities=entities)


def rows(situation, table):
    return [(situation, *map(str.strip, line.split("|"))) for line in table.strip().splitlines()]


def names(cases):
    return [case[1] for case in cases]
