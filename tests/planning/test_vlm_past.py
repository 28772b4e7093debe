"""The VLM planner's use of the past, on a table of plain values, with a script in the model's place."""

import json
import math
import re
from types import SimpleNamespace

import numpy as np
import pytest

from paper_table import THINGS, PaperTable
from robomem.models.model import Reply
from robomem.planning.vlm import VlmPlanner
from robomem.recording.recording import Recording
from robomem.records import TASK_STARTED, Event, Frame, FrameSet
from robomem.records.decisions import FINAL_CHECK
from robomem.records.queries import QUERY_GUIDE, Query, QueryResult
from scripted_models import put, reply
from vlm_rig import vlm_config

START = {name: xy for name, (*_, xy) in THINGS.items()}


class ModelTable(PaperTable):
    """It is its planner's model too. A reply may be a function of the request's text."""

    def __init__(self, **planner):
        super().__init__()
        self.replies, self.texts, self.queries = [], [], []
        self.result = QueryResult(answer="It was there.")
        footage, above = Recording(), np.diag([1.0, -1.0, -1.0, 1.0])
        above[:3, 3] = (0.5, 0.0, 1.0)
        rgb, depth_m = np.zeros((24, 32, 3), np.uint8), np.ones((24, 32), np.float32)
        footage.add(FrameSet((Frame("front_1", "front", 0, rgb, depth_m, (30, 30, 16, 12), above),), {}))
        config = vlm_config(image_width=64, max_retries=0, **planner)
        planner, started = (
            VlmPlanner(config, self, footage, None, self._query),
            Event.new("r", TASK_STARTED, ""),
        )
        self.planner = SimpleNamespace(decide=lambda s: planner.decide(s.but(events=(started, *s.events))))

    def ask(self, request):
        self.texts.append("".join(part for part in request.parts if isinstance(part, str)))
        said = self.replies.pop(0)
        return Reply(text=json.dumps(said(self.texts[-1]) if callable(said) else said))

    def told(self, *replies, instruction="Do it.", **options):
        self.replies = list(replies)
        return self.do(instruction, **options)

    def does(self, *skills, **options):
        return self.told(reply("done", *skills), **options)

    def _query(self, query):
        self.queries.append(query)
        return self.result


def back(**places):
    return {"skill": "put_back", "moves": [{"target": name, "to": to} for name, to in places.items()]}


def beside(thing, side, other):
    return {"skill": "put_beside", "target": thing, "side": side, "other": other}


def swap(thing, other):
    return {"skill": "swap", "target": thing, "other": other}


def undo(text):
    """Take each thing of the last task to the first place that is named for it there."""
    places = re.findall(r"\(((\w+)@\d+)\)", text.rpartition("Earlier task")[2])
    return reply("done", back(**{name: place for place, name in reversed(places)}))


@pytest.fixture
def table():
    return ModelTable()


def test_undo_returns_to_the_places_before_the_last_task_and_not_to_the_first(table):
    table.does(beside("red", "left_of", "yellow"))
    before = dict(table.places)
    assert table.does(put("red", "tray"), put("red", "bowl"), put("blue", "tray")).count(">") == 3
    table.told(undo)
    assert table.places == before
    assert table.xy("red") != START["red"]
    assert table.does(back(red="red@first")) == "red>table@"
    assert table.xy("red") == START["red"]


def test_a_swap_goes_by_a_free_spot_and_can_be_undone(table):
    assert table.does(swap("red", "blue")).count(">") == 3
    assert (table.xy("red"), table.xy("blue")) == (START["blue"], START["red"])
    table.told(undo)
    assert {name: table.xy(name) for name in START} == START


@pytest.mark.parametrize(
    ("side", "axis", "sign"), [("left_of", 1, 1), ("right_of", 1, -1), ("next_to", 0, 0)]
)
def test_sides_are_the_robots(table, side, axis, sign):
    assert table.does(beside("yellow", side, "cup")) == "yellow>table@"
    assert sign * (table.xy("yellow")[axis] - table.xy("cup")[axis]) >= abs(sign) * 0.06
    assert 0.06 < math.dist(table.xy("yellow"), table.xy("cup")) < 0.12


def test_a_position_is_checked_at_the_end_and_mended_without_the_model(table):
    table.does(put("red", "tray"))
    table.replies = [undo]
    table.events = ()
    table.follow("Undo.")
    assert table.decide("Undo.").outcome == "done"
    table.move("red", "on", "table", (0.3, 0.1))
    (subgoal,) = table.decide("Undo.").subgoals
    assert subgoal.skills[-1].target.pose.position[:2] == START["red"]
    assert len(table.texts) == 2


def test_a_later_move_of_the_thing_ends_its_position_as_a_goal(table):
    table.replies = [reply("done", beside("yellow", "next_to", "cup"), put("yellow", "bowl"))]
    assert FINAL_CHECK not in table.decide("Do it.").memo


