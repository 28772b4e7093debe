"""Cameras that are bumped, frozen or tinted in the middle of a task."""

from collections import deque
from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from rig import Rig, panda
from robomem.records import Attempt, Skill
from robomem.robot.transforms import pointing_down
from robomem_sim.camera_faults import LAMPLIGHT, tinted, turned
from robomem_sim.scenario import load_scenario
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld

FALSE = ("external_disturbance", "unexpected_outcome", "identity_lost")
FRONT, WRIST = 0, 1


def spoil(rig, change, *cameras):
    """Change what those cameras show. Return the function that mends them."""
    render = rig.world.render
    rig.world.render = lambda: [change(v) if n in cameras else v for n, v in enumerate(render())]
    return lambda: delattr(rig.world, "render")


def bump(axis_in_base):
    return lambda view: turned(view, view.camera_to_base[:3, :3].T @ np.radians(axis_in_base))


def misplace(axis_in_base):
    """The picture stays, and the pose that comes with it changes."""

    def change(view):
        pose = view.camera_to_base.copy()
        pose[:3, :3] = Rotation.from_rotvec(axis_in_base, degrees=True).as_matrix() @ pose[:3, :3]
        return replace(view, camera_to_base=pose)

    return change


def freeze(*fields):
    first = {}
    return lambda view: replace(
        view, **{name: first.setdefault(name, getattr(view, name)) for name in fields}
    )


def arm(rig):
    return np.array([rig.world.joints()[name] for name in rig.config.robot.joints])


def play_for(rig, seconds):
    until_s = rig.world.time_s + seconds
    rig.play(until=lambda: rig.world.time_s > until_s)


def hold_for(rig, seconds):
    for _ in range(round(seconds * 10)):
        rig.driver.wait()


@pytest.mark.parametrize(
    ("change", "camera", "words"),
    [
        pytest.param(bump((0, 0, 3)), FRONT, "camera 'front' has moved", id="panned"),
        pytest.param(freeze("rgb", "depth_mm"), FRONT, "camera 'front' is frozen", id="frozen"),
        *(
            pytest.param(change, camera, words, id=name, marks=pytest.mark.heavy)
            for name, change, camera, words in [
                ("tilted", bump((0, 3, 0)), FRONT, "camera 'front' has moved"),
                ("misplaced", misplace((0, 3, 0)), FRONT, "camera 'front' has moved"),
                ("wrist-tilted", lambda view: turned(view, (0.052, 0, 0)), WRIST, "camera 'wrist' has moved"),
                ("wrist-frozen", freeze("rgb", "depth_mm"), WRIST, "camera 'wrist' is frozen"),
            ]
        ),
    ],
)
def test_the_arm_waits_for_a_camera_that_lies_and_then_goes_on(table, change, camera, words):
    rig = table("red blue bowl")
    rig.start()
    rig.play(until=lambda: rig.task.subgoals)
    mend = spoil(rig, change, camera)
    rig.play(until=lambda: rig.history("arm_held"))
    assert not rig.world.bodies()["red"].pinched
    play_for(rig, 0.3)
    held_at = arm(rig)
    play_for(rig, 1)
    assert arm(rig) == pytest.approx(held_at, abs=0.005)
    mend()
    rig.play()
    rig.assert_success()
    (held,) = rig.history("arm_held")
    assert words in held.summary
    assert not rig.history(*FALSE)


def test_a_bowl_over_a_tray_is_no_tilted_table_to_the_wrist_camera(tmp_path):
    objects = [
        {"id": "bowl", "shape": "bowl", "color": "blue"},
        {"id": "tray", "shape": "tray", "color": "red"},
    ]
    objects += [
        {"id": color, "shape": "block", "color": color, "on": "bowl"} for color in ("purple", "white")
    ]
    scenario = {
        "instruction": "Put the bowl on the tray.",
        "objects": objects,
        "goal": [["on", "bowl", "tray"]],
    }
    (tmp_path / "tray.yaml").write_text(yaml.safe_dump(scenario))
    with Rig(tmp_path, tmp_path / "tray.yaml", 5) as rig:
        rig.tamper = lambda frames: (
            None if 2 <= rig.world.time_s < 4.5 else frames
        )  # it then rests there longer
        rig.run()
        rig.assert_success()


def test_a_fault_that_lasts_pauses_the_task_and_is_its_reason(table):
    rig = table("red bowl")
    mend = spoil(rig, bump((3, 0, 0)), FRONT)
    task = rig.run()
    assert (task.status, rig.history("skill_started")) == ("paused", [])
    assert "camera 'front' has moved: it looks 3.0 degrees" in task.reason
    mend()
    rig.tell("continue")
    rig.play(until=lambda: rig.history("subgoal_started"))
    assert rig.task.status == "running"


