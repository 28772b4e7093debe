"""Fetches the robot's URDF from the topic on which robot_state_publisher latches it."""

from pathlib import Path

from robomem.config import Config
from robomem.errors import RobomemError

_FILE = "robot.urdf"
_WAIT_S = 5.0


def with_urdf(config: Config, folder: Path) -> Config:
    """Return the config with its URDF as a file.

    A URDF from a topic is saved in the folder, so that all nodes share it.
    """
    topic = config.robot.urdf_topic
    if topic is None:
        return config
    if config.simulation:
        raise RobomemError(f"a simulation reads nothing from a real robot; give robot.urdf, not {topic}")
    path = folder.resolve() / _FILE
    path.write_text(_receive(topic, config.network), encoding="utf-8")
    return config.but(robot=config.robot.but(urdf=str(path), urdf_topic=None))


def _receive(topic: str, network: str) -> str:
    # ROS is loaded here only: describing a graph otherwise needs none.
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions
    from std_msgs.msg import String

    from robomem_ros.launching.network import restrict_discovery
    from robomem_ros.names import LATCHED

    restrict_discovery(network)
    context, heard = rclpy.Context(), rclpy.Future()
    rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = rclpy.create_node("_robomem_urdf", context=context, start_parameter_services=False)
        node.create_subscription(String, topic, heard.set_result, LATCHED)
        executor = SingleThreadedExecutor(context=context)
        executor.add_node(node)
        executor.spin_until_future_complete(heard, _WAIT_S)
        executor.shutdown()
        node.destroy_node()
    finally:
        context.shutdown()
    if not heard.done():
        raise RobomemError(
            f"no URDF on {topic}; start the driver first, set `network: subnet` if it is on another host, "
            "or give robot.urdf"
        )
    return str(heard.result().data)
