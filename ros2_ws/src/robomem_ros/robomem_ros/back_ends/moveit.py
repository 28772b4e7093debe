"""The `moveit` back end: move_group plans the paths."""

from robomem.execution import BackEnd, GuardedArm
from robomem.execution.planned import PlannedPaths
from robomem.execution.scripted import Scripted
from robomem.records import MemoryState
from robomem_internal_interfaces import msg
from robomem_ros.convert import from_message
from robomem_ros.moveit.client import MoveGroupClient
from robomem_ros.names import LATCHED, move_group
from robomem_ros.newest import Newest
from robomem_ros.nodes.base import StackNode


def build(node: StackNode, arm: GuardedArm, back_end: str = "moveit") -> BackEnd:
    robot = node.config.robot
    planner = MoveGroupClient(node, move_group(node.config, back_end), arm.raise_if_interrupted)
    memory = Newest(
        node, msg.MemoryState, node.inner("state"), LATCHED, lambda state: from_message(MemoryState, state)
    )
    return Scripted(robot, arm, PlannedPaths(robot, arm, planner, memory))
