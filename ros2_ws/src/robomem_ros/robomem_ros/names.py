"""The names of the stack's topics and services, and their QoS profiles."""

from rclpy.qos import DurabilityPolicy, QoSProfile

from robomem.config import Config, RobotConfig

RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HISTORY = QoSProfile(depth=200, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SUPERVISOR_STOP = "_stop_supervisor"  # a client's stop goes here as well as to the executor
VIEW_SOURCE = "_view_source"  # the size of the camera's own picture, which `view` may enlarge
UNWRITABLE = "the memory cannot be written"  # begins a task's reason on `queue` for as long as that lasts


def internal(config: Config, name: str) -> str:
    """Return the hidden name of a topic or service between nodes.

    A simulated stack has names of its own, so that it cannot reach a real executor.
    """
    real, simulated = internal_names(name)
    return simulated if config.simulation else real


def internal_names(name: str) -> tuple[str, str]:
    """Return an internal name as a real stack and a simulated one have it, for a client with no config."""
    return f"_stack/{name}", f"_sim/{name}"


def driver(config: Config, topic: str) -> str:
    """Return the name under which the stack uses a driver's topic.

    In simulation even an absolute name moves under `sim/`, so no config can aim it at a real driver.
    """
    return f"sim/{topic.lstrip('/')}" if config.simulation else topic


def move_group(config: Config, back_end: str) -> str:
    """Return the prefix of the action and services of this MoveIt back end."""
    return (
        internal(config, "moveit_py") if back_end == "moveit_py" else config.executor.moveit.namespace or ""
    )


def world_topics(robot: RobotConfig) -> tuple[str, str]:
    """Return the topics on which a simulated world takes the arm's trajectories and the gripper's."""
    return (
        robot.trajectory_topic or "arm_controller/joint_trajectory",
        robot.gripper.trajectory_topic or "gripper_controller/joint_trajectory",
    )
