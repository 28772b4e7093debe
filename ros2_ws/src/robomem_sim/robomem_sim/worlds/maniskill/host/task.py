"""What a stock task and a benchmark episode share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robomem_sim.worlds.maniskill.messages import (
    STEP_S,
    CameraImage,
    SimObservation,
    TaskBriefing,
    TaskVerdict,
)

_ARM_JOINTS = 7


class HostedTask(ABC):
    """A task that runs in the simulator's process, and whose methods the world node calls."""

    briefing: TaskBriefing

    def __init__(self, env: Any) -> None:
        self._env = env
        self._simulator = env.unwrapped
        self._base_to_world = self._simulator.agent.robot.pose.sp.to_transformation_matrix().astype(float)
        self._planner: Any = None
        self._between_frames = False
        self._drawn: Any = None
        self._draw = self._simulator._get_obs_sensor_data
        self._simulator._get_obs_sensor_data = self._draw_if_wanted

    @abstractmethod
    def observation(self, index: int) -> SimObservation:
        """Return a frame of the demonstration or, past its end, the present one."""

    def run(self, actions: Sequence[NDArray[np.float64]]) -> tuple[SimObservation, TaskVerdict]:
        """Step through the actions, and return the last observation and verdict.

        Each action is seven joint positions and the gripper, from -1 (shut) to 1.
        """
        for index, action in enumerate(actions, start=1):
            self._between_frames = index < len(actions)
            if (verdict := self._step(action)).ending:
                break
        return self.observation(self.briefing.demonstration_frames), verdict

    def plan(
        self, start: Sequence[float], tool_to_base: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
        """Times and joint positions, found as RoboMME's waypoint actions find them: a screw, else RRT*."""
        import sapien

        self._planner = self._planner or self._make_planner()
        pose = sapien.Pose(self._base_to_world @ tool_to_base)
        goal = np.concatenate([pose.p, pose.q])
        q = np.concatenate([start, self._simulator.agent.robot.get_qpos()[0, _ARM_JOINTS:].cpu()])
        path = self._planner.plan_screw(goal, q, time_step=STEP_S)
        if path["status"] != "Success":
            path = self._planner.plan_qpos_to_pose(
                goal, q, time_step=STEP_S, rrt_range=0.0, planning_time=1, planner_name="RRTstar"
            )
        return (path["time"], path["position"]) if path["status"] == "Success" else None

    @abstractmethod
    def _step(self, action: NDArray[np.float64]) -> TaskVerdict: ...

    def _is_wanted(self) -> bool:
        return not self._between_frames

    def _draw_if_wanted(self, *arguments: Any) -> Any:
        """Render the cameras, or repeat the last images between frames.

        Rendering is most of a step's cost.
        """
        if self._drawn is None or self._is_wanted():
            self._drawn = self._draw(*arguments)
        return self._drawn

    def _picture(self, rgb: Any, depth_mm: Any, intrinsic: Any, world_to_camera: Any) -> CameraImage:
        base_to_camera = np.vstack([world_to_camera, [0, 0, 0, 1]]) @ self._base_to_world
        return CameraImage(rgb, depth_mm[..., 0], intrinsic, base_to_camera)

    def _make_planner(self) -> Any:
        from mani_skill.examples.motionplanning.panda import motionplanner, motionplanner_stick

        options = {"vis": False, "visualize_target_grasp_pose": False, "print_env_info": False}
        options["base_pose"] = self._simulator.agent.robot.pose
        if self._simulator.agent.uid == "panda_stick":
            stick = motionplanner_stick.PandaStickMotionPlanningSolver
            return stick(self._env, joint_vel_limits=0.3, **options).planner
        return motionplanner.PandaArmMotionPlanningSolver(self._env, **options).planner
