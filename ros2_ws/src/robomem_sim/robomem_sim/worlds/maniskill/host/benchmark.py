"""An episode of RoboMME, through its public interface. Its oracle fields are never read."""

from typing import Any

import numpy as np
import robomme.robomme_env  # noqa: F401  registers the tasks
from numpy.typing import NDArray
from robomme.env_record_wrapper import BenchmarkEnvBuilder

from robomem_sim.worlds.maniskill.host.adjustments import lighten_wrist_camera, match_fork
from robomem_sim.worlds.maniskill.host.task import HostedTask
from robomem_sim.worlds.maniskill.messages import (
    STEP_LIMIT,
    STEPS_A_FRAME,
    CameraImage,
    Ending,
    RefusalError,
    SimObservation,
    TaskBriefing,
    TaskSpec,
    TaskVerdict,
)

_CAMERAS = ("front", "wrist")
_SENSED = ("depth", "camera_extrinsic", "camera_intrinsic")
_ENDINGS: dict[str, tuple[Ending, str]] = {
    "ongoing": ("", "the benchmark does not find the task done"),
    "success": ("solved", ""),
    "fail": ("lost", "the benchmark judged a move to be wrong"),
    "timeout": ("timeout", f"the benchmark's {STEP_LIMIT:,} steps are spent"),
}


class BenchmarkTask(HostedTask):
    def __init__(self, spec: TaskSpec) -> None:
        builder = BenchmarkEnvBuilder(spec.task, spec.split, "joint_angle", max_steps=STEP_LIMIT)
        if spec.seed >= (count := builder.get_episode_num()):  # it would make up an episode
            raise RefusalError(f"{spec.task} has {spec.split} episodes 0 to {count - 1}, not {spec.seed}")
        match_fork()
        lighten_wrist_camera()
        sensed = {f"include_{camera}_{part}": True for camera in _CAMERAS for part in _SENSED}
        super().__init__(builder.make_env_for_episode(spec.seed, **sensed))
        self._skipped: set[int] = set()
        seen, info = self._env.reset()
        self._intrinsics = {camera: info[f"{camera}_camera_intrinsic"] for camera in _CAMERAS}
        *steps, _ = map(int, self._env.get_wrapper_attr("demonstration_data")[-1]["elapsed_steps"])
        drawn = [index for index, step in enumerate(steps) if step not in self._skipped]
        self._observations = [self._observation_of(seen, index) for index in (*drawn, -1)]
        self._verdict = TaskVerdict()
        self.briefing = TaskBriefing(info["task_goal"][0], len(drawn))

    def observation(self, index: int) -> SimObservation:
        return self._observations[min(index, len(self._observations) - 1)]

    def _is_wanted(self) -> bool:
        step = int(self._simulator.elapsed_steps)
        if self._simulator.demonstration_record_traj and step % STEPS_A_FRAME:
            self._skipped.add(step)
            return False
        return super()._is_wanted()

    def _step(self, action: NDArray[np.float64]) -> TaskVerdict:
        seen, *_, info = self._env.step(action)
        error: tuple[Ending, str] = ("lost", f"the benchmark failed: {info.get('error_message')}")
        ending, fault = _ENDINGS.get(info["status"], error)
        if seen:
            self._observations[-1] = self._observation_of(seen, -1)
        self._verdict = TaskVerdict(ending == "solved", ending, fault, self._verdict.steps + 1)
        return self._verdict

    def _observation_of(self, seen: dict[str, Any], index: int) -> SimObservation:
        def camera(name: str) -> CameraImage:
            rgb, depth, extrinsic = (
                seen[f"{name}_{part}_list"][index] for part in ("rgb", "depth", "camera_extrinsic")
            )
            return self._picture(rgb, depth, self._intrinsics[name], extrinsic)

        joints = seen["joint_state_list"][index].tolist()
        if self._simulator.agent.uid != "panda_stick":
            joints += seen["gripper_state_list"][index].tolist()
        return SimObservation(tuple(joints), *map(camera, _CAMERAS))