@pytest.mark.parametrize("vary_scene", [False, True])
def test_a_bump_about_any_axis_is_named_and_moves_nothing_in_the_memory(tmp_path, vary_scene):
    with Rig(tmp_path, "revise", 1, vary_scene=vary_scene) as rig:
        hold_for(rig, 0.6)
        before = rig.history()
        for change in [*map(bump, 3 * np.eye(3)), bump((0, 0, -1.5)), bump((0, 12, 0)), misplace((0, 0, 3))]:
            mend = spoil(rig, change, FRONT)
            hold_for(rig, 0.5)
            assert "camera 'front' has moved" in rig.observer.camera_fault
            assert not rig.observer.look().settled
            mend()
            hold_for(rig, 0.2)
            assert rig.observer.camera_fault == ""
        assert rig.history() == before


@pytest.mark.parametrize(("field", "words"), [("rgb", "colour"), ("depth_mm", "depth")])
def test_a_camera_that_loses_its_noise_is_frozen_though_nothing_moves(tmp_path, field, words):
    with Rig(tmp_path, "revise", vary_scene=True) as rig:
        rig.start()
        hold_for(rig, 2)
        spoil(rig, freeze(field), FRONT)
        hold_for(rig, 0.4)
        assert rig.observer.camera_fault == ""  # it may only be slow
        hold_for(rig, 0.6)
        assert f"camera 'front' is frozen: it repeats one {words} picture" in rig.observer.camera_fault


def test_a_world_with_small_pictures_that_puts_its_things_and_its_arm_elsewhere_has_no_fault(tmp_path):
    class Small(Rig):
        def make_world(self, name, seed, _, turn_rad=0.0):
            scenario, robot = load_scenario(name, seed), RobotSpec.of(self.config.robot)
            robot = replace(robot, home=(turn_rad, *robot.home[1:]))
            return scenario, MujocoWorld(scenario, robot, (256, 256))

    with Small(tmp_path, "shell-game") as rig:
        hold_for(rig, 0.5)
        for seed in (1, 2):
            _, other = rig.make_world("shell-game", seed, False, 0.3 * seed)
            views, joints = other.render(), other.joints()
            other.close()
            rig.world.render, rig.world.joints = views.copy, joints.copy
            hold_for(rig, 0.5)
            assert rig.observer.camera_fault == ""


def test_a_change_to_lamplight_while_a_block_is_held_changes_no_id_and_no_word(table):
    rig = table("red blue bowl")
    rig.start()
    rig.play(until=lambda: rig.history("skill_completed"))
    spoil(rig, lambda view: tinted(view, LAMPLIGHT), FRONT, WRIST)
    rig.play()
    rig.assert_success()
    assert sorted(entity.label for entity in rig.observer.entities) == [
        "blue block",
        "red block",
        "white bowl",
    ]
    assert not rig.history("arm_held", *FALSE)


@pytest.mark.parametrize("gains", [(1.1, 1, 0.9), (0.9, 1, 1.1)])
def test_white_and_grey_keep_their_words_in_a_tint(table, gains):
    rig = table("red bowl tray")
    spoil(rig, lambda view: tinted(view, gains), FRONT, WRIST)
    hold_for(rig, 0.2)
    assert sorted(entity.label for entity in rig.observer.entities) == [
        "grey tray",
        "red block",
        "white bowl",
    ]


@pytest.mark.heavy
@pytest.mark.parametrize("vary_scene", [False, True])
@pytest.mark.parametrize("scenario", ["revise", "count", "shell-game", "recall-order", "household"])
def test_no_frame_of_a_sound_camera_is_withheld(tmp_path, scenario, vary_scene):
    with Rig(tmp_path, scenario, 4, vary_scene=vary_scene) as rig:
        doubts = []
        rig.driver.listeners.append(lambda _: doubts.append(rig.observer._health.is_in_doubt))
        rig.run()
        assert not any(doubts)


@pytest.mark.heavy
def test_with_one_camera_a_pick_that_the_hand_hides_is_told_by_its_empty_place(tmp_path):
    with Rig(tmp_path, "revise", 164, config=panda().but(cameras=panda().cameras[:1])) as rig:
        rig.tamper = lambda frames: replace(frames, frames=frames.frames[:1])
        rig.run()
        rig.assert_success()
        assert not rig.history("skill_failed")
        assert min(event.confidence for event in rig.history("skill_completed")) < 0.9


def test_a_camera_without_noise_is_not_frozen_because_the_joint_states_lag(tmp_path):
    joints = deque(maxlen=4)

    def lagging(frames):
        joints.append(frames.joints)
        return replace(frames, frames=frames.frames[:1], joints=joints[0])

    with Rig(tmp_path, "revise", 0) as rig:
        rig.tamper = lagging
        rig.driver.wait()
        reach = Skill(kind="move", waypoints=(pointing_down((0.5, 0.0, 0.2), 0.0),))
        for number, skill in enumerate((reach, Skill(kind="retract"), Skill(kind="wait", duration_s=1))):
            assert not rig.execute(Attempt(attempt_id=str(number), skill=skill), lambda: True).error_code
        assert rig.camera_fault() == ""
