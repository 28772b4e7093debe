"""A client that also receives the observer's annotated picture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo, Image

from robomem_ros.client import Client
from robomem_ros.conversions.images import to_rgb
from robomem_ros.names import LATCHED, VIEW_SOURCE


@dataclass(frozen=True)
class AnnotatedPicture:
    rgb: NDArray[np.uint8]
    camera: str
    camera_size: tuple[int, int]  # width and height of the camera's own picture; `rgb` may be enlarged


class ViewClient(Client):
    _receive: Callable[[AnnotatedPicture], None] | None = None
    _subscriptions: tuple[Any, ...] = ()

    def send_pictures_to(self, receive: Callable[[AnnotatedPicture], None] | None) -> None:
        """Call `receive` with each picture, on the client's thread. None unsubscribes."""
        self._receive = receive  # not an argument of the task, as rclpy may run tasks out of order
        if self._open:
            self._executor.create_task(self._subscribe)  # between spins, so none is destroyed in use

    def _subscribe(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._subscriptions = ()
        if (receive := self._receive) is None:
            return
        sizes: dict[str, tuple[int, int]] = {}

        def on_source(source: CameraInfo) -> None:
            sizes[source.header.frame_id] = (source.width, source.height)

        def on_view(image: Image) -> None:
            if (camera := image.header.frame_id) in sizes:
                receive(AnnotatedPicture(to_rgb(image), camera, sizes[camera]))

        self._subscriptions = (
            self._node.create_subscription(CameraInfo, VIEW_SOURCE, on_source, LATCHED),
            self._node.create_subscription(Image, "view", on_view, 1),
        )
