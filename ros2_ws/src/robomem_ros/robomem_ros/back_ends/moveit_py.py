"""The `moveit_py` back end: the moveit_py node plans the paths, behind move_group's interface."""

from robomem.execution import BackEnd, GuardedArm
from robomem_ros.back_ends.moveit import planned_by
from robomem_ros.moveit.client import MoveItClient
from robomem_ros.names import move_group
from robomem_ros.nodes.base import StackNode


def build(node: StackNode, arm: GuardedArm) -> BackEnd:
    planner = MoveItClient(node, move_group(node.config, "moveit_py"), arm.raise_if_interrupted)
    return planned_by(planner, node, arm)
