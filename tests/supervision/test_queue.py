"""The queue's rules and the goals that a plan commits to, with plain values."""

import pytest

from robomem.records import Entity, Proposition, Skill, Subgoal, Task
from robomem.supervision import obligations, queue


def put(thing, place, **fields):
    outcome = Proposition.of("inside" if "bowl" in place else "on", thing, place)
    skills = (Skill.pick(thing), Skill.place(thing, place, outcome))
    return Subgoal(text=f"{thing}>{place}", skills=skills, **fields)


def task_of(*subgoals):
    return queue.insert(Task(rollout_id="r"), 0, subgoals)


def order(task):
    return " ".join(subgoal.text for subgoal in task.subgoals if subgoal.is_open)


@pytest.mark.parametrize(
    ("active", "expected"),
    [
        (put("b", "bowl"), "b>bowl a>bowl c>tray"),
        (put("bowl", "tray"), "bowl>tray a>bowl c>tray"),
        (put("b", "tray"), "b>tray c>tray a>bowl"),
    ],
    ids=lambda value: getattr(value, "text", None),
)
def test_a_repair_follows_the_active_subgoal_only_if_they_share_an_entity(active, expected):
    task = task_of(put("a", "bowl", status="done"), active.but(status="active"), put("c", "tray"))
    assert order(queue.add_repair(task, put("a", "bowl", origin="repair"))) == expected


def test_the_table_is_not_a_shared_entity():
    task = task_of(put("a", "table", status="done"), put("b", "table", status="active"), put("c", "tray"))
    assert order(queue.add_repair(task, put("a", "table", origin="repair"))) == "b>table c>tray a>table"


def test_equal_repairs_merge_and_others_keep_their_turn():
    task = task_of(put("c", "bowl", status="active"), put("bowl", "tray"))
    for thing in "aba":
        task = queue.add_repair(task, put(thing, "bowl", origin="repair"))
    assert order(task) == "c>bowl a>bowl b>bowl bowl>tray"
    assert len({subgoal.subgoal_id for subgoal in task.subgoals}) == 4


def test_an_amendment_takes_the_place_of_pending_work_only():
    task = task_of(put("a", "bowl", status="active"), put("b", "bowl"), put("c", "bowl"))
    assert order(queue.amend(task, [put("b", "tray")])) == "a>bowl b>tray c>bowl"
    assert order(queue.amend(task, [put("a", "tray")])) == "a>bowl b>bowl c>bowl a>tray"


@pytest.mark.parametrize(
    ("belief", "aside"),
    [
        (("covered_by", "a", "cup"), "cup"),
        (("held_by", "b", "arm"), "b"),
        (("on", "b", "a"), "b"),
        (("held_by", "a", "arm"), None),
        (("on", "b", "tray"), None),
    ],
)
def test_what_is_in_the_way_is_cleared_first(belief, aside):
    shapes = {"a": "block", "b": "block", "cup": "cup", "tray": "tray"}
    sizes = {"block": (0.03, 0.03, 0.03), "cup": (0.06, 0.06, 0.07), "tray": (0.2, 0.2, 0.016)}
    entities = {
        name: Entity(entity_id=name, shape=shape, size=sizes[shape]) for name, shape in shapes.items()
    }
    clearing = queue.clearing_for(put("a", "tray"), {Proposition.of(*belief)}, entities)
    assert (clearing and clearing.skills[0].subject_id) == aside


@pytest.mark.parametrize(
    ("plan", "goals"),
    [
        ([put("a", "bowl"), put("bowl", "tray")], ["inside(a, bowl)", "on(bowl, tray)"]),
        ([put("a", "bowl"), put("a", "table")], ["on(a, table)"]),
        ([put("a", "tray", counted=True)], ["on(a, tray)"]),
        ([put("a", "bowl", status="skipped"), put("b", "table", origin="clearing")], []),
    ],
)
def test_goals_are_what_the_plan_leaves_standing(plan, goals):
    assert [str(goal) for goal in obligations.goals_of(plan)] == goals
