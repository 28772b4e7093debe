"""Starts upstream's own ros2_control_node and move_group for the Panda, with MuJoCo as its hardware."""

import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from rclpy.node import Node
from std_msgs.msg import String

from bench_top import ACTION, gripper_action, real_panda
from rig import panda
from robomem.config import ExecutorConfig, SimulationConfig
from robomem.robot.description import describe, resolve
from robomem_bringup import config_dir
from robomem_ros.names import LATCHED
from stack import Command
from upstream import environment_with, imported

PARAMETERS = config_dir() / "moveit" / "panda.yaml"
_WORLD = "/robomem/sim"
_GRIPPERS = {
    "gripper_command": "position_controllers/GripperActionController",
    "parallel_gripper_command": "parallel_gripper_action_controller/GripperActionController",
}


def real_config(kind="direct", gripper="parallel_gripper_command", moveit=None, **robot):
    """A real arm's config: nothing in it says that the arm is simulated."""
    settings = {"joint_states_topic": "/joint_states", **ACTION, **robot}
    config = real_panda(gripper_action(gripper), **settings)
    cameras = tuple(
        camera.but(**{key: f"{_WORLD}/{topic}" for key, topic in camera if key.endswith("_topic")})
        for camera in config.cameras
    )
    executor = ExecutorConfig(kind=kind, moveit={"parameters": str(PARAMETERS), **(moveit or {})})
    return config.but(cameras=cameras, executor=executor)


@contextmanager
def ros2_control(ros, folder, config, *, seed=0, **arm_parameters):
    imported("control_msgs.action")
    environment = environment_with("controller_manager.spawner")
    node = _program(environment, "controller_manager", "ros2_control_node", "topic_based_ros2_control")
    panda().but(simulation=SimulationConfig(scenario="revise", seed=seed)).save(folder / "world.yaml")
    controllers = _controllers(config.robot, arm_parameters)
    parameters = _saved(folder / "controllers.yaml", controllers)
    publisher = ros.spin(Node("robot_state_publisher")).create_publisher(
        String, "/robot_description", LATCHED
    )
    publisher.publish(String(data=_urdf(config.robot)))
    with ExitStack() as running:

        def start(*words):
            return running.enter_context(Command(folder, ros.domain, *words, environment=environment))

        start(sys.executable, Path(__file__).with_name("hardware_world.py"), "--config", "world.yaml")
        manager = start(node, "--ros-args", "--params-file", parameters)
        manager.wait_for("Resource Manager has been successfully initialized")
        patience = ("--switch-timeout", 60, "--service-call-timeout", 60)
        names = [name for name in controllers if name != "controller_manager"]
        spawner = start(sys.executable, "-m", "controller_manager.spawner", *names, *patience)
        assert spawner.wait() == 0, spawner.output + manager.output
        yield manager


@contextmanager
def move_group(ros, folder, config, change=None):
    """With the parameters that ship for moveit_py, after `change` has had them."""
    imported("moveit_msgs.msg")
    environment = environment_with("moveit_msgs")
    program = _program(environment, "moveit_ros_move_group", "move_group", "moveit_planners_ompl")
    parameters = yaml.safe_load(PARAMETERS.read_text())["/**"]["ros__parameters"]
    parameters |= {"planning_pipelines": ["ompl"], "default_planning_pipeline": "ompl", "use_sim_time": True}
    parameters |= {"robot_description": _urdf(config.robot), "allow_trajectory_execution": False}
    if change:
        change(parameters)
    words = (program, "--ros-args", "--params-file", _saved(folder / "move_group.yaml", {"/**": parameters}))
    with Command(folder, ros.domain, *words, environment=environment) as command:
        command.wait_for("You can start planning now")
        yield command


def moveit_py(ros, folder, config):
    """The stack's node alone, in the root namespace."""
    imported("moveit_msgs.msg")
    environment = environment_with("moveit.planning")
    config.save(folder / "arm.yaml")
    words = ("-m", "robomem_ros", "moveit_py", "--config", "arm.yaml", "--ros-args", "-r", "__ns:=/")
    return Command(folder, ros.domain, sys.executable, *words, environment=environment)


def _program(environment, package, name, plugin):
    prefixes = [Path(prefix) for prefix in environment["AMENT_PREFIX_PATH"].split(":")]
    paths = [path for prefix in prefixes if (path := prefix / "lib" / package / name).exists()]
    if not paths or not any((prefix / "share" / plugin).exists() for prefix in prefixes):
        pytest.skip(f"needs upstream's {name} and {plugin}: list their prefixes in ROBOMEM_TEST_OVERLAY")
    return paths[0]


def _saved(path, nodes):
    path.write_text(yaml.safe_dump({node: {"ros__parameters": values} for node, values in nodes.items()}))
    return path


def _controllers(robot, arm_parameters):
    types = {
        "joint_state_broadcaster": "joint_state_broadcaster/JointStateBroadcaster",
        "arm_controller": "joint_trajectory_controller/JointTrajectoryController",
        "gripper_controller": _GRIPPERS[robot.gripper.action_type],
    }
    manager = {"update_rate": 50, "use_sim_time": True, "thread_priority": 0}
    arm = {"command_interfaces": ["position"], "state_interfaces": ["position", "velocity"]}
    return {
        "controller_manager": manager | {name: {"type": kind} for name, kind in types.items()},
        "joint_state_broadcaster": {"use_local_topics": False},
        "arm_controller": {
            "joints": list(robot.joints),
            "interpolate_from_desired_state": True,
            **arm,
            **arm_parameters,
        },
        "gripper_controller": {"joint": robot.gripper.joint},
    }


def _urdf(robot):
    urdf = describe(robot)
    for link in urdf.findall("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", resolve(mesh.get("filename")).as_uri())
    starts = {
        **dict(zip(robot.joints, robot.home, strict=True)),
        robot.gripper.joint: robot.gripper.open_position,
    }
    joints = "".join(
        f"""<joint name="{name}">
          <command_interface name="position"/>
          <state_interface name="position"><param name="initial_value">{start}</param></state_interface>
          <state_interface name="velocity"/>
        </joint>"""
        for name, start in starts.items()
    )
    urdf.append(
        ElementTree.fromstring(f"""<ros2_control name="mujoco" type="system">
          <hardware>
            <plugin>topic_based_ros2_control/TopicBasedSystem</plugin>
            <param name="joint_states_topic">/hardware/states</param>
            <param name="joint_commands_topic">/hardware/commands</param>
            <param name="trigger_joint_command_threshold">-1</param>
          </hardware>
          {joints}
        </ros2_control>""")
    )
    return ElementTree.tostring(urdf, encoding="unicode")
