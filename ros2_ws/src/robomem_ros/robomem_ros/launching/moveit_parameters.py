"""Checks moveit_py's ROS parameter file. MoveItPy starts with parts missing, and then fails every plan."""

from pathlib import Path

import yaml
from rclpy.parameter import parameter_dict_from_yaml_file

from robomem.config import Config
from robomem.errors import RobomemError

_EXAMPLE = "config/moveit/panda.yaml is an example"


def check_parameters(config: Config) -> None:
    """Raise `RobomemError` unless the file has all that planning for this arm needs."""
    settings = config.executor.moveit
    if not Path(file := settings.parameters).is_file():
        raise RobomemError(f"there is no file {file}; change executor.moveit.parameters")
    try:
        given = parameter_dict_from_yaml_file(file, use_wildcard=True)
    except (OSError, yaml.YAMLError, RuntimeError, ValueError, TypeError, AttributeError) as error:
        cause = " ".join(str(error).split())
        raise RobomemError(f"{file} is not a ROS parameter file ({cause}); {_EXAMPLE}") from error
    needed = [
        "robot_description_semantic",
        f"robot_description_kinematics.{settings.group}.kinematics_solver",
        "planning_pipelines.pipeline_names",
        f"{settings.pipeline}.planning_plugins"
        if settings.pipeline
        else "plan_request_params.planning_pipeline",
    ]
    if missing := [name for name in needed if name not in given]:
        raise RobomemError(f"{file} lacks {missing[0]}; add it ({_EXAMPLE}), or change executor.moveit")
    for joint in config.robot.joints:
        name = f"robot_description_planning.joint_limits.{joint}"
        switch, limit = (
            given.get(f"{name}.{key}") for key in ("has_acceleration_limits", "max_acceleration")
        )
        if not (switch and limit and switch.value.bool_value and limit.value.double_value > 0):
            raise RobomemError(
                f"{file} lacks {name} with `has_acceleration_limits: true` and a max_acceleration "
                f"that has a decimal point; {_EXAMPLE}"
            )
