"""Collects keyframes from a bag or from the drivers. Nothing here sends a command."""

import time
from collections.abc import Callable
from pathlib import Path

from robomem.calibration.keyframes import Keyframe, KeyframeSelector
from robomem.config import Config
from robomem.errors import RobomemError
from robomem.records import FrameSet
from robomem_ros.bags.playback import play
from robomem_ros.drivers.cameras.feed import CameraFeed, LeadImage
from robomem_ros.launching.graph import NAMESPACE
from robomem_ros.launching.network import restrict_discovery
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.standalone import POLL_S, spinning, standalone_node

_APART_NS = 60_000_000  # between the frame sets that are decoded
_FIRST_FRAME_S = 15.0


class KeyframeListener:
    """Picks keyframes from a node's camera feed."""

    def __init__(self, node: StackNode) -> None:
        self.newest: FrameSet | None = None
        self.feed = CameraFeed(node, node.config, self._on_lead_image)
        self._selector = KeyframeSelector(node.config.robot.joints)
        self._tried_ns, self._fault = 0, ""

    def first_frames(self) -> FrameSet:
        """Wait for a frame set from the drivers, and return it."""
        deadline = time.monotonic() + _FIRST_FRAME_S
        while not self.newest:
            if time.monotonic() > deadline:
                raise RobomemError(
                    f"no frames come: {self._why_none()}; run `robomem doctor`, or give a --bag"
                )
            time.sleep(POLL_S)
        return self.newest

    def keyframes(self) -> list[Keyframe]:
        if not self.newest:
            raise RobomemError(f"no frame can be used: {self._why_none()}")
        return self._selector.keyframes()

    def _why_none(self) -> str:
        silent = [stream.topic for stream in self.feed.streams.values() if not stream.count]
        if silent:
            return f"nothing is heard on {silent[0]}"
        joints = self.feed.joint_states.silent()
        return f"the joint states lack {', '.join(joints)}" if joints else self._fault

    def _on_lead_image(self, lead_image: LeadImage) -> None:
        if not 0 <= lead_image.stamp_ns - self._tried_ns < _APART_NS:
            frames, faults = self.feed.frame_set(lead_image)
            self._fault = next((f"camera '{name}': {fault}" for name, fault in faults.items()), "")
            if frames:
                self._tried_ns, self.newest = lead_image.stamp_ns, frames
                self._selector.add(frames)


def from_bag(config: Config, bag: Path) -> list[Keyframe]:
    """Return the keyframes of a bag. `config` comes from `replay.offline_config`."""
    restrict_discovery()
    with standalone_node("calibrate", config, NAMESPACE) as node:
        listener = KeyframeListener(node)
        play(bag, node, listener.feed)
        return listener.keyframes()


def from_drivers(config: Config, namespace: str, wait_s: float, say: Callable[[str], None]) -> list[Keyframe]:
    """Return the keyframes of the next `wait_s` seconds, while somebody else moves the arm."""
    restrict_discovery(config.network)
    with standalone_node("calibrate", config, namespace) as node:
        listener = KeyframeListener(node)
        with spinning(node):
            listener.first_frames()
            say(f"Listening for {wait_s:g} s. Move the hand about in the cameras' view, or run a task.")
            time.sleep(wait_s)
        return listener.keyframes()
