"""Reads the ROS graph to find out why a topic or an action is silent."""

import difflib
import re
from collections.abc import Collection, Iterable
from typing import NoReturn

from rclpy.action import get_action_names_and_types
from rclpy.qos import QoSCompatibility, qos_check_compatible

from robomem.errors import RobomemError
from robomem_ros.doctor.transport import require_same_user
from robomem_ros.nodes.base import StackNode

# States and targets share this type, and the graph cannot tell them apart while the driver is down.
_JOINT_STATE = "sensor_msgs/msg/JointState"
_NAMES_COMMANDS = re.compile("command|cmd|target|goal|setpoint")


def require_publisher(node: StackNode, topic: str, kinds: Collection[str], key: str) -> None:
    """Raise unless the topic has a publisher of one of these types. `key` names it in the config."""
    name = node.resolve_topic_name(node.driver_topic(topic))
    found = {publisher.topic_type for publisher in node.get_publishers_info_by_topic(name)}
    if found.intersection(kinds):
        require_same_user(node, name)
        return
    others = [
        other
        for other, types in node.get_topic_names_and_types()
        if set(types).intersection(kinds)
        and any(info.node_name != node.get_name() for info in node.get_publishers_info_by_topic(other))
    ]
    cause = f"{name} is a {found.pop()}, not a {' or '.join(kinds)}" if found else f"nothing publishes {name}"
    raise RobomemError(f"{cause}; {_advice(node, name, others, key)}")


def publishers_of(node: StackNode, topic: str) -> list[str]:
    """Return the full name of each publisher's node."""
    found = node.get_publishers_info_by_topic(node.resolve_topic_name(node.driver_topic(topic)))
    return sorted(f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in found)


def refuse_state_topic(node: StackNode, topic: str, key: str) -> None:
    """Raise if commands would go where joint states are read, and be taken for the arm's own."""
    if (name := node.resolve_topic_name(topic)) in _state_topics(node):
        raise RobomemError(f"{name} carries joint states; set {key} to where the driver takes commands")


def explain_missing_controller(node: StackNode, topic: str, key: str) -> NoReturn:
    """Raise an error that says why no controller takes commands on this topic or action."""
    name = node.resolve_topic_name(topic)
    if key.endswith("action"):
        actions = dict(get_action_names_and_types(node))
        if len(kinds := actions.pop(name, [])) > 1:
            raise RobomemError(f"{name} is asked for and served as {' and '.join(kinds)}; change action_type")
        raise RobomemError(f"no controller serves {name}; {_advice(node, name, actions, key)}")
    publishers = node.get_publishers_info_by_topic(name)
    ours = next(publisher for publisher in publishers if publisher.node_name == node.get_name())
    for listener in node.get_subscriptions_info_by_topic(name):
        if listener.topic_type != ours.topic_type:
            raise RobomemError(f"{name} takes a {listener.topic_type}, not a {ours.topic_type}; change {key}")
        verdict, reason = qos_check_compatible(ours.qos_profile, listener.qos_profile)
        if verdict == QoSCompatibility.ERROR:
            raise RobomemError(
                f"QoS mismatch on {name} ({reason.removeprefix('ERROR: ').partition(';')[0]}); "
                f"give {listener.node_name} a volatile subscription with no deadline"
            )
    others = [
        other
        for other, types in node.get_topic_names_and_types()
        if ours.topic_type in types and _takes_commands(node, other, ours.topic_type)
    ]
    raise RobomemError(f"no controller listens on {name}; {_advice(node, name, others, key)}")


def _takes_commands(node: StackNode, topic: str, kind: str) -> bool:
    return (
        not node.count_publishers(topic)
        and topic not in _state_topics(node)
        and (kind != _JOINT_STATE or bool(_NAMES_COMMANDS.search(topic.rpartition("/")[2])))
    )


def _state_topics(node: StackNode) -> set[str]:
    topics = (node.config.robot.joint_states_topic, node.config.robot.gripper.joint_states_topic)
    return {node.resolve_topic_name(node.driver_topic(topic)) for topic in topics if topic}


def _advice(node: StackNode, name: str, others: Iterable[str], key: str) -> str:
    if node.config.simulation:
        return "start the simulation with `robomem up`"
    if nearest := difflib.get_close_matches(name, list(others), n=1, cutoff=0.3):
        return f"start its driver, or change {key}: did you mean {nearest[0]}?"
    if len(node.get_node_names()) > 1:
        return f"start its driver, or change {key}"
    elsewhere = ", or set `network: subnet` if it is on another host" * (node.config.network == "localhost")
    return f"no ROS node is heard at all: start the driver with the same ROS_DOMAIN_ID{elsewhere}"
