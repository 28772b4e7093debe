"""The `moveit_py` back end: the node of that name plans the paths, and is asked as move_group is."""

from robomem.execution import BackEnd, GuardedArm
from robomem_ros.back_ends import moveit
from robomem_ros.nodes.base import StackNode


def build(node: StackNode, arm: GuardedArm) -> BackEnd:
    return moveit.build(node, arm, "moveit_py")
