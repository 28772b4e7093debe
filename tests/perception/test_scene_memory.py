"""`SceneMemory` on generated frames: ids, names and relations as a table is rearranged."""

import os
import time
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from real_scenes import Camera
from robomem import SceneMemory
from robomem.errors import RobomemError
from robomem.memory import Memory, MemoryReader
from robomem.records import Entity
from robomem.robot.pinhole import pixel_of
from robomem_eval.benchmarks.tabletop import CLUTTER, Prop, draw

THINGS = {
    "carton": Prop((0, 0, 0), (0.14, 0.09, 0.05), (230, 190, 50), 0.3, is_printed=True),
    "can": Prop((0, 0, 0), (0.06, 0.06, 0.11), (190, 30, 50), is_round=True),
    "bowl": Prop((0, 0, 0), (0.16, 0.16, 0.05), (50, 90, 200), is_round=True, is_hollow=True),
    "die": Prop((0, 0, 0), (0.036, 0.036, 0.036), (50, 160, 70), 0.5),
    "tub": Prop((0, 0, 0), (0.09, 0.09, 0.07), (235, 235, 240), is_round=True),
}
LEFT, MIDDLE, RIGHT, BEHIND = (-0.05, 0.2), (-0.08, 0.0), (-0.05, -0.2), (0.17, 0.1)


def frame_of(**places):
    solids = [replace(THINGS[name], foot=(*place, 0.0)[:3]) for name, place in places.items()]
    return draw(solids, size_px=(320, 240))[0]


class Table:
    def __init__(self, memory):
        self.memory, self.camera = memory, Camera(memory)

    def show(self, seconds=2, **places):
        return self.camera.show(frame_of(**places), seconds)

    def introduce(self, **places):
        """Show the things, and name each by a click on its top."""
        frame = frame_of(**places)
        self.camera.show(frame, 1)
        for name, place in places.items():
            x, y, z = (*place, 0.0)[:3]
            aside = {"bowl": 0.055, "carton": 0.04}.get(name, 0.0)
            top = (x - 0.01 * bool(aside), y + aside, z + (0.005 if name == "bowl" else THINGS[name].size[2]))
            self.memory.name(pixel_of(frame, top), name)

    def support_of(self, name):
        support = self.memory.where(name).support
        return support if support in (None, "table") else self.memory.where(support).name


@pytest.fixture
def table(tmp_path):
    with SceneMemory(tmp_path / "kitchen.db") as memory:
        yield Table(memory)


def test_one_frame_is_enough_to_name_a_thing(table):
    frame = frame_of(can=MIDDLE)
    table.camera.show(frame, 0.1)
    named = table.memory.name(pixel_of(frame, (*MIDDLE, 0.11)), "  soup   can ")
    assert table.memory.things() == [named] == [table.memory.where("Soup Can")]
    assert (named.name, named.state, named.support) == ("soup can", "visible", "table")
    assert named.size == pytest.approx((0.06, 0.06, 0.11), abs=0.007)
    assert table.memory.where("mug") is None


def test_a_still_table_makes_no_event_in_any_light(table):
    frame = draw(CLUTTER, size_px=(320, 240))[0]
    (first,) = table.camera.show(frame, 1)
    known = [(thing.entity_id, thing.support) for thing in table.memory.things()]
    assert (first.event_type, len(known)) == ("observation", len(CLUTTER))
    for gains in ((1, 1, 1), (0.55, 0.55, 0.55), (1.1, 0.9, 0.65), (0.8, 1.0, 1.25)):
        assert table.camera.show(frame, 2, gains) == []
        assert [(t.entity_id, t.support) for t in table.memory.things() if t.state == "visible"] == known


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.permutations([LEFT, MIDDLE, RIGHT, BEHIND]))
def test_things_keep_their_names_however_they_are_rearranged(tmp_path_factory, places):
    with SceneMemory(tmp_path_factory.mktemp("table") / "kitchen.db") as memory:
        table = Table(memory)
        table.introduce(carton=LEFT, die=MIDDLE, bowl=RIGHT, can=BEHIND)
        moved = dict(zip(("carton", "die", "bowl", "can"), places, strict=True))
        table.show(**moved)
        assert len(memory.things()) == 4
        for name, place in moved.items():
            assert np.hypot(*np.subtract(memory.where(name).pixel, pixel_of(frame_of(), (*place, 0.04)))) < 25


