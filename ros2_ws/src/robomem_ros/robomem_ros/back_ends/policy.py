"""Builds the back end of a learned policy, which gets the camera node's frames."""

from pathlib import Path

from robomem.execution import BackEnd, GuardedArm
from robomem.execution.policy import PolicyBackEnd
from robomem_internal_interfaces import msg
from robomem_ros.conversions.images import to_frame_set
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.peers.latest import LatestMessage


def build(node: StackNode, arm: GuardedArm) -> BackEnd:
    """Build the back end. It writes to the working directory, which is the run's folder."""
    frames = LatestMessage(node, msg.FrameSet, node.internal("frames"), RELIABLE, to_frame_set)
    return PolicyBackEnd(node.config, arm, frames, Path.cwd())
