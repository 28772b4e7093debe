"""Gives a learned policy the camera node's frames."""

from pathlib import Path

from rclpy.serialization import deserialize_message

from robomem.execution import BackEnd, GuardedArm
from robomem.execution.policy import PolicyBackEnd
from robomem.records import FrameSet
from robomem_internal_interfaces import msg
from robomem_ros.images import to_frame_set
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode


class _NewestFrames:
    """Decodes only what is asked for, so that the executor's callbacks stay short."""

    def __init__(self, node: StackNode) -> None:
        self._heard = self._decoded = b""
        self._frames: FrameSet | None = None
        node.create_subscription(msg.FrameSet, node.inner("frames"), self._on_frames, RELIABLE, raw=True)

    def __call__(self) -> FrameSet | None:
        if (heard := self._heard) is not self._decoded:
            self._decoded, self._frames = heard, to_frame_set(deserialize_message(heard, msg.FrameSet))
        return self._frames

    def _on_frames(self, serialized: bytes) -> None:
        self._heard = serialized


def build(node: StackNode, arm: GuardedArm) -> BackEnd:
    """A node runs in the run's folder."""
    return PolicyBackEnd(node.config, arm, _NewestFrames(node), Path.cwd())
