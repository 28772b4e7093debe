"""The player node: a camera node that reads a bag, and waits for the observer so that no frame is lost.

The bag's messages go straight to the node's own callbacks. None is ever published, so none can be dropped on
the way, or reach a robot.
"""

import threading
import time
from collections import Counter
from pathlib import Path

from builtin_interfaces.msg import Time
from rosgraph_msgs.msg import Clock

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.files import write_whole
from robomem.recording.summary import ReplaySummary
from robomem.records import SECOND_NS, FrameSet
from robomem_ros.bags.playback import play
from robomem_ros.bags.replay import SUMMARY_FILE
from robomem_ros.conversions.images import from_frame_set
from robomem_ros.conversions.records import from_time, to_time
from robomem_ros.drivers.cameras.feed import LeadImage
from robomem_ros.launching.graph import writing_to
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.camera import CameraNode

_AGAIN_S = 0.5  # the observer may not have been listening yet, or may have missed the memory's answer
_PATIENCE_S = 120.0


class PlayerNode(CameraNode):
    def __init__(self, config: Config, bag: Path) -> None:
        super().__init__(config, None)
        self._bag = bag
        self._world_clock = self.create_publisher(Clock, "/clock", RELIABLE)
        self._taken = threading.Event()
        self._offered: FrameSet | None = None
        self._count, self._first_ns = 0, 0
        self._left_out: Counter[str] = Counter()
        self._lead_images = self._lost = 0
        self.create_subscription(Time, self.internal("taken"), self._on_taken, RELIABLE)
        self.loops.append(self._play)

    def _play(self) -> None:
        play(self._bag, self, self._feed)
        self._wait_for_observer()
        if not self.closing.is_set():
            summary = self._summary()
            with writing_to(Path.cwd()):
                write_whole(Path(SUMMARY_FILE), summary)

    def _summary(self) -> ReplaySummary:
        """Count the frames, and raise if most of them could not be used."""
        lead = self._feed.lead.config.name
        if repeats := self._feed.streams[lead, "color_topic"].count - self._lead_images:
            self._left_out[f"camera '{lead}': its stamps repeat or go back; check its driver's clock"] = (
                repeats
            )
        fault = next((fault for fault, _ in self._left_out.most_common(1)), "")
        if not self._offered:
            raise RobomemError(f"{self._bag}: no frame can be used: {self._unheard_joints() or fault}")
        if (lost := self._lost + repeats) > self._lead_images - self._lost:
            total = self._lead_images + repeats
            raise RobomemError(f"{self._bag}: {lost} of {total} frames cannot be used: {fault}")
        seconds = round((self._offered.stamp_ns - self._first_ns) / SECOND_NS, 3)
        return ReplaySummary(frames=self._count, seconds=seconds, unusable=lost, fault=fault)

    def _unheard_joints(self) -> str:
        missing = self._feed.joint_states.silent()
        return f"its joint states lack {', '.join(missing)}; give the robot's --config" if missing else ""

    def _on_lead_image(self, lead_image: LeadImage) -> None:
        self._lead_images += 1
        super()._on_lead_image(lead_image)

    def _publish(self, frames: FrameSet) -> None:
        self._wait_for_observer()
        self._offered = frames
        self._taken.clear()
        self._count, self._first_ns = self._count + 1, self._first_ns or frames.stamp_ns
        self._world_clock.publish(Clock(clock=to_time(frames.stamp_ns)))
        super()._publish(frames)

    def _wait_for_observer(self) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while self._offered and not self._taken.wait(_AGAIN_S) and not self.closing.is_set():
            if time.monotonic() > deadline:
                raise RobomemError(f"the observer has taken no frame for {_PATIENCE_S:.0f} s")
            self._frames.publish(from_frame_set(self._offered))

    def _on_taken(self, stamp: Time) -> None:
        if self._offered and from_time(stamp) == self._offered.stamp_ns:
            self._taken.set()

    def _log(self, faults: dict[str, str]) -> None:
        super()._log(faults)
        self._lost += self._feed.lead.config.name in faults
        self._left_out.update(f"camera '{name}': {fault}" for name, fault in faults.items())
