"""Where topics live, and with what quality of service."""

from rclpy.qos import DurabilityPolicy, QoSProfile

from robomem.config import Config, RobotConfig

RELIABLE = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HISTORY = QoSProfile(depth=200, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SUPERVISOR_STOP = "_stop_supervisor"  # a client's stop goes here as well as to the executor
VIEW_SOURCE = "_view_source"  # the size of the camera's own picture, which `view` may enlarge
UNWRITABLE = "the memory cannot be written"  # begins a task's reason on `queue` for as long as that lasts


def inner(config: Config, name: str) -> str:
    """Between nodes, and hidden. A simulated stack has its own, so it cannot reach a real executor."""
    real, simulated = inner_names(name)
    return simulated if config.simulation else real


def inner_names(name: str) -> tuple[str, str]:
    """Return what a real stack and a simulated one call it, for a client that has no config."""
    return f"_stack/{name}", f"_sim/{name}"


def driver(config: Config, topic: str) -> str:
    """In simulation even an absolute name moves under `sim/`, so no config can aim it at a real driver."""
    return f"sim/{topic.lstrip('/')}" if config.simulation else topic


def move_group(config: Config, back_end: str) -> str:
    """The prefix of the names by which a MoveIt back end is asked for plans."""
    return inner(config, "moveit_py") if back_end == "moveit_py" else config.executor.moveit.namespace or ""


def world_topics(robot: RobotConfig) -> tuple[str, str]:
    """Where a world takes the arm's trajectories and the gripper's, however the real ones are commanded."""
    return (
        robot.trajectory_topic or "arm_controller/joint_trajectory",
        robot.gripper.trajectory_topic or "gripper_controller/joint_trajectory",
    )
