"""Receives a demonstration in the camera node, from a client's file or from an image topic."""

import itertools
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rclpy.clock import Clock, ClockType

from robomem.errors import RobomemError
from robomem.recording.evidence import to_jpeg
from robomem.recording.recording import Recording
from robomem.records import EvidenceFrame
from robomem_internal_interfaces.srv import Demonstrate
from robomem_ros.conversions.images import to_rgb
from robomem_ros.conversions.records import from_message, from_time
from robomem_ros.drivers.cameras.streams import IMAGES, POLL_S, TopicStream
from robomem_ros.nodes.base import StackNode

SERVICE = "_camera/demonstrate"  # the same name in simulation, as a client has no config
_LONGEST_PX = 640


def demonstration_frame(source_id: str, index: int, stamp_ns: int, rgb: NDArray[np.uint8]) -> EvidenceFrame:
    """Encode a picture of a demonstration as a JPEG frame.

    It is shrunk to the size of a robot's camera, as a minute of a phone's video would fill the recording.
    """
    if (scale := _LONGEST_PX / max(rgb.shape)) < 1:
        rgb = np.asarray(cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8)
    return EvidenceFrame(
        frame_id=f"{source_id}_{index}", camera="demonstration", stamp_ns=stamp_ns, jpeg=to_jpeg(rgb)
    )


class DemonstrationServer:
    """Adds a demonstration's frames to the recording, for as long as the task is watching."""

    def __init__(self, node: StackNode, recording: Recording) -> None:
        self._node, self._recording = node, recording
        self._stream: TopicStream | None = None
        self._rollout_id, self._indices = "", itertools.count()
        node.create_timer(POLL_S, self._match_publishers, clock=Clock(clock_type=ClockType.STEADY_TIME))
        node.create_service(Demonstrate, SERVICE, self._serve)

    def _serve(self, request: Any, response: Any) -> Any:
        response.watching = self._recording.is_watching(request.rollout_id)
        if not response.watching:
            return response
        try:
            self._recording.demonstrate(from_message(EvidenceFrame, frame) for frame in request.frames)
            if request.topic:
                self._close()
                self._rollout_id = request.rollout_id
                self._stream = TopicStream(self._node, request.topic, IMAGES, self._on_image)
                self._stream.match_publishers()
        except (RobomemError, RuntimeError) as error:  # rclpy raises the second for a bad name
            response.error = str(error)
        return response

    def _match_publishers(self) -> None:
        if not self._recording.is_watching(self._rollout_id):
            self._close()
        elif self._stream:
            self._stream.match_publishers()

    def _close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _on_image(self, image: Any) -> None:
        try:
            rgb, stamp_ns = to_rgb(image), from_time(image.header.stamp)
        except RobomemError as error:
            self._node.get_logger().warning(f"the demonstration: {error}", throttle_duration_sec=5)
            return
        if self._recording.is_watching(self._rollout_id):
            source_id = f"demonstration_{self._rollout_id}"
            frame = demonstration_frame(source_id, next(self._indices), stamp_ns, rgb)
            self._recording.demonstrate([frame], live=True)
