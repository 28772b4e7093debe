"""The `moveit` back end: move_group plans the paths."""

from robomem.execution import BackEnd, GuardedArm
from robomem.execution.planned import MotionPlanner, PlannedPaths
from robomem.execution.scripted import ScriptedBackEnd
from robomem.records import MemoryState
from robomem_internal_interfaces import msg
from robomem_ros.conversions.records import from_message
from robomem_ros.moveit.move_group import MoveGroupClient
from robomem_ros.names import LATCHED, move_group
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.latest import LatestMessage


def build(node: StackNode, arm: GuardedArm) -> BackEnd:
    planner = MoveGroupClient(node, move_group(node.config, "moveit"), arm.raise_if_interrupted)
    return planned_by(planner, node, arm)


def planned_by(planner: MotionPlanner, node: StackNode, arm: GuardedArm) -> BackEnd:
    """Build a back end whose paths this planner finds, around the things that the memory knows."""
    robot = node.config.robot
    memory = LatestMessage(
        node, msg.MemoryState, node.internal("state"), LATCHED, lambda state: from_message(MemoryState, state)
    )
    return ScriptedBackEnd(robot, arm, PlannedPaths(robot, arm, planner, memory))