def test_a_move_across_the_table_is_one_event_with_frames(table):
    table.introduce(can=LEFT, die=MIDDLE)
    (event,) = table.show(can=RIGHT, die=MIDDLE)
    assert event.summary == "The can has moved 40 cm across the table"
    assert (event.event_type, len(event.evidence_refs)) == ("external_disturbance", 2)


def test_a_stack_and_a_filled_bowl_each_move_as_one(table):
    table.introduce(carton=LEFT, can=(*LEFT, 0.05), bowl=RIGHT, die=(*RIGHT, 0.004))
    events = table.show(carton=RIGHT, can=(*RIGHT, 0.05), bowl=LEFT, die=(*LEFT, 0.004))
    assert [table.support_of(name) for name in ("can", "die", "carton")] == ["carton", "bowl", "table"]
    assert sorted(event.summary.split()[1] for event in events) == ["bowl", "carton"]


@pytest.mark.parametrize("pitch_rad", [0.6, 0.8])
def test_a_raised_floor_of_another_colour_is_measured_though_the_near_wall_hides_some(tmp_path, pitch_rad):
    sides = [Prop((x, 0, 0), (0.012, 0.1, 0.05), (60, 90, 200)) for x in (-0.044, 0.044)]
    ends = [Prop((0, y, 0), (0.1, 0.012, 0.05), (60, 90, 200)) for y in (-0.044, 0.044)]
    floor = Prop((0, 0, 0), (0.076, 0.076, 0.025), (5, 5, 5))
    with SceneMemory(tmp_path / "bin.db") as memory:
        Camera(memory).show(draw([*sides, *ends, floor], size_px=(320, 240), pitch_rad=pitch_rad)[0], 2)
    with MemoryReader(tmp_path / "bin.db") as reader:
        assert [thing.floor_m for thing in reader.entities()] == pytest.approx([0.025], abs=0.002)


def test_a_thing_that_is_tipped_over_is_the_same_thing(table):
    table.introduce(carton=MIDDLE)
    standing = replace(THINGS["carton"], foot=(*LEFT, 0), size=(0.05, 0.09, 0.14))
    table.camera.show(draw([standing], size_px=(320, 240))[0], 2)
    (carton,) = table.memory.things()
    assert (carton.name, carton.state) == ("carton", "visible")
    assert carton.size[2] == pytest.approx(0.14, abs=0.006)


def test_a_half_hidden_thing_that_is_stood_on_end_elsewhere_is_measured_again(table):
    front = Prop((-0.04, 0.0, 0.0), (0.04, 0.09, 0.14), (190, 30, 50))
    lying = Prop((0.03, 0.0, 0.0), (0.04, 0.17, 0.11), (50, 160, 70))
    on_end = replace(lying, foot=(0.03, -0.06, 0.0), size=(0.04, 0.11, 0.17))
    table.camera.show(draw([front, lying], size_px=(320, 240))[0], 0.5)
    events = table.camera.show(draw([front, on_end], size_px=(320, 240))[0], 0.8)
    (moved,) = (thing for thing in table.memory.things() if "green" in thing.label)
    assert (moved.support, moved.size[2]) == ("table", pytest.approx(0.17, abs=0.006))
    assert [event.action_type for event in events] == ["shift"]


@pytest.mark.heavy
def test_a_move_that_is_measured_only_after_the_scene_has_gone_idle_is_an_event(table):
    front = Prop((-0.04, 0.0, 0.0), (0.05, 0.12, 0.2), (190, 30, 50))
    lying = Prop((0.06, 0.0, 0.0), (0.05, 0.24, 0.16), (50, 160, 70))
    on_end = replace(lying, foot=(0.06, -0.08, 0.0), size=(0.05, 0.16, 0.24))
    table.camera.show(draw([front, lying], size_px=(320, 240))[0], 0.5)
    events = table.camera.show(draw([front, on_end], size_px=(320, 240))[0], 12)
    assert [event.summary for event in events] == ["The green object has moved 8 cm across the table"]


