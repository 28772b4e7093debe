"""Prints, as JSON, the replies of a model that knows the answers. It runs in RoboMME's own Python.

Given a task and a val episode, it opens a twin of the episode, and reads the twin's hidden state.
Points are in the front camera's 256 pixels.
"""

import json
import sys
from contextlib import redirect_stdout
from functools import cache
from itertools import pairwise

import numpy as np
import robomme.robomme_env  # noqa: F401  registers the tasks
from robomme.env_record_wrapper import BenchmarkEnvBuilder

from robomem_sim.worlds.maniskill.host.adjustments import lighten_wrist_camera, match_fork

# For which the scene is left to fill, or its cups to be shuffled, before the plan is made.
SETTLES_S = {"BinFill": 13, "ButtonUnmask": 2, "ButtonUnmaskSwap": 11, "PickHighlight": 5}
TOPS_M = {"cube": 0.04, "container": 0.074, "button": 0.033, "target": 0.005, "bin": 0.025}


class Twin:
    def __init__(self, task, episode):
        env = BenchmarkEnvBuilder(task, "val", "joint_angle").make_env_for_episode(episode)
        self.world = env.unwrapped
        self.world._get_obs_sensor_data = cache(self.world._get_obs_sensor_data)  # it needs no pictures
        env.reset()
        still = np.append(self.world.agent.robot.get_qpos()[0, :7].cpu(), 1.0)
        for _ in range(20 * SETTLES_S.get(task, 0)):
            env.step(still)
        lens = self.world.get_sensor_params()["base_camera"]
        self.projection = (lens["intrinsic_cv"][0] @ lens["extrinsic_cv"][0]).cpu().numpy()
        self.steps = [step for step in self.world.task_list if not step["demonstration"]]

    def pixel(self, xy, z):
        x, y, depth = self.projection @ [*xy, z, 1.0]
        return {"x": x / depth, "y": y / depth}

    def top(self, actor, kind):
        return {**self.pixel(xy_of(actor), TOPS_M[kind]), "label": kind}

    def over(self, xy, height_m, z=0.0, **turn):
        return {"above": self.pixel(xy, z), "height_m": height_m, **turn}


def xy_of(actor):
    return (actor[0] if isinstance(actor, list) else actor).pose.p[0, :2].cpu().numpy().astype(float)


def yaw_of(actor):
    w, _, _, z = actor.pose.q[0].tolist()
    return np.degrees(2 * np.arctan2(z, w))


def move(*waypoints):
    return {"skill": "move", "waypoints": waypoints}


def gripper(width_m):
    return {"skill": "gripper", "width_m": width_m}


def by_subgoals(twin):
    """Most tasks are picks, places and presses, each of which the benchmark names with its object."""
    skills = []
    for step in twin.steps:
        name, thing = step["name"].lower(), step.get("segment")
        if name.startswith("pick up"):
            skills.append(
                {"skill": "pick", "target": twin.top(thing, "container" if "container" in name else "cube")}
            )
        elif name.startswith("press"):
            skills.append({"skill": "press", "target": twin.top(thing, "button")})
        elif name.startswith("move to the top"):
            skills.append(move(twin.over(xy_of(thing), 0.08)))
        else:
            kind = next((kind for kind in ("bin", "target") if kind in name.split()), None)
            skills.append(
                {"skill": "place", "target": twin.top(thing, kind) if kind else "table", "counted": True}
            )
    return skills


def move_cube(twin):
    assert twin.world.way == "grasp_putdown", "choose an episode whose cube is carried"
    return by_subgoals(twin)


def stop_cube(twin):
    """The last move takes 0.2 s to touch."""
    button, top_m = xy_of(twin.world.cap_link), TOPS_M["button"]
    wait = {"skill": "wait", "until_s": twin.world.steps_press / 20 - 0.2}
    return [gripper(0), move(twin.over(button, 0.02, top_m)), wait, move(twin.over(button, 0, top_m))]


def insert_peg(twin):
    world = twin.world
    held, tip, box = xy_of(world.grasp_target), xy_of(world.insert_target), xy_of(world.box)
    axis = np.radians(yaw_of(world.box))
    inwards = np.array([np.cos(axis), np.sin(axis)])
    inwards *= np.sign(inwards[1]) * world.direction
    along, into = (np.degrees(np.arctan2(*heading[::-1])) for heading in (tip - held, inwards))
    # The hand can grip either way round. It takes the way that turns it least from straight ahead.
    grip, turned = min(
        ([(angle + flip + 180) % 360 - 180 for angle in (along, into)] for flip in (0, 180)),
        key=lambda yaws: max(map(abs, yaws)),
    )

    def before(back_m, up_m):
        return twin.over(box - inwards * back_m, up_m, yaw_deg=turned)

    return [
        gripper(0.05),
        move(*(twin.over(held, up_m, 0.02, yaw_deg=grip) for up_m in (0.1, 0.0))),
        gripper(0),
        move(twin.over(held, 0.15, 0.02, yaw_deg=grip), before(0.14, 0.17), before(0.14, 0.05)),
        {"skill": "wait", "duration_s": 0.5},
        move(before(0.09, 0.05)),
    ]


def pattern_lock(twin):
    spots = [xy_of(button) for button in twin.world.selected_buttons]
    return [move(twin.over(spots[0], 0.13, 0.02), *(twin.over(spot, 0.05, 0.02) for spot in spots))]


def route_stick(twin):
    spots = [xy_of(button) for button in twin.world.selected_buttons]
    skills = [move(twin.over(spots[0], 0.2), twin.over(spots[0], 0.07))]
    for (start, end), way in zip(pairwise(spots), twin.world.swing_directions, strict=False):
        x, y = (end - start) / np.linalg.norm(end - start)
        aside = np.array([-y, x]) * (0.09 if way == "clockwise" else -0.09)
        skills.append(move(*(twin.over(spot, 0.07) for spot in (start + aside, end + aside, end))))
    return skills


PLANS = {
    "MoveCube": move_cube,
    "StopCube": stop_cube,
    "InsertPeg": insert_peg,
    "PatternLock": pattern_lock,
    "RouteStick": route_stick,
}


def answers(task, episode):
    twin = Twin(task, int(episode))
    first = [[{"skill": "wait", "duration_s": SETTLES_S[task]}]] if task in SETTLES_S else []
    replies = [*first, PLANS.get(task, by_subgoals)(twin)]
    return {"replies": replies, "projection": twin.projection.tolist(), "tops_m": TOPS_M}


if __name__ == "__main__":
    match_fork()
    lighten_wrist_camera()
    with redirect_stdout(sys.stderr):
        found = answers(*sys.argv[1:])
    print(json.dumps(found))
