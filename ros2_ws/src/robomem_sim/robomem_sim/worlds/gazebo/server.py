"""Steps Gazebo on request. A script for Gazebo's own Python, which has no robomem and another NumPy."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 0x1
_GRIP_SPEED_M_S = 0.15
_THIN_M, _THIN_SPEED_M_S = 0.006, 0.03  # faster fingers would sink through a bowl's wall
_PICTURE_S = 90.0  # the first waits for shaders to compile


def leave_the_network() -> bool:
    """Move into a network namespace with loopback alone, and return whether that is all there is.

    Gazebo's discovery multicasts. Call this before any thread starts.
    """
    if ctypes.CDLL(None).unshare(_CLONE_NEWUSER | _CLONE_NEWNET) == 0:
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        except PermissionError:
            return False
    return [name for _, name in socket.if_nameindex()] == ["lo"]


class Stepper:
    """Steps the physics on request, from Gazebo's pre-update callback. Each `yield` lets one step pass."""

    def __init__(self, link: Connection, plan: dict[str, Any]) -> None:
        from gz import math, sim, transport
        from gz.msgs.image_pb2 import Image

        self._math, self._sim, self._link, self._plan = math, sim, link, plan
        self._steps = 0
        self._node = transport.Node()
        self._pictures: dict[str, SimpleQueue[Any]] = {topic: SimpleQueue() for topic in plan["topics"]}
        for topic, pictures in self._pictures.items():
            self._node.subscribe(Image, topic, pictures.put)

    def run(self) -> None:
        script = self._play()

        def on_step(_: Any, ecm: Any) -> None:
            self._ecm = ecm
            try:
                next(script)
            except EOFError:
                os._exit(0)
            except Exception:
                traceback.print_exc()
                os._exit(1)

        fixture = self._sim.TestFixture(self._plan["world"])
        fixture.on_pre_update(on_step)
        fixture.finalize()
        fixture.server().run(True, 0, False)

    def _play(self) -> Iterator[None]:
        self._find_parts()
        yield from self._step(None, {})
        # The renderer starts in its own time; the world begins at a frame that both cameras took.
        while self._steps % self._plan["steps_a_frame"] or any(q.empty() for q in self._pictures.values()):
            yield from self._step(self._plan["home"], {})
        for _ in range(2 * self._plan["steps_a_frame"]):
            yield from self._step(self._plan["home"], {})
        while True:
            self._link.send(self._state())
            for targets, poses in self._link.recv():
                yield from self._step(targets, poses)

    def _find_parts(self) -> None:
        sim, ecm, plan = self._sim, self._ecm, self._plan
        world = sim.World(sim.world_entity(ecm))
        self._models = {name: sim.Model(world.model_by_name(ecm, name)) for name in plan["models"]}
        self._bodies = {name: sim.Link(self._models[name].canonical_link(ecm)) for name in plan["bodies"]}
        robot = sim.Model(world.model_by_name(ecm, "robot"))
        self._camera = sim.Link(robot.link_by_name(ecm, plan["camera_link"]))
        self._joints = [sim.Joint(robot.joint_by_name(ecm, name)) for name in plan["joints"]]
        home = [*plan["home"], *(plan["home"][-1] * scale + offset for scale, offset in plan["followers"])]
        for joint, position in zip(self._joints, home, strict=True):
            joint.enable_position_check(ecm, True)
            joint.reset_position(ecm, [position])
        for body in self._bodies.values():
            body.enable_velocity_checks(ecm, True)

    def _step(self, targets: list[float] | None, poses: dict[str, list[float]]) -> Iterator[None]:
        if targets:
            for joint, speed in zip(self._joints, self._speeds(targets), strict=True):
                joint.set_velocity(self._ecm, [speed])
        for name, pose in poses.items():
            self._models[name].set_world_pose_cmd(self._ecm, self._math.Pose3d(*pose))
            if body := self._bodies.get(name):
                body.set_linear_velocity(self._ecm, self._math.Vector3d())
                body.set_angular_velocity(self._ecm, self._math.Vector3d())
        self._steps += 1
        yield

    def _speeds(self, targets: list[float]) -> list[float]:
        """Return the joint speeds that reach the targets. Physics meets them within the effort limits.

        The other finger follows where the driven one is, not its target, so that a grasp cannot drift.
        """
        step_s, positions = self._plan["step_s"], self._positions()
        speeds = [(target - position) / step_s for target, position in zip(targets, positions, strict=False)]
        driven, followers = positions[len(targets) - 1], positions[len(targets) :]
        top_speed = _THIN_SPEED_M_S if speeds[-1] < 0 and driven < _THIN_M else _GRIP_SPEED_M_S
        speeds[-1] = max(-top_speed, min(speeds[-1], top_speed))
        for (scale, offset), position in zip(self._plan["followers"], followers, strict=True):
            speeds.append((driven * scale + offset - position) / step_s / 2)
        return speeds

    def _positions(self) -> list[float]:
        return [joint.position(self._ecm)[0] for joint in self._joints]

    def _state(self) -> dict[str, Any]:
        ecm, has_frame = self._ecm, self._steps % self._plan["steps_a_frame"] == 0
        return {
            "joints": self._positions(),
            "camera": _pose(self._camera.world_pose(ecm)),
            "poses": {name: _pose(body.world_pose(ecm)) for name, body in self._bodies.items()},
            "velocities": {
                name: _xyz(body.world_linear_velocity(ecm)) for name, body in self._bodies.items()
            },
            "pictures": {topic: self._picture(topic) for topic in self._pictures if has_frame},
        }

    def _picture(self, topic: str) -> bytes:
        now_s = (self._steps - 0.5) * self._plan["step_s"]
        while True:
            image = self._pictures[topic].get(timeout=_PICTURE_S)
            if image.header.stamp.sec + image.header.stamp.nsec / 1e9 > now_s:
                return image.data


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x(), vector.y(), vector.z()


def _pose(pose: Any) -> tuple[float, ...]:
    return (*_xyz(pose.pos()), *_xyz(pose.rot()), pose.rot().w())


def main() -> None:
    link = Connection(int(sys.argv[1]))
    link.send(confined := leave_the_network())
    if confined:
        Stepper(link, link.recv()).run()


if __name__ == "__main__":
    main()