def test_what_is_behind_something_is_hidden_and_what_is_taken_is_gone(table):
    table.introduce(die=MIDDLE)
    screen = Prop((-0.16, 0, 0), (0.04, 0.2, 0.2), (200, 50, 40))
    table.camera.show(draw([screen], size_px=(320, 240))[0], 2)
    die = table.memory.where("die")
    assert (die.state, die.pixel, die.support) == ("hidden", None, "table")
    assert "The die is gone" in [event.summary for event in table.show()]
    assert (table.memory.where("die").state, table.memory.where("die").support) == ("gone", None)


def test_a_covered_thing_goes_where_its_cover_slides(table):
    table.introduce(die=LEFT, tub=RIGHT)
    assert "The die is under the tub" in [event.summary for event in table.show(tub=LEFT)]
    for y in np.arange(0.18, -0.01, -0.02):
        table.show(0.1, tub=(LEFT[0], y))
    die, tub = table.memory.where("die"), table.memory.where("tub")
    assert (die.state, die.position[:2]) == ("hidden", pytest.approx(tub.position[:2], abs=0.01))


def test_a_thing_whose_place_another_takes_is_not_said_to_be_under_it(table):
    table.introduce(die=LEFT, tub=RIGHT)
    assert not any("under" in event.summary for event in table.show(tub=LEFT, die=MIDDLE))
    assert table.memory.where("die").state == "visible"


def test_names_and_ids_outlast_the_program(tmp_path):
    with SceneMemory(tmp_path / "kitchen.db") as memory:
        Table(memory).introduce(can=LEFT, bowl=RIGHT, die=(*RIGHT, 0.004))
        ids = {thing.name: thing.entity_id for thing in memory.things()}
    with SceneMemory(tmp_path / "kitchen.db") as memory:
        table = Table(memory)
        assert (memory.where("die").state, table.support_of("die")) == ("hidden", "bowl")
        table.show(can=LEFT, bowl=RIGHT, die=MIDDLE)
        assert {thing.name: thing.entity_id for thing in memory.things() if thing.pixel} == ids
        assert table.support_of("die") == "table"
    with MemoryReader(tmp_path / "kitchen.db") as reader:
        assert reader.check() == []


def test_a_thing_from_a_database_of_the_first_release_is_known_where_it_stands_and_followed(tmp_path):
    old = Entity(entity_id="bowl_1", shape="bowl", color="blue", position=(*LEFT, 0), size=(0.16, 0.16, 0.05))
    with Memory(tmp_path / "old.db") as memory:
        memory.commit(now_ns=0, entities=[old])
    with SceneMemory(tmp_path / "old.db") as memory:
        for tick, y in enumerate([0.19] * 5 + [0.18] * 5 + [-0.2] * 10):
            frame = frame_of(bowl=(LEFT[0], y))
            pose = frame.camera_to_base
            memory.observe(
                frame.rgb, frame.depth_m, intrinsics=frame.intrinsics, stamp_s=tick / 10, camera_to_base=pose
            )
        (bowl,) = memory.things()
    assert (bowl.entity_id, bowl.position) == ("bowl_1", pytest.approx((*RIGHT, 0), abs=0.006))


@pytest.mark.parametrize("seed", range(int(os.environ.get("ROBOMEM_TEST_HEAPS", "2"))))
def test_heaps_that_jump_and_slide_leave_a_sound_ledger_and_no_rejection(tmp_path, seed):
    rng = np.random.default_rng(seed)
    solids = [
        Prop(
            (0, 0, 0),
            tuple(rng.uniform(0.004, 0.16, 3)),
            tuple(rng.integers(256, size=3)),
            rng.uniform(0, 3),
            *flags,
        )
        for flags in rng.random((8, 3)) < 0.4
    ]
    with SceneMemory(tmp_path / "heap.db") as memory:
        camera, feet = Camera(memory, seed), rng.uniform((-0.2, -0.3, -0.1), (0.2, 0.3, 0.06), (8, 3))
        for step in rng.choice([0.01, 0.01, 0.15], 8):
            feet += rng.normal(0, step, (8, 3)) * (1, 1, 0) * (rng.random((8, 1)) < 0.5)
            shown = [
                replace(each, foot=(x, y, max(z, 0))) for each, (x, y, z) in zip(solids, feet, strict=True)
            ]
            camera.show(draw(shown, size_px=(320, 240))[0], rng.choice([0.1, 0.6, 1.5]))
        assert any(thing.pixel for thing in memory.things())
    with MemoryReader(tmp_path / "heap.db") as reader:
        assert reader.check() == []
        assert [each.reason for rollout in reader.rollouts() for each in reader.rejections(rollout)] == []


