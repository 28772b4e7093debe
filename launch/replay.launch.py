"""Camera, observer and memory over a rosbag2: ros2 launch robomem_bringup replay.launch.py bag:=run/bag"""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, SetEnvironmentVariable

from robomem_bringup import config_dir, launching
from robomem_ros.bags import replay
from robomem_ros.launching import graph
from robomem_ros.launching.network import private_domain

_ARGUMENTS = (
    ("bag", None, "A rosbag2: its folder, or an .mcap or .db3 file."),
    ("config", "", "The robot's YAML file; by default that of the run which recorded the bag."),
    ("namespace", graph.NAMESPACE, "The nodes' ROS namespace, in a domain of their own."),
    launching.RQT,
    ("out", "", "The folder to write to; by default a new one under ./runs."),
)


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in _ARGUMENTS
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_actions)])


def _actions(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    file, out = (Path(given[name]) if given[name] else None for name in ("config", "out"))
    bag = replay.bag_in(Path(given["bag"]))
    launching.check(given)
    config = replay.config_for(bag, file, config_dir() / "panda_sim.yaml")
    domain = launching.held(private_domain())  # a live stack must not take the bag for its cameras
    folder, processes = launching.held(replay.prepared(bag, config, out))
    return [
        LogInfo(msg=f"Writing to {folder}. Listen in with ROS_DOMAIN_ID={domain}"),
        SetEnvironmentVariable("ROS_DOMAIN_ID", str(domain)),
        *launching.started(processes, folder, given),
    ]
