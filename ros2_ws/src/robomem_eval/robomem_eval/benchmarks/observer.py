"""What perception costs a frame in a still scene, beside what it costs when it reads every frame."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from robomem.config import RobotConfig, load_config
from robomem.memory import Memory
from robomem.perception import Observer
from robomem.perception.loop import ObserverLoop
from robomem.records import SECOND_NS, Entity, Frame, FrameSet, MemoryState, Proposal, Status
from robomem_bringup import config_dir
from robomem_eval.benchmarks.result import BenchmarkResult
from robomem_sim.scenario import load_scenario
from robomem_sim.world import RobotSpec
from robomem_sim.worlds.mujoco import MujocoWorld

_SETTLING, _FRAMES, _HZ = 30, 300, 15


def run() -> list[BenchmarkResult]:
    robot = load_config(config_dir() / "panda_sim.yaml").robot
    scene = _still_scene(robot)
    return [
        BenchmarkResult(
            name="perceive a frame of a still scene",
            value=_cost_ms(robot, scene, "idle"),
            unit="ms",
            baseline_name="reading every frame",
            baseline=_cost_ms(robot, scene, "running"),
            max_ratio=0.1,
        )
    ]


def _still_scene(robot: RobotConfig) -> list[FrameSet]:
    """Render frame sets of a scene in which nothing moves, with fresh sensor noise."""
    world = MujocoWorld(load_scenario("revise", 0, vary_scene=True), RobotSpec.of(robot))
    try:
        noisy = [
            [(view, view.depth_mm.astype(np.float32) / 1000) for view in world.render()] for _ in range(_HZ)
        ]
        joints = world.joints()
    finally:
        world.close()
    return [
        FrameSet(
            tuple(
                Frame(
                    f"{v.camera}_{n}",
                    v.camera,
                    n * SECOND_NS // _HZ,
                    v.rgb,
                    depth,
                    v.intrinsics,
                    v.camera_to_base,
                )
                for v, depth in noisy[n % _HZ]
            ),
            joints,
        )
        for n in range(1, _SETTLING + _FRAMES + 1)
    ]


def _cost_ms(robot: RobotConfig, scene: list[FrameSet], status: Status) -> float:
    observer = Observer(robot)
    with TemporaryDirectory(prefix="robomem-bench-") as scratch, Memory(Path(scratch, "memory.db")) as memory:
        memory.commit(now_ns=0, task=memory.state().task.but(status=status))
        observer.recall(memory.state())

        def commit(entities: Sequence[Entity], proposal: Proposal | None) -> tuple[str, MemoryState]:
            return memory.commit(
                now_ns=0, entities=entities, proposal=proposal
            ).receipt.outcome, memory.state()

        loop = ObserverLoop(observer, commit)
        for number, frames in enumerate(scene):
            if number == _SETTLING:
                started_s = process_time()
            loop.see(frames)
        return (process_time() - started_s) / _FRAMES * 1000