def test_a_slow_camera_with_nan_for_holes_and_a_pose_of_its_own(table):
    events = []
    for second, place in enumerate([LEFT] * 4 + [RIGHT] * 4):
        frame = frame_of(can=place)
        depth = np.where(
            np.random.default_rng(second).random(frame.depth_m.shape) < 0.03, np.nan, frame.depth_m
        )
        events += table.memory.observe(
            frame.rgb, depth, intrinsics=frame.intrinsics, stamp_s=second, camera_to_base=frame.camera_to_base
        )
    assert [event.action_type for event in events] == ["", "shift"]
    # Its far side does not show, so its place is known only to the centimetre that a grasp forgives.
    assert table.memory.things()[0].position == pytest.approx((*RIGHT, 0), abs=0.01)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda f: replace(f, depth_m=f.depth_m * 1000), "not in metres"),
        (lambda f: replace(f, depth_m=f.depth_m[::2, ::2]), "align"),
        (lambda f: replace(f, depth_m=f.depth_m * 0), "no readings"),
        (lambda f: replace(f, rgb=f.rgb / 255), "uint8"),
        (lambda f: replace(f, intrinsics=(0, 0, 1, 1)), "intrinsics"),
    ],
)
def test_a_bad_frame_is_refused_by_its_cause_and_loses_nothing(table, spoil, cause):
    bad = spoil(frame_of(can=LEFT))
    with pytest.raises(RobomemError, match=cause):
        table.memory.observe(bad.rgb, bad.depth_m, intrinsics=bad.intrinsics, stamp_s=0)
    table.introduce(can=LEFT)
    assert table.support_of("can") == "table"


@pytest.mark.parametrize(
    ("thing", "name", "cause"),
    [
        ((10, 200), "mug", "bare table"),
        ((500, 10), "mug", "outside the 320×240 picture"),
        ("mug_7", "mug", "no thing 'mug_7'"),
        ((160, 120), " ", "not a name"),
    ],
)
def test_a_bad_click_is_refused_by_its_cause(table, thing, name, cause):
    table.show(0.3, can=LEFT)
    with pytest.raises(RobomemError, match=cause):
        table.memory.name(thing, name)


def test_it_can_be_asked_across_a_restart(tmp_path):
    with SceneMemory(tmp_path / "kitchen.db") as memory:
        table = Table(memory)
        table.introduce(can=LEFT, die=RIGHT, bowl=BEHIND)
        assert memory.ask("Who moved the can?").answer.startswith("I have no record")
        table.show(can=MIDDLE, die=RIGHT, bowl=BEHIND)
        assert memory.ask("Who moved the can?").answer.startswith("Someone else moved the can")
    with SceneMemory(tmp_path / "kitchen.db") as memory:
        Table(memory).show(can=MIDDLE, die=(*BEHIND, 0.005), bowl=BEHIND)
        answer = memory.ask("What is in the bowl?")
        assert (answer.entity_ids, bool(answer.frame_ids)) == ((memory.where("die").entity_id,), True)
        assert memory.ask("How often was the can moved?").answer.startswith("Once")


def test_a_retired_things_id_is_not_given_to_another(table, monkeypatch):
    table.introduce(die=LEFT, can=RIGHT)
    table.show(can=RIGHT)
    old_id, next_week_ns = table.memory.where("die").entity_id, time.time_ns() + 8 * 86_400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: next_week_ns)
    table.show(1, can=RIGHT)
    assert "(8 days ago)" in table.memory.ask("When was the die last seen?").answer
    assert table.memory.where("die") is None
    table.introduce(die=MIDDLE, can=RIGHT)
    table.show(1, die=MIDDLE, can=RIGHT)
    assert table.memory.where("die").entity_id != old_id
    assert "took the die away" in table.memory.ask("What happened to the die?").answer
