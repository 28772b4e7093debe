"""The cameras benchmark's baseline: a process that takes the drivers' messages and only counts them."""

import argparse
from typing import Any

from sensor_msgs.msg import Image

from robomem.config import Config
from robomem_ros.drivers.sensors import sensor_topics
from robomem_ros.launching.runner import run
from robomem_ros.names import RELIABLE
from robomem_ros.nodes.base import StackNode
from robomem_ros.nodes.health import Health
from robomem_ros.packages import message_class


class _Subscriber(StackNode):
    def __init__(self, config: Config) -> None:
        super().__init__("subscriber", config)
        self._images = 0
        for sensor in sensor_topics(config):
            self.create_subscription(
                message_class(sensor.types[0]), self.driver_topic(sensor.topic), self._count, RELIABLE
            )

    def health(self) -> Health:
        return Health("counts", values={"images": self._images})

    def _count(self, message: Any) -> None:
        self._images += isinstance(message, Image)


if __name__ == "__main__":
    run(argparse.ArgumentParser(), lambda _, config: [_Subscriber(config)])
