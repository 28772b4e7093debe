"""Publishes the observer's scene for people: an annotated image, and markers for RViz."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Any

from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from robomem.perception.annotation import annotate
from robomem.records import Entity, Fact, Frame, Target, Vector
from robomem.robot.urdf import Urdf
from robomem_interfaces.msg import Decision
from robomem_ros.conversions.images import to_image
from robomem_ros.conversions.markers import markers_for
from robomem_ros.conversions.records import from_message, to_time
from robomem_ros.names import LATCHED, VIEW_SOURCE
from robomem_ros.nodes.base import StackNode

_TRAIL_FRAMES = 20


class ScenePublisher:
    """Publishes `view` and `markers`. Each is drawn only while it has a subscriber."""

    def __init__(self, node: StackNode) -> None:
        self._base_frame = Urdf(node.config.robot).root_link
        self._view = node.create_publisher(Image, "view", 1)
        self._source = node.create_publisher(CameraInfo, VIEW_SOURCE, LATCHED)
        self._markers = node.create_publisher(MarkerArray, "markers", 1)
        self._trails: defaultdict[str, deque[Vector]] = defaultdict(lambda: deque(maxlen=_TRAIL_FRAMES))
        self._watches: list[Vector] = []
        node.create_subscription(Decision, "decisions", self._on_decision, LATCHED)

    def show(self, frame: Frame, entities: Sequence[Entity], facts: Iterable[Fact]) -> None:
        stamp, present = to_time(frame.stamp_ns), [entity for entity in entities if entity.state != "gone"]
        if self._markers.get_subscription_count():
            self._markers.publish(markers_for(present, Header(stamp=stamp, frame_id=self._base_frame)))
        if not self._view.get_subscription_count():
            self._trails.clear()
            return
        tops = {entity.entity_id: (*entity.position[:2], entity.top_m) for entity in present}
        for name, top in tops.items():
            self._trails[name].append(top)
        standing = [tops[f.subject_entity_id] for f in facts if f.goal and f.subject_entity_id in tops]
        picture = annotate(frame, present, [self._trails[name] for name in tops], [*self._watches, *standing])
        header, (height, width) = Header(stamp=stamp, frame_id=frame.camera), frame.rgb.shape[:2]
        self._source.publish(CameraInfo(header=header, height=height, width=width))
        self._view.publish(to_image(picture, "rgb8", header))

    def _on_decision(self, decision: Any) -> None:
        targets = (from_message(Target, watch) for watch in decision.watches)
        self._watches = [target.pose.position for target in targets if target.pose]
