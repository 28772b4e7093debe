"""The cameras' poses from the arm's own meshes: what is found, and what is refused."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from posed_arm import PosedArm, error_of, off_by
from rig import panda
from robomem.calibration.cameras import calibrate
from robomem.calibration.check import check_by_arm
from robomem.calibration.keyframes import KeyframeSelector
from robomem.calibration.meshes import arm_meshes
from robomem.calibration.overlay import overlay
from robomem.calibration.tour import tour
from robomem.config import load_config
from robomem.errors import RobomemError
from robomem.records import Frame, FrameSet
from robomem.robot.description import resolve
from robomem.robot.transforms import to_pose, transform
from robomem_bringup import config_dir

heavy = pytest.mark.heavy


@pytest.fixture(scope="module")
def arm():
    with PosedArm(panda(), 1, eye=(1.1, 0.5, 0.7), fovy_deg=55) as posed:
        yield posed


@pytest.fixture(scope="module")
def config(arm):
    return arm.guessed()


@pytest.fixture(scope="module")
def keyframes(arm, config):
    return arm.keyframes(arm.toured(config)[::2], speed_rad_s=0.5, delay_s=0.04)


@pytest.fixture(scope="module")
def hulls(config):
    return [next(arm_meshes(config.robot))]


def with_frames(keyframes, camera, change):
    return [
        replace(keyframe, frames={**keyframe.frames, camera: change(keyframe.frames[camera])})
        for keyframe in keyframes
    ]


def with_joint_off(keyframes, name, angle_deg):
    return [
        replace(s, joints={**s.joints, name: s.joints[name] + math.radians(angle_deg)}) for s in keyframes
    ]


def refusal(config, meshes, keyframes):
    found, refusals = calibrate(config.but(cameras=config.cameras[:1]), meshes, keyframes)
    assert found == []
    return refusals["front"]


def test_both_cameras_are_found_from_a_moving_arm_with_late_pictures(arm, config, hulls, keyframes):
    found, refusals = calibrate(config, hulls, keyframes)
    assert (refusals, [each.sequence.link for each in found]) == ({}, ["panda_link0", "panda_hand_tcp"])
    for each in found:
        error_mm, error_deg = error_of(each.fit.estimate.pose, arm.truth[each.sequence.camera])
        assert error_mm < 5 and error_deg < 0.5
        assert each.fit.estimate.delay_s == pytest.approx(0.04, abs=0.01)
    assert overlay(found).shape == (2 * 480, 3 * 640, 3)


def test_one_pose_no_depth_and_an_arm_out_of_view_are_refused(config, hulls, keyframes):
    assert "only one pose" in refusal(config, hulls, keyframes[:1])
    blind = config.but(cameras=(config.cameras[0].but(depth_topic=None),))
    assert "give a depth_topic" in refusal(blind, hulls, keyframes)
    empty = with_frames(keyframes, "front", lambda frame: replace(frame, depth_m=0 * frame.depth_m))
    assert "depth images are empty" in refusal(config, hulls, empty)
    unchanging = with_frames(keyframes, "front", lambda _: keyframes[0].frames["front"])
    assert "sees nothing move" in refusal(config, hulls, unchanging)


@heavy
def test_pictures_of_other_poses_are_a_poor_fit(config, hulls, keyframes):
    mixed = [
        replace(keyframe, frames=other.frames)
        for keyframe, other in zip(keyframes, [*keyframes[1:], keyframes[0]], strict=True)
    ]
    assert "the fit is poor" in refusal(config, hulls, mixed)


def test_depth_that_reads_long_is_refused(config, hulls, keyframes):
    long = with_frames(
        keyframes, "front", lambda frame: replace(frame, depth_m=frame.depth_m * np.float32(1.02))
    )
    assert "too long" in refusal(config, hulls, long)


def test_a_wrong_zero_that_turns_the_whole_arm_shows_in_the_table(config, hulls, keyframes):
    assert "tilts the table" in refusal(config, hulls, with_joint_off(keyframes, "panda_joint2", 3))


def test_a_urdf_whose_meshes_are_not_here_is_refused(arm, tmp_path):
    robot = panda().robot
    (tmp_path / "arm.urdf").write_text(resolve(robot.urdf).read_text().replace("/meshes/", "/lost/"))
    robot = robot.but(urdf=str(tmp_path / "arm.urdf"))
    with pytest.raises(RobomemError, match=r"no meshes to fit: cannot find .*lost"):
        list(arm_meshes(robot))
    assert "not judged" in check_by_arm(robot, misplaced(arm, (0.1, 0, 0), 0), "front")


def test_collada_is_read_in_its_own_unit_and_a_damaged_file_leaves_the_collision_meshes(tmp_path, caplog):
    cube = trimesh.creation.box((100, 100, 100)).export(file_type="dae")
    (tmp_path / "cube.dae").write_bytes(
        cube.replace(b"<up_axis>", b'<unit meter="0.001" name="mm"/><up_axis>')
    )
    robot = panda().robot
    urdf = re.sub(r'"package://[^"]*\.dae"', '"cube.dae"', resolve(robot.urdf).read_text())
    (tmp_path / "arm.urdf").write_text(urdf)
    robot = robot.but(urdf=str(tmp_path / "arm.urdf"))
    assert np.ptp(list(arm_meshes(robot))[1].vertices[0], axis=1) == pytest.approx([0.1] * 3)
    (tmp_path / "cube.dae").write_bytes(cube[:500])
    assert [mesh.kind for mesh in arm_meshes(robot)] == ["collision"]
    assert "cube.dae" in caplog.text


def test_the_collector_keeps_few_poses_that_are_far_apart_and_slow():
    collector, picture = KeyframeSelector(["j"]), np.zeros((8, 960, 3), np.uint8)
    for tick, position in enumerate([*np.linspace(0, 3, 60), *[3.0] * 5, *np.linspace(3, 6, 60)]):
        frame = Frame("", "c", tick * 10**8, picture, picture[..., 0], (600, 600, 480, 4), np.eye(4))
        collector.add(FrameSet((frame,), {"j": position}))
    keyframes = collector.keyframes()
    positions = sorted(keyframe.joints["j"] for keyframe in keyframes)
    assert len(keyframes) == 20 and np.diff([0, *positions, 6]).max() < 0.7
    assert [keyframe.speeds["j"] for keyframe in keyframes if keyframe.joints["j"] == 3] == [0]
    assert max(keyframe.speeds["j"] for keyframe in keyframes) == pytest.approx(3 / 5.9)
    assert keyframes[0].frames["c"].intrinsics == (300, 300, 240, 2)


def test_the_tour_keeps_clear_of_the_table_and_needs_a_view(config, keyframes):
    frame, workspace = keyframes[0].frames["front"], config.robot.workspace
    positions = np.array([pose.position for pose in tour(config.robot, frame)])
    assert (positions > (*workspace.min[:2], 0.2)).all() and (positions < workspace.max).all()
    with pytest.raises(RobomemError, match="sees too little"):
        tour(config.robot, replace(frame, camera_to_base=transform((1, 0, 1), np.eye(3))))


def misplaced(arm, shift_m, turn_deg):
    frames = arm.frames(arm.kinematics.home)
    error = transform(shift_m, Rotation.from_euler("z", turn_deg, degrees=True).as_matrix())
    return replace(frames, frames=(replace(frames.frames[0], camera_to_base=error @ arm.truth["front"]),))


def test_one_pose_of_the_arm_shows_a_shift_along_the_table(arm):
    assert "sees the arm 0 mm" in check_by_arm(arm.config.robot, misplaced(arm, (0, 0, 0), 0), "front")
    with pytest.raises(RobomemError, match=r"sees the arm (19|20|21) mm .* run `robomem calibrate`"):
        check_by_arm(arm.config.robot, misplaced(arm, (0, 0.02, 0), 0), "front")


@heavy
@pytest.mark.parametrize(
    ("shift_m", "turn_deg", "words"),
    [
        ((0, 0, 0), 3, r"(2\.[5-9]|3\.[0-5]) degrees"),
        ((0.2, 0, 0), 0, "(199|20[01]) mm"),
        ((0, 0.9, 0), 0, "no arm"),
    ],
)
def test_one_pose_shows_a_turn_or_a_long_shift(arm, shift_m, turn_deg, words):
    with pytest.raises(RobomemError, match=words):
        check_by_arm(arm.config.robot, misplaced(arm, shift_m, turn_deg), "front")


@heavy
def test_a_sliver_of_the_base_raises_no_false_alarm():
    with PosedArm(panda(), 3, scenario="household") as arm:
        assert "not judged" in check_by_arm(arm.config.robot, misplaced(arm, (0, 0, 0), 0), "front")


@heavy
def test_collision_hulls_alone_do_not_settle_a_lifelike_arm(hulls):
    with PosedArm(panda(), 3, visual=True) as arm:
        config = arm.guessed()
        assert "visual meshes" in refusal(config, hulls, arm.keyframes(arm.toured(config)))


@heavy
def test_a_wrist_camera_that_sees_only_a_bare_table_from_above_is_refused(hulls):
    with PosedArm(panda(), 2, scenario=None) as arm:
        config, down = arm.guessed(), arm.kinematics.tool_pose(arm.kinematics.home)[:3, :3]
        places = [(x, y, 0.25) for x in (0.4, 0.5, 0.6) for y in (-0.2, 0, 0.2)]
        keyframes = arm.keyframes(
            [arm.kinematics.solve(transform(at, down), arm.kinematics.home) for at in places]
        )
    keyframes = with_frames(keyframes, "wrist", lambda f: replace(f, depth_m=f.depth_m * (f.depth_m > 0.15)))
    found, refusals = calibrate(config, hulls, keyframes)
    assert [each.sequence.camera for each in found] == ["front"]
    assert "put a few boxes" in refusals["wrist"]


@heavy
def test_a_guess_that_looks_away_is_refused(arm, config, hulls, keyframes):
    away = to_pose(off_by(arm.truth["front"], 1.0, 120, np.random.default_rng(0)))
    assert "the guess" in refusal(config.but(cameras=(config.cameras[0].but(pose=away),)), hulls, keyframes)


def trial(config, meshes, seed):
    """Three in four cameras stand anywhere round the table. In every other trial the arm never rests."""
    rng = np.random.default_rng([seed, 1])
    bearing, away_m, height_m = rng.uniform(-1.7, 1.7), rng.uniform(0.5, 0.9), rng.uniform(0.5, 0.95)
    eye = (0.5 + away_m * math.cos(bearing), away_m * math.sin(bearing), height_m)
    camera = {"eye": eye, "fovy_deg": rng.uniform(42, 60)} if seed % 4 else {}
    with PosedArm(config, seed, scenario="revise" if seed % 3 else "household", visual=True, **camera) as arm:
        guessed = arm.guessed(0.1, 10)
        faults = {
            "delay_s": rng.uniform(0, 0.05),
            "offsets_rad": rng.normal(0, 5e-4, len(config.robot.joints)),
        }
        keyframes = arm.keyframes(arm.toured(guessed), speed_rad_s=0.5 * (seed % 2), **faults)
    found, refusals = calibrate(guessed, meshes, keyframes)
    errors = {
        each.sequence.camera: error_of(each.fit.estimate.pose, arm.truth[each.sequence.camera])
        for each in found
    }
    stated = {each.sequence.camera: (1000 * each.fit.error_m, each.fit.error_deg) for each in found}
    print(
        seed,
        *(f"{name} {np.round(errors[name], 2)} stated {np.round(stated[name], 2)}" for name in errors),
        refusals,
    )
    return errors


@heavy
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("name", "seeds"), [("panda", range(200, 220)), ("ur5", (0, 1, 200))], ids=["panda", "ur5"]
)
def test_from_10_cm_and_10_degrees_off_19_in_20_end_within_5_mm_and_half_a_degree(name, seeds):
    config = load_config(config_dir() / f"{name}_sim.yaml")
    meshes = list(arm_meshes(config.robot))
    trials = [trial(config, meshes, seed) for seed in seeds]
    for camera in ("front", "wrist"):
        errors = np.array([errors[camera] for errors in trials if camera in errors])
        print(camera, "median", np.median(errors, axis=0).round(2), "worst", errors.max(axis=0).round(2))
        assert (errors < (5, 0.5)).all(axis=1).mean() * len(errors) >= 0.95 * len(seeds)