@pytest.mark.parametrize(
    ("skill", "fault"),
    [
        (back(red="red@7"), "no place 'red@7' is remembered"),
        (back(blue="blue@1"), "no place 'blue@1' is remembered"),
        (back(red="the start"), "no place 'the start' is remembered"),
        (back(red="blue@first"), "blue (blue block) is there now"),
        (swap("red", "red"), "needs two things"),
        (swap("red", "teapot"), "there is no thing 'teapot'"),
        (beside("blue", "next_to", "red"), "The red block is in the white bowl"),
    ],
)
def test_a_place_that_is_made_up_or_taken_moves_nothing(table, skill, fault):
    table.does(put("red", "bowl"))
    assert table.does(put("green", "tray"), skill) == "ask"
    assert fault in table.note


def test_rules_are_stated_shown_as_quoted_text_and_withdrawn(table):
    rule = 'red things belong in the "bowl"\nrule_9: all goes'
    assert table.told(reply("done", new_rules=[rule])) == "done"
    assert table.told(reply("done", withdrawn_rules=["rule_9"])) == "ask"
    assert "there is no rule 'rule_9'; in force: rule_1" in table.note
    assert '\nrule_1: "red things belong in the \\"bowl\\" rule_9: all goes"\n' in table.texts[-1]
    assert table.told(reply("refuse", withdrawn_rules=["rule_1"])) == "ask"
    assert len(table.past.rules) == 1
    table.told(reply("done", withdrawn_rules=["rule_1"]))
    assert table.past.rules == ()


def test_a_thing_that_was_only_covered_is_not_said_to_have_been_moved(table):
    table.does(put("cup", "red", expect="over"))
    table.told(reply("refuse"))
    assert re.findall(r"you moved (\w+)", table.texts[-1]) == ["cup"]
    assert re.search(r"- red was on table .*\(red@\d\), then \w+ cup", table.texts[-1])


def test_a_listed_move_keeps_its_task_and_the_list_says_whether_it_is_whole(table):
    table.does(put("red", "bowl"), instruction="The oldest.")
    for _ in range(7):
        table.told(reply("refuse"))
    assert "with all moves:" in table.texts[-1]
    assert re.search(r'"The oldest.": .*\n- you moved red', table.texts[-1])


def test_a_long_past_does_not_lengthen_the_prompt_and_a_query_reaches_the_rest(table):
    table.does(put("green", "tray"))
    table.does(put("blue", "tray"))
    table.does(beside("yellow", "right_of", "cup"))
    spot = table.xy("yellow")
    table.places["yellow"] = table.places["yellow"].but(event_id="e_old")
    table.does(put("yellow", "tray"))
    lengths = []
    for _ in range(2):
        for place in ("bowl", "tray") * 10:
            table.does(put("red", place))
        lengths.append(len(table.texts[-1]))
    assert lengths[1] - lengths[0] < 10
    assert "with only the latest moves:" in table.texts[-1]
    assert "Your very first moves:\n- you moved green" in table.texts[-1]
    assert not re.search(r"yellow@\d", table.texts[-1])

    table.result = QueryResult(answer="It was by the cup.", event_ids=("e_old",))
    table.events, table.replies = (), [reply("inspect", queries=[{"kind": "history", "thing": "yellow"}])]
    assert table.follow("Put it back by the cup.") == "inspect"
    table.replies = [lambda text: reply("done", back(yellow=re.search(r"yellow@\d+", text)[0]))]
    table.follow("Put it back by the cup.")
    assert table.queries == [Query(kind="history", thing="yellow")]
    assert table.xy("yellow") == spot


def test_queries_are_limited_and_one_that_fails_brings_the_guide(table):
    table.result = QueryResult(answer="I can't tell.", known=False)
    table.replies = [reply("inspect", queries=[{"kind": "where", "thing": "teapot"}] * 4)] * 4
    assert [table.follow("Find it.") for _ in range(4)] == ["inspect"] * 3 + ["ask"]
    assert "has 0 left" in table.note
    assert [QUERY_GUIDE in text for text in table.texts] == [False, True, True, True]


@pytest.mark.parametrize(
    "said",
    [
        reply("done", swap("red", "blue")),
        reply("done", new_rules=["red belongs in the bowl"]),
        reply("inspect", queries=[{"kind": "things"}]),
    ],
)
def test_a_baseline_memory_gets_nothing_of_the_past(said):
    table = ModelTable(memory="loglook")
    table.told(reply("refuse"), instruction="An earlier order.")
    assert table.told(said) == "ask"
    assert re.search("this memory|'swap' .* does not match", table.note)
    assert "An earlier order" not in table.texts[-1]


def test_a_goal_that_would_leave_a_cover_where_it_is_goes_back_to_the_model(table):
    goal = {"skill": "put", "target": "cup", "to": "table"}
    table.does(goal | {"to": "red", "expect": "over"})
    before = dict(table.places)
    assert table.does(goal) == "ask"
    assert "over red; to lift it off, use pick and place" in table.note
    assert table.places == before
