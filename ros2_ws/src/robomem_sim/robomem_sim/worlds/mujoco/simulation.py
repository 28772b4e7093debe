"""Plays a scenario in MuJoCo."""

import math

import mujoco

from robomem.robot.transforms import vector
from robomem_sim.clicks import click_on
from robomem_sim.passerby import Passerby
from robomem_sim.referee import Referee, Teleport
from robomem_sim.relations import RigidBody
from robomem_sim.scenario import Scenario
from robomem_sim.show import HANDS, PASSERBY
from robomem_sim.things import OUT_OF_SIGHT
from robomem_sim.world import Click, RenderedView, RobotSpec, Score, Targets
from robomem_sim.worlds.mujoco import props
from robomem_sim.worlds.mujoco.cameras import Cameras, add_cameras
from robomem_sim.worlds.mujoco.contacts import TIMESTEP_S
from robomem_sim.worlds.mujoco.robot import Robot

_STEPS_PER_COMMAND = 4
_STEPS_PER_OBSERVATION = 20
_SETTLING_STEPS = 40
_MESH_SETTLING_STEPS = 400  # a scan may have to rock into place


class MujocoWorld:
    """A `World` in MuJoCo. The robot moves things by contact alone."""

    def __init__(
        self, scenario: Scenario, robot: RobotSpec, image_size: tuple[int, int] = (320, 240)
    ) -> None:
        self._show = scenario.show
        self._show_began_s = math.inf
        self._passerby = Passerby(scenario.scene) if scenario.scene.switches.occluder else None
        self._things = {thing.id: thing for thing in scenario.objects}
        self._robot = Robot(robot)
        self._build(scenario, robot.tool_link, image_size)
        self._robot.bind(self._model, self._data)
        has_mesh = any(thing.mesh for thing in scenario.objects)
        mujoco.mj_step(self._model, self._data, _MESH_SETTLING_STEPS if has_mesh else _SETTLING_STEPS)
        self._steps = 0
        self._due_s = 0.0
        self._referee = Referee(scenario, self.bodies())
        self._observe()
        self._cameras = Cameras(self._model, self._data, scenario.scene)

    @property
    def time_s(self) -> float:
        return round(self._steps * TIMESTEP_S, 9)

    def advance(self, duration_s: float, targets: Targets) -> None:
        self._due_s += duration_s  # a remainder of less than one step is carried over
        last = round(self._due_s / TIMESTEP_S)
        while self._steps < last:
            steps = min(_STEPS_PER_COMMAND - self._steps % _STEPS_PER_COMMAND, last - self._steps)
            self._steps += steps
            self._robot.command(targets(self.time_s), steps * TIMESTEP_S)
            mujoco.mj_step(self._model, self._data, steps)
            if self._is_showing:
                self._perform()
            if self._steps % _STEPS_PER_OBSERVATION == 0 or self._steps == last:
                self._observe()

    def joints(self) -> dict[str, float]:
        return self._robot.joints()

    def render(self) -> list[RenderedView]:
        return self._cameras.render()

    def clicks(self) -> list[Click]:
        called = [thing for thing in self._things.values() if thing.called]
        shown = self._cameras.bodies_seen() if called else {}
        seen = {camera: self._model.body_rootid[bodies] for camera, bodies in shown.items()}
        return [
            click_on(thing, {camera: bodies == self._body_ids[thing.id] for camera, bodies in seen.items()})
            for thing in called
        ]

    def start_show(self) -> None:
        self._show_began_s = min(self._show_began_s, self.time_s)

    def next_task(self) -> None:
        self._referee.next_task(self.time_s)

    def score(self) -> Score:
        return self._referee.score(show_over=self._show.is_over(self._show_time_s))

    def close(self) -> None:
        self._cameras.close()

    def bodies(self) -> dict[str, RigidBody]:
        """Return the ground truth, for the scorer and for tests. It must not reach the stack."""
        pinched = self._robot.pinched_bodies()
        data, bodies = self._data, {}
        for name, index in self._body_ids.items():
            thing, moving = self._things[name], self._moving_ids[name]
            dof, rotation = self._model.body_dofadr[moving], data.xmat[index].reshape(3, 3).copy()
            velocity, out_m = (0.0, 0.0, 0.0), 0.0
            if thing.shape == "drawer":
                velocity, out_m = vector(rotation[:, 0] * data.qvel[dof]), float(self._joint(name).qpos[0])
            elif thing.shape != "button":
                velocity = vector(data.qvel[dof : dof + 3])
            bodies[name] = RigidBody(
                thing, vector(data.xpos[index]), rotation, velocity, moving in pinched, out_m
            )
        return bodies

    @property
    def _show_time_s(self) -> float:
        return self.time_s - self._show_began_s

    @property
    def _is_showing(self) -> bool:
        return 0 <= self._show_time_s < self._show.duration_s

    def _build(self, scenario: Scenario, tool_link: str, image_size: tuple[int, int]) -> None:
        spec = self._robot.spec
        spec.option.timestep = TIMESTEP_S
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        # With friction much stiffer than the normal force, what is gripped does not ooze out.
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10.0
        # Things at rest sleep: they cost nothing and cannot creep.
        spec.option.enableflags |= mujoco.mjtEnableBit.mjENBL_SLEEP
        props.add_table(spec, scenario.scene)
        add_cameras(spec, scenario.scene, tool_link, image_size)
        things = {thing.id: props.add_thing(spec, thing, scenario.scene) for thing in scenario.objects}
        puppets = {card.id: props.add_card(spec, card) for card in self._show.cards}
        puppets |= {hand: props.add_hand(spec) for hand in HANDS if hand in self._show.tracks}
        if self._passerby:
            puppets[PASSERBY] = props.add_hand(spec, self._passerby.side, forearm=True)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._body_ids = {name: body.id for name, body in things.items()}
        self._moving_ids = {name: (body.first_body() or body).id for name, body in things.items()}
        self._mocap_ids = {name: self._model.body_mocapid[body.id] for name, body in puppets.items()}

    def _observe(self) -> None:
        self._update_poses()
        bodies = self.bodies()
        self._referee.observe(bodies, showing=self._is_showing)
        while not self._is_showing and (
            teleport := self._referee.disturb(self.time_s, self._robot.tool_position())
        ):
            self._teleport(teleport)
            self._update_poses()
            bodies = self.bodies()
            self._referee.observe(bodies, showing=False)
        if self._passerby:
            position = self._passerby.hand_position(self.time_s, bodies)
            self._data.mocap_pos[self._mocap_ids[PASSERBY]] = position or OUT_OF_SIGHT
            self._update_poses()

    def _update_poses(self) -> None:
        """Recompute the poses, which a step leaves as they were before it. Images must match the joints."""
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)

    def _perform(self) -> None:
        positions = self._show.positions(self._show_time_s)
        for name, index in self._mocap_ids.items():
            self._data.mocap_pos[index] = positions.get(name, OUT_OF_SIGHT)
        for name in positions.keys() & self._things.keys():
            thing, joint = self._things[name], self._joint(name)
            x, y, z = positions[name]
            joint.qpos[:] = (x, y, z + thing.size.height / 2, *thing.quaternion)
            joint.qvel[:] = 0

    def _teleport(self, teleport: Teleport) -> None:
        for name in teleport.ids:
            joint = self._joint(name)
            joint.qpos[:] = teleport.moved(joint.qpos)
            joint.qvel[:] = 0
        for name, out_m in teleport.drawers.items():
            joint = self._joint(name)
            joint.qpos[:], joint.qvel[:] = out_m, 0
        if teleport.then:
            self._teleport(teleport.then)

    def _joint(self, name: str) -> mujoco._structs._MjDataJointViews:
        return self._data.joint(self._model.body_jntadr[self._moving_ids[name]])
