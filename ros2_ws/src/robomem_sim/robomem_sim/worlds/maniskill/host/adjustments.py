"""The changes that robomem makes to ManiSkill in its own process. None touches physics or a verdict."""

import inspect
from functools import cache
from typing import Any

import numpy as np
import sapien
import torch
from mani_skill.agents.base_agent import BaseAgent
from mani_skill.agents.robots.panda import PandaStick, PandaWristCam
from mani_skill.examples.motionplanning.base_motionplanner.motionplanner import BaseMotionPlanningSolver
from mani_skill.examples.motionplanning.panda.motionplanner_stick import PandaStickMotionPlanningSolver
from mani_skill.sensors.camera import CameraConfig
from mani_skill.utils.building.articulation_builder import ArticulationBuilder

_WRIST_PX = 256
_CAMERA_IN_HAND = sapien.Pose([0.0465, -0.02, 0.036], [0.0, 0.7071068, 0.0, 0.7071068])  # as on the gripper


@cache
def lighten_wrist_camera() -> None:
    """With no GPU, draws the wrist camera's housing as its collision box: its mesh has 425,000 triangles."""
    if torch.cuda.is_available():
        return
    build = ArticulationBuilder.build

    def build_lighter(builder: Any, *arguments: Any, **options: Any) -> Any:
        for link in builder.link_builders:
            if link.name == "camera_link" and link.collision_records:
                box, link.visual_records = link.collision_records[0], []
                link.add_box_visual(box.pose, box.scale, [0.5, 0.5, 0.5])
        return build(builder, *arguments, **options)

    ArticulationBuilder.build = build_lighter


@cache
def match_fork() -> None:
    """Add to ManiSkill 3.0.1 three things that RoboMME needs from its fork. The fork itself is left alone."""
    if PandaStick._sensor_configs is not BaseAgent._sensor_configs:
        return
    PandaWristCam._sensor_configs = property(lambda agent: _wrist_camera(agent, "camera_link", sapien.Pose()))
    PandaStick._sensor_configs = property(lambda agent: _wrist_camera(agent, "panda_hand", _CAMERA_IN_HAND))
    if "visualize_target_grasp_pose" not in inspect.signature(BaseMotionPlanningSolver).parameters:
        PandaStickMotionPlanningSolver.__init__ = _start_stick_planner


def _wrist_camera(agent: Any, link: str, pose: Any) -> list[Any]:
    mount = agent.robot.links_map[link]
    return [CameraConfig("hand_camera", pose, _WRIST_PX, _WRIST_PX, np.pi / 2, 0.01, 100, mount=mount)]


def _start_stick_planner(planner: Any, env: Any, visualize_target_grasp_pose: bool, **options: Any) -> None:
    BaseMotionPlanningSolver.__init__(planner, env, **options)
