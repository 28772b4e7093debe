"""Plays a scenario in Gazebo."""

import math
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree.ElementTree import Element, ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.robot.transforms import Array, transform, vector
from robomem_sim.clicks import click_on, outlines_seen
from robomem_sim.noise import SensorNoise
from robomem_sim.passerby import Passerby
from robomem_sim.referee import Referee, Teleport
from robomem_sim.relations import RigidBody
from robomem_sim.scenario import Scenario
from robomem_sim.scene import WRIST_FOVY_DEG
from robomem_sim.show import HANDS, PASSERBY
from robomem_sim.things import OUT_OF_SIGHT, Point
from robomem_sim.world import Click, RenderedView, RobotSpec, Score, Targets
from robomem_sim.worlds.gazebo import props, sdf
from robomem_sim.worlds.gazebo.process import Gazebo
from robomem_sim.worlds.gazebo.robot import CAMERA_LINK, CAMERA_TO_TOOL, write_urdf

_STEP_S = 0.005
_STEPS_PER_OBSERVATION = 10
_SQUEEZE_M = 0.001  # fingers that rest this far short of their target are holding something
_PINCH_REACH_M = 0.02

Poses = dict[str, list[float]]  # by model: position, then quaternion w, x, y, z


class GazeboWorld:
    """A `World` in Gazebo. The robot moves things by contact alone. Its cameras take ten frames a second."""

    def __init__(self, scenario: Scenario, robot: RobotSpec) -> None:
        self._scenario, self._robot, self._show = scenario, robot, scenario.show
        self._show_began_s = math.inf
        self._passerby = Passerby(scenario.scene) if scenario.scene.switches.occluder else None
        self._things = {thing.id: thing for thing in scenario.objects}
        self._yaws = {thing.id: thing.yaw for thing in (*scenario.objects, *self._show.cards)}
        self._yaws |= {hand: 0.0 for hand in HANDS if hand in self._show.tracks}
        if self._passerby:
            self._yaws[PASSERBY] = (1 - self._passerby.side) * math.pi / 2
        self._models = {name: f"prop_{number}" for number, name in enumerate(self._yaws)}
        self._fovy_deg = {"front": props.front_fovy_deg(scenario.scene), "wrist": WRIST_FOVY_DEG}
        self._noise = SensorNoise(scenario.scene, sdf.IMAGE_SIZE)
        self._targets = dict(zip(robot.arm_joints, robot.home, strict=True))
        self._targets[robot.gripper_joint] = robot.gripper_open
        self._names = [*robot.arm_joints, *robot.fingers]
        self._steps, self._due_s, self._squeezing = 0, 0.0, False
        self._teleported: Poses = {}
        self._in_sight: set[str] = set()
        with TemporaryDirectory(prefix="robomem-gazebo-") as folder:
            plan = self._write(Path(folder))
            self.process = Gazebo(Path(folder))
            self._state = self._frame = self.process.ask(plan)
        self._referee = Referee(scenario, self.bodies())

    @property
    def time_s(self) -> float:
        return round(self._steps * _STEP_S, 9)

    def advance(self, duration_s: float, targets: Targets) -> None:
        self._due_s += duration_s
        while (left := round(self._due_s / _STEP_S) - self._steps) > 0:
            count = min(left, _STEPS_PER_OBSERVATION - self._steps % _STEPS_PER_OBSERVATION)
            bodies, before = self.bodies(), self.joints()[self._robot.gripper_joint]
            self._state = self.process.ask([self._next_step(targets, bodies) for _ in range(count)])
            if self._state["pictures"]:
                self._frame = self._state
            self._observe(before)

    def joints(self) -> dict[str, float]:
        return dict(zip(self._names, self._state["joints"], strict=True))

    def render(self) -> list[RenderedView]:
        scene = self._scenario.scene
        front = transform(scene.camera_position, scene.camera_rotation())
        wrist = _matrix(self._frame["camera"]) @ transform((0, 0, 0), sdf.OPTICAL_TO_SENSOR)
        return [self._view("front", front), self._view("wrist", wrist)]

    def clicks(self) -> list[Click]:
        called = [thing for thing in self._things.values() if thing.called]
        seen = {view.camera: outlines_seen(view, self.bodies()) for view in self.render()} if called else {}
        return [
            click_on(thing, {camera: masks[thing.id] for camera, masks in seen.items()}) for thing in called
        ]

    def start_show(self) -> None:
        self._show_began_s = min(self._show_began_s, self.time_s)

    def next_task(self) -> None:
        self._referee.next_task(self.time_s)

    def score(self) -> Score:
        return self._referee.score(show_over=self._show.is_over(self.time_s - self._show_began_s))

    def close(self) -> None:
        self.process.close()

    def bodies(self) -> dict[str, RigidBody]:
        """Return the ground truth, for the scorer and for tests. It must not reach the stack."""
        bodies = {}
        for name, thing in self._things.items():
            pose = _matrix(self._state["poses"][self._models[name]])
            velocity = (0, 0, 0) if thing.shape == "button" else self._state["velocities"][self._models[name]]
            bodies[name] = RigidBody(thing, vector(pose[:3, 3]), pose[:3, :3], velocity, pinched=False)
        if self._squeezing:
            tool = self._tool_position()
            nearest = min(bodies.values(), key=lambda body: _gap(body, tool))
            if _gap(nearest, tool) < _PINCH_REACH_M:
                bodies[nearest.thing.id] = replace(nearest, pinched=True)
        return bodies

    def _write(self, folder: Path) -> dict[str, Any]:
        """Writes the world's files, and returns what the server must know of them."""
        root, scene = Element("sdf", version="1.11"), self._scenario.scene
        world = sdf.add(root, "world", name="table_top")
        sdf.add(world, "physics", {"max_step_size": _STEP_S, "real_time_factor": 0}, name="fast", type="dart")
        sdf.add(world, "plugin", filename="gz-sim-physics-system", name="gz::sim::systems::Physics")
        sensors = {"filename": "gz-sim-sensors-system", "name": "gz::sim::systems::Sensors"}
        sdf.add(world, "plugin", {"render_engine": "ogre2"}, **sensors)
        write_urdf(self._robot, folder / "robot.urdf")
        sdf.add(world, "include", {"uri": folder / "robot.urdf", "name": "robot"})
        props.add_set(world, scene, folder)
        cards = {card.id: card for card in self._show.cards}
        for name, model in self._models.items():
            if name in self._things:
                props.add_thing(world, model, self._things[name], scene, folder)
            elif name in cards:
                props.add_card(world, model, cards[name])
            else:
                props.add_hand(world, model, forearm=name == PASSERBY)
        ElementTree(root).write(folder / "world.sdf")
        return {
            "world": str(folder / "world.sdf"),
            "step_s": _STEP_S,
            "steps_a_frame": round(sdf.FRAME_S / _STEP_S),
            "topics": [f"/{name}/{kind}" for name in self._fovy_deg for kind in ("image", "depth_image")],
            "models": list(self._models.values()),
            "bodies": [self._models[name] for name in self._things],
            "camera_link": CAMERA_LINK,
            "joints": self._names,
            "home": list(self._targets.values()),
            "followers": list(self._robot.fingers.values())[1:],
        }

    def _next_step(self, targets: Targets, bodies: dict[str, RigidBody]) -> tuple[list[float], Poses]:
        self._steps += 1
        self._targets |= targets(self.time_s)
        moved = self._show.positions(self.time_s - self._show_began_s)
        if self._passerby and (hand := self._passerby.hand_position(self.time_s, bodies)):
            moved[PASSERBY] = hand
        gone, self._in_sight = self._in_sight - moved.keys(), moved.keys() - self._things.keys()
        poses, self._teleported = self._teleported, {}
        for name, (x, y, z) in (moved | dict.fromkeys(gone, OUT_OF_SIGHT)).items():
            half_yaw = self._yaws[name] / 2
            pose = [x, y, z, math.cos(half_yaw), 0.0, 0.0, math.sin(half_yaw)]
            if thing := self._things.get(name):
                pose = [*thing.at(x, y, z).middle, *thing.quaternion]
            poses[self._models[name]] = pose
        return [float(target) for target in self._targets.values()], poses

    def _observe(self, finger_before: float) -> None:
        finger, robot = self.joints()[self._robot.gripper_joint], self._robot
        target = self._targets[robot.gripper_joint]
        short = abs(target - robot.gripper_open) - abs(finger - robot.gripper_open)
        self._squeezing = short > _SQUEEZE_M > abs(finger - finger_before)
        showing = 0 <= self.time_s - self._show_began_s < self._show.duration_s
        self._referee.observe(self.bodies(), showing=showing)
        if not showing and (teleport := self._referee.disturb(self.time_s, self._tool_position())):
            self._teleport(teleport)

    def _teleport(self, teleport: Teleport) -> None:
        """Queue a teleport, which takes effect in the next step."""
        for model in (self._models[name] for name in teleport.ids):
            *position, x, y, z, w = self._state["poses"][model]
            self._teleported[model] = teleport.moved([*position, w, x, y, z])

    def _tool_position(self) -> Point:
        return vector((_matrix(self._state["camera"]) @ np.linalg.inv(CAMERA_TO_TOOL))[:3, 3])

    def _view(self, name: str, camera_to_base: Array) -> RenderedView:
        (width, height), pictures = sdf.IMAGE_SIZE, self._frame["pictures"]
        rgb = np.frombuffer(pictures[f"/{name}/image"], np.uint8).reshape(height, width, 3)
        depth_m = np.frombuffer(pictures[f"/{name}/depth_image"], np.float32).reshape(height, width)
        depth_m = self._noise.depth(np.nan_to_num(depth_m, posinf=0, neginf=0))
        focal = sdf.focal_px(self._fovy_deg[name])
        return RenderedView(
            camera=name,
            rgb=self._noise.color(rgb.copy()),
            depth_mm=(depth_m * 1000 + 0.5).astype(np.uint16),
            intrinsics=(focal, focal, (width - 1) / 2, (height - 1) / 2),
            camera_to_base=camera_to_base,
        )


def _matrix(pose: tuple[float, ...]) -> Array:
    return transform(pose[:3], Rotation.from_quat(pose[3:]).as_matrix())


def _gap(body: RigidBody, point: Point) -> float:
    """Return the distance from a point to the thing, or to its wall if it is a container."""
    size, across = body.thing.size, body.footprint.distance_to(*point[:2])
    up = abs(point[2] - body.middle[2]) - size.height / 2
    return math.hypot(across if size.holds else max(across, 0), max(up, 0))
