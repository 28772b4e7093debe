"""The camera node with a bag in the drivers' place. It waits for the observer, so that no frame is lost.

The messages go straight to the node's own callbacks. None is ever published, so none can be dropped on the
way, or reach a robot.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.files import write_whole
from robomem.recording.reordering import ReorderBuffer
from robomem.records import SECOND_NS, FrameSet
from robomem_ros import bags
from robomem_ros.cameras.feed import Moment
from robomem_ros.convert import from_time, to_time
from robomem_ros.graph import writing_to
from robomem_ros.images import from_frame_set
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.camera import CameraNode
from robomem_ros.packages import message_class
from robomem_ros.replay import TALLY, Tally
from robomem_ros.sensors import Sensor, sensors_of

_AGAIN_S = 0.5  # the observer may not have been listening yet, or may have missed the memory's answer
_PATIENCE_S = 120.0


class PlayerNode(CameraNode):
    def __init__(self, config: Config, bag: Path) -> None:
        super().__init__(config, None)
        self._bag = bag
        self._feed.pairer.lossless = True
        self._world_clock = self.create_publisher(Clock, "/clock", RELIABLE)
        self._taken = threading.Event()
        self._offered: FrameSet | None = None
        self._count, self._first_ns = 0, 0
        self._left_out: Counter[str] = Counter()
        self._moments = self._lost = 0
        self.create_subscription(Time, self.inner("taken"), self._on_taken, RELIABLE)
        self.loops.append(self._play)

    def _play(self) -> None:
        listeners = {sensor: self._listeners(sensor.topic) for sensor in sensors_of(self.config)}
        for sensor, message in _in_order(self._bag, self.config):
            for listener in listeners[sensor]:
                listener(message)
            if self.closing.is_set():
                return
        self._feed.flush()
        self._wait_for_observer()
        tally = self._tally()
        if not self.closing.is_set():
            with writing_to(Path.cwd()):
                write_whole(Path(TALLY), tally)

    def _tally(self) -> Tally:
        """Count the frames, and raise if most of them could not be used."""
        lead = self._feed.lead.config.name
        if repeats := self._feed.streams[lead, "color_topic"].count - self._moments:
            self._left_out[f"camera '{lead}': its stamps repeat or go back; check its driver's clock"] = (
                repeats
            )
        fault = next((fault for fault, _ in self._left_out.most_common(1)), "")
        if not self._offered:
            raise RobomemError(f"{self._bag}: no frame can be used: {self._unheard_joints() or fault}")
        if (lost := self._lost + repeats) > self._moments - self._lost:
            total = self._moments + repeats
            raise RobomemError(f"{self._bag}: {lost} of {total} frames cannot be used: {fault}")
        seconds = round((self._offered.stamp_ns - self._first_ns) / SECOND_NS, 3)
        return Tally(frames=self._count, seconds=seconds, unusable=lost, fault=fault)

    def _listeners(self, topic: str) -> list[Callable[[Any], None]]:
        names = {self.resolve_topic_name(name) for name in (self.driver_topic(topic), topic)}
        streams = [stream.take for stream in self._feed.streams.values() if stream.topic in names]
        return streams + [each.callback for each in self.subscriptions if each.topic_name in names]

    def _unheard_joints(self) -> str:
        missing = self._feed.joint_states.silent()
        return f"its joint states lack {', '.join(missing)}; give the robot's --config" if missing else ""

    def _on_moment(self, moment: Moment) -> None:
        self._moments += 1
        super()._on_moment(moment)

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


def _in_order(bag: Path, config: Config) -> Iterator[tuple[Sensor, Any]]:
    """Yield the sensors' messages by their stamps. Those that hold at any time, and TF, do not wait."""
    timeless = {config.cameras[0].pose_topic, *(camera.info_topic for camera in config.cameras)}
    waiting = ReorderBuffer[tuple[Sensor, Any]]()
    for sensor, type_name, recorded_ns, data in bags.read_sensors(bag, sensors_of(config)):
        try:
            message = deserialize_message(data, message_class(type_name))
        except RuntimeError as error:
            raise RobomemError(f"{bag}: a message for {sensor.topic} is damaged") from error
        if hasattr(message, "header") and not from_time(message.header.stamp):
            message.header.stamp = to_time(recorded_ns)
        if hasattr(message, "header") and sensor.topic not in timeless:
            yield from waiting.add(sensor, from_time(message.header.stamp), (sensor, message))
        else:
            yield sensor, message
    yield from waiting.rest()
