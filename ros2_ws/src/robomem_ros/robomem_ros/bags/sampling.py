"""Takes evenly spaced frames from bags. Nothing is published."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from robomem.config import Config
from robomem.errors import RobomemError
from robomem.records import SECOND_NS, Frame
from robomem_ros.bags import reader, replay
from robomem_ros.bags.playback import play
from robomem_ros.drivers.cameras.feed import CameraFeed, LeadImage
from robomem_ros.launching.graph import NAMESPACE
from robomem_ros.launching.network import restrict_discovery
from robomem_ros.nodes.standalone import standalone_node

_MARGIN_NS = SECOND_NS  # around each span


def sample_bags(
    paths: Sequence[Path],
    config: Config,
    count: int,
    spans_ns: Sequence[tuple[int, int]],
    take: Callable[[Frame], None],
) -> None:
    """Call `take` with every camera's frame, at up to `count` evenly spaced times within the spans.

    Raise `RobomemError` if there is no frame.
    """
    spans_ns = [(start - _MARGIN_NS, end + _MARGIN_NS) for start, end in spans_ns]
    total_ns = min(sum(end - start for start, end in spans_ns), sum(map(reader.duration_ns, paths)))
    sampler = _Sampler(spans_ns, total_ns // count, count, take)
    restrict_discovery()
    for path in paths:
        with TemporaryDirectory(prefix="robomem-bag-") as folder:
            sampler.read(path, replay.offline_config(config, replay.checked_urdf(path, config), Path(folder)))
    if sampler.room == count:
        raise RobomemError(f"{', '.join(map(str, paths))}: {sampler.fault}")


class _Sampler:
    def __init__(
        self, spans_ns: Sequence[tuple[int, int]], apart_ns: int, count: int, take: Callable[[Frame], None]
    ) -> None:
        self._spans_ns, self._apart_ns, self._take = spans_ns, max(apart_ns, 1), take
        self._slots: set[int] = set()  # each is `apart_ns` long, and gets one frame set
        self._first_ns: int | None = None
        self.room = count
        self.fault = "no frame is from the time of these tasks; give the bag of the same run"

    def read(self, bag: Path, config: Config) -> None:
        with standalone_node("sampler", config, NAMESPACE) as node:
            self._feed = CameraFeed(node, config, self._on_lead_image)
            play(bag, node, self._feed)

    def _on_lead_image(self, lead_image: LeadImage) -> None:
        if not (self.room and any(start <= lead_image.stamp_ns <= end for start, end in self._spans_ns)):
            return
        self._first_ns = self._first_ns or lead_image.stamp_ns
        if (slot := (lead_image.stamp_ns - self._first_ns) // self._apart_ns) in self._slots:
            return
        frames, faults = self._feed.frame_set(lead_image)
        if frames is None:
            self.fault = "; ".join(f"camera '{name}': {fault}" for name, fault in faults.items())
            return
        self._slots.add(slot)
        self.room -= 1
        for frame in frames.frames:
            self._take(frame)
