"""What the cameras show agrees with their calibration and with the world."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from robomem.errors import RobomemError
from robomem.records import COLORS
from robomem_sim.noise import SensorNoise
from robomem_sim.scenario import load_scenario
from robomem_sim.scene import SceneConditions
from robomem_sim.schema import SceneSwitches
from robomem_sim.things import RGB, SKIN_RGB, TABLE_RGB
from robomem_sim.worlds.mujoco import MujocoWorld
from scripted_arm import PANDA


def points_in_base(view):
    fx, fy, cx, cy = view.intrinsics
    rows, columns = np.indices(view.depth_mm.shape)
    rays = np.dstack([(columns - cx) / fx, (rows - cy) / fy, np.ones(rows.shape)])
    return rays * view.depth_mm[..., None] / 1000 @ view.camera_to_base[:3, :3].T + view.camera_to_base[:3, 3]


def shows(view, rgb):
    """Pixels of this hue and saturation, in any light."""
    seen = view.rgb / np.maximum(view.rgb.max(axis=2, keepdims=True), 1)
    return np.abs(seen - np.divide(rgb, max(rgb))).max(axis=2) < 0.05


def test_colour_and_depth_land_on_the_true_surfaces(scenario_of, arm_in):
    text = "goal: [[on, a, table]]\nscene: {camera_pose: true}"
    views = arm_in(scenario_of(text, a="red block 0.5 0.1")).world.render()
    assert [view.camera for view in views] == ["front", "wrist"]
    for view in views:
        points = points_in_base(view)
        assert np.abs(points[shows(view, TABLE_RGB)][:, 2]).max() < 0.0007
        off_middle = np.abs(points[shows(view, RGB["red"])] - (0.5, 0.1, 0.016)).max(axis=1)
        assert len(off_middle) > 50
        assert np.abs(off_middle - 0.016).max() < 0.001


def test_the_nine_colours_are_told_apart_on_every_face(scenario_of, arm_in):
    scenario = scenario_of("goal: [[on, red, table]]", **{color: f"{color} block" for color in COLORS})
    view = arm_in(scenario).world.render()[0]
    points = points_in_base(view)
    palette = np.array([RGB[color] for color in COLORS]) * 255 * 0.85
    for thing in scenario.objects:
        on_it = (np.linalg.norm(points - thing.position, axis=2) < 0.04) & (points[..., 2] > 0.002)
        nearest = np.linalg.norm(view.rgb[on_it][:, None] - palette, axis=2).argmin(axis=1)
        assert {COLORS[index] for index in nearest} == {thing.color}


def test_cues_appear_in_order_and_vanish(arm_in):
    scenario = load_scenario("recall-order", 1)
    arm = arm_in(scenario)
    before = arm.world.render()[0]
    arm.world.start_show()
    arm.wait(0.7)
    for card in scenario.show.cards:
        arm.wait(0.8)
        assert (
            shows(arm.world.render()[0], RGB[card.color]).sum() > shows(before, RGB[card.color]).sum() + 300
        )
        arm.wait(0.8)
        assert (arm.world.render()[0].rgb != before.rgb).any(axis=2).sum() < 20


def test_a_hand_hides_part_of_each_moving_cup(arm_in):
    scenario = load_scenario("shell-game", 0)
    arm = arm_in(scenario)
    cups = [thing for thing in scenario.objects if thing.shape == "cup"]

    def area_seen(cup):
        in_color = points_in_base(view)[shows(view, RGB[cup.color])]
        near = in_color[np.linalg.norm(in_color[:, :2] - arm.where(cup.id)[:2], axis=1) < 0.035]
        return np.sum(((near - view.camera_to_base[:3, 3]) @ view.camera_to_base[:3, 2]) ** 2)

    view = arm.world.render()[0]
    whole = np.mean([area_seen(cup) for cup in cups])
    arm.world.start_show()
    hidden = []
    while not arm.world.score().show_over:
        before = {cup: arm.where(cup.id) for cup in cups}
        arm.wait(0.02)
        view = arm.world.render()[0]
        hidden += [
            1 - area_seen(c) / whole for c in cups if np.abs(arm.where(c.id) - before[c]).max() > 0.001
        ]
        arm.wait(0.9)
    assert min(hidden) > 0.25 and max(hidden) < 0.7
    assert not shows(arm.world.render()[0], SKIN_RGB).any()


def test_sensor_faults_have_their_stated_size(scenario_of, arm_in):
    text = "goal: [[on, a, table]]\nscene: {color_noise: true, depth_noise: true, depth_holes: true}"
    clean = arm_in(scenario_of(a="red block")).world.render()[0]
    scenario = scenario_of(text, a="red block")
    world = arm_in(scenario).world
    noisy = world.render()[0]
    read = noisy.depth_mm > 0
    at_a_metre = read & (np.abs(clean.depth_mm - 1000.0) < 50)
    assert np.std(noisy.rgb.astype(int) - clean.rgb) == pytest.approx(4, abs=0.3)
    errors_mm = (noisy.depth_mm.astype(int) - clean.depth_mm)[at_a_metre]
    assert np.std(errors_mm) == pytest.approx(1000 * scenario.scene.depth_sigma_m, abs=0.2)
    assert 0.01 < 1 - read.mean() < 0.05
    assert (world.render()[0].rgb != noisy.rgb).any()


def test_seeds_draw_depth_noise_from_one_to_four_millimetres():
    sigmas_m = [
        SceneConditions.draw(SceneSwitches.all(True), Random(seed)).depth_sigma_m for seed in range(100)
    ]
    assert 0.001 <= min(sigmas_m) < 0.0012 and 0.0038 < max(sigmas_m) <= 0.004


def test_depth_flickers_and_drops_out_at_edges_and_nowhere_else():
    clean = np.tile(np.linspace(1.0, 1.5, 240, dtype=np.float32)[:, None], 320)  # a sloping table
    clean[:, 100:200], clean[:, 300:] = 0.5, 0
    scene = SceneConditions.draw(SceneSwitches(edge_flicker=True, edge_dropout=True), Random(0))
    noise = SensorNoise(scene, (320, 240))
    first, second = noise.depth(clean), noise.depth(clean)
    assert set(np.nonzero(first != clean)[1]) == {99, 100, 199, 200}
    edge = first[:, [99, 100, 199, 200]]
    assert np.mean(edge == 0) == pytest.approx(0.2, abs=0.04)
    assert np.mean((edge > 0.5) & (edge < 1.0)) == pytest.approx(0.12, abs=0.04)
    assert np.mean(first[:, [99, 200]] == 0.5) == pytest.approx(0.15, abs=0.05)
    assert np.mean(first[:, 99] != second[:, 99]) > 0.5


def test_a_forearm_passes_now_and_then_and_touches_nothing(scenario_of, arm_in):
    arm = arm_in(scenario_of("goal: [[on, a, table]]\nscene: {occluder: true}", a="red block 0.5 0"))
    in_sight = []
    for _ in range(25):
        arm.wait(0.3)
        in_sight.append(shows(arm.world.render()[0], RGB["red"]).any())
    assert 0.6 < np.mean(in_sight) < 1
    assert np.allclose(arm.where("a"), (0.5, 0, 0), atol=0.0003)


def test_a_varied_scene_is_the_same_for_the_same_seed(arm_in):
    first, again, other = (
        arm_in(load_scenario("revise", seed, vary_scene=True)).world.render()[0] for seed in (3, 3, 4)
    )
    assert np.array_equal(first.rgb, again.rgb) and np.array_equal(first.depth_mm, again.depth_mm)
    assert not np.allclose(first.camera_to_base, other.camera_to_base)


def test_dropping_an_unclosed_world_spoils_no_other(arm_in):
    dropped = MujocoWorld(load_scenario("count", 0), PANDA)
    world = arm_in(load_scenario("count", 1)).world
    before = world.render()[0]
    del dropped
    assert np.array_equal(world.render()[0].depth_mm, before.depth_mm)


def test_a_misnamed_link_is_refused():
    with pytest.raises(RobomemError, match="did you mean 'panda_hand_tcp'"):
        MujocoWorld(load_scenario("revise", 0), replace(PANDA, tool_link="panda_hand_tpc"))
